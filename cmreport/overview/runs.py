"""Finds a config's newest run in its archive or its output directory."""

import glob
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cmreport.archive.bag import INFO_FILE, RESULTS_FILE, Run
from cmreport.archive.history import read_recent_summaries, select_latest_runs_by_date, validate_archive_owner
from cmreport.archive.loader import StoredPdf, load_results
from cmreport.archive.store import Archive
from cmreport.archive.tags import TASK_TAG
from cmreport.config import ConfigFile
from cmreport.config.interpolation import make_glob_pattern
from cmreport.pipeline.options import BuildOptions
from cmreport.rendering.documents import RESULTS_SUFFIX, list_report_files
from cmreport.results.record import ResultsRecord

_LINKED_SUFFIXES = (".html", ".pdf", ".md")  # in order of preference


@dataclass(frozen=True)
class ReportFile:
    suffix: str
    content: bytes


@dataclass(frozen=True)
class NewestRun:
    record: ResultsRecord
    trend: list[float | None]  # the headline values of the recent runs, oldest first
    report: ReportFile | None


def find_newest_run(file: ConfigFile, overrides: Mapping[str, str], has_duplicate_file_name: bool) -> NewestRun | None:
    """With `has_duplicate_file_name`, only the stored text identifies the config that wrote a results file."""
    archive = file.config.archive and Archive(file.resolve_path(file.config.archive.path))
    if archive and (runs := select_latest_runs_by_date(archive.runs)):
        with file.attach_config_location():
            validate_archive_owner(archive, file)
        return _read_archived_run(runs)
    return _read_written_run(file, overrides, has_duplicate_file_name)


def _list_link_candidates(names: Iterable[str]) -> list[str]:
    """Within a format, the shortest name is the full report's."""
    return [name for suffix in _LINKED_SUFFIXES for name in sorted(names, key=len) if name.endswith(suffix)]


def _read_archived_run(runs: list[Run]) -> NewestRun:
    run = runs[-1]
    names = _list_link_candidates([name for name in run.digests if name.startswith("data/reports/")])[:1]
    run.validate_files(INFO_FILE, RESULTS_FILE, *names)
    record = run.load_results().record
    trend = [summary["value"] for summary in read_recent_summaries(runs, run.tags[TASK_TAG], record["metric"])]
    reports = (ReportFile(PurePosixPath(name).suffix, run.read_file(name)) for name in names)
    return NewestRun(record, trend, next(reports, None))


def _read_written_run(
    file: ConfigFile, overrides: Mapping[str, str], has_duplicate_file_name: bool
) -> NewestRun | None:
    exact_path = BuildOptions().get_output_directory(file) / f"{file.name}{RESULTS_SUFFIX}"
    records = {
        path: record
        for path in _list_results_paths(file, exact_path)
        if _matches_config_file(record := load_results(path).record, file, compare_text=has_duplicate_file_name)
        and (path == exact_path or overrides.items() <= record["config"]["vars"].items())
    }
    newest_path = max(records, key=lambda path: _get_recency_key(records[path], path), default=None)
    # Under another path, another text may be another config's. An older run must not substitute for it.
    if not newest_path or not _matches_config_file(records[newest_path], file, compare_text=newest_path != exact_path):
        return None
    return NewestRun(records[newest_path], [], _find_written_report(records[newest_path], newest_path.parent))


def _list_results_paths(file: ConfigFile, exact_path: Path) -> set[Path]:
    """Return the existing results files for any values of the vars in output.dir and output.name."""
    output = file.get_uninterpolated_output()
    directory = file.resolve_path(output["dir"]) if output.get("dir") else exact_path.parent
    pattern = make_glob_pattern(str(directory / f"{output.get('name') or file.name}{RESULTS_SUFFIX}"))
    return {path for path in (exact_path, *map(Path, glob.glob(pattern))) if path.exists()}


def _get_recency_key(record: ResultsRecord, path: Path) -> tuple[str, str, int]:
    """The modification time breaks ties, because `built_at` has a resolution of one second."""
    return record["run"]["date"] or "", record["provenance"]["built_at"], path.stat().st_mtime_ns


def _matches_config_file(record: ResultsRecord, file: ConfigFile, compare_text: bool) -> bool:
    return record["config"]["file"] == file.path.name and (not compare_text or record["config"]["text"] == file.text)


def _find_written_report(record: ResultsRecord, directory: Path) -> ReportFile | None:
    """Skip a file that an earlier build left, which has another report ID."""
    names = list_report_files(record["output"]["name"], [path.name for path in directory.iterdir()])
    for path in (directory / name for name in _list_link_candidates(names)):
        content = path.read_bytes()
        text = (
            "".join(StoredPdf(path).extract_page_texts()) if path.suffix == ".pdf" else content.decode(errors="replace")
        )
        if record["provenance"]["report_id"] in text:
            return ReportFile(path.suffix, content)
    return None
