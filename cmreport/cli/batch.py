"""Runs a command for several configs. A failure of one config does not affect the others."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

from cmreport.cli.console import print_status
from cmreport.cli.options import EXIT_GATE_FAILED
from cmreport.cli.startup import import_libraries_lazily, import_pyarrow_without_pandas, retain_freed_memory
from cmreport.config.inheritance import MergedConfig
from cmreport.exceptions import CmreportError, InfrastructureError, convert_exception
from cmreport.pipeline.options import BuildOptions
from cmreport.utils.concurrency import get_worker_count
lazy from cmreport.config import ConfigFile
lazy from cmreport.pipeline.build import BuildResult, build_reports
lazy from cmreport.rendering.console import format_failed_gates, format_headline, format_notes, format_warnings
lazy from cmreport.rendering.pdf.service import PdfService, SubprocessPdfService
lazy from cmreport.utils.processes import WorkerDeath, map_in_processes


@dataclass
class ConfigOutcome:
    exit_code: int = 0
    stdout_lines: list[str] = field(default_factory=list)
    stderr_lines: list[str] = field(default_factory=list)


def describe_failure(path: Path, error: Exception) -> ConfigOutcome:
    failure = convert_exception(error)
    lines = str(failure).split("\n")
    if not lines[0].startswith(f"{path}:"):
        lines.append(f"  (from {path})")
    return ConfigOutcome(failure.exit_code, stderr_lines=lines)


def print_outcomes_and_exit(outcomes: Iterable[ConfigOutcome]) -> NoReturn:
    """Exit with the lowest exit code other than 0."""
    exit_codes = set()
    for outcome in outcomes:
        exit_codes.add(outcome.exit_code)
        print_status(outcome.stdout_lines)
        print_status(outcome.stderr_lines, is_error=True)
    sys.exit(min(exit_codes - {0}, default=0))


def load_configs(
    paths: Sequence[Path], load: Callable[[Path], ConfigFile], options: BuildOptions
) -> tuple[list[ConfigFile], list[ConfigOutcome]]:
    """Return the configs that can be built together, and the failures of the others."""
    files_by_output, failures = defaultdict(list), []
    for path in paths:
        try:
            file = load(path)
            output_prefix = options.get_output_directory(file).resolve() / file.name
            files_by_output[str(output_prefix).casefold()].append(file)
        except Exception as error:
            failures.append(describe_failure(path, error))
    for file, *others in files_by_output.values():
        if others:
            other_paths = [other.path for other in others]
            conflict = CmreportError(
                "output-name-conflict",
                t"the output name {file.name:quoted} is also that of {other_paths:list}, in the same directory. "
                t"Set a distinct output.name.",
                location=str(file.path),
            )
            failures.append(describe_failure(file.path, conflict))
    return [file for file, *others in files_by_output.values() if not others], failures


def start_pdf_service(formats: Sequence[str], merged: MergedConfig | None = None) -> PdfService:
    """WeasyPrint loads in a child process while this one counts. Call this before pyarrow starts its thread."""
    if not ("pdf" in formats if formats else merged is None or merged.may_write_pdf):
        return PdfService()
    expects_short_summary = merged is None or merged.data.keys().isdisjoint({"average", "period", "archive"})
    return SubprocessPdfService(expects_short_summary)


def build_single_config(
    path: Path, validate: Callable[[MergedConfig], ConfigFile], options: BuildOptions, quiet: bool
) -> ConfigOutcome:
    """The PDF service starts before validation, which takes about half as long as the service needs to load."""
    try:
        merged = MergedConfig.read(path)
        with start_pdf_service(options.formats, merged) as pdf_service:
            import_libraries_lazily()
            return build_config(validate(merged), options, pdf_service, quiet)
    except Exception as error:
        return describe_failure(path, error)


def build_in_workers(files: Sequence[ConfigFile], options: BuildOptions, quiet: bool) -> Iterator[ConfigOutcome]:
    """This process never imports pyarrow, so it stays single-threaded and can fork a worker at any time."""
    pdf_service = PdfService()
    shared_names = {name for name, count in Counter(file.name for file in files).items() if count > 1}
    options = replace(options, progress=False)
    build = partial(build_config, options=options, pdf_service=pdf_service, quiet=quiet, shared_names=shared_names)
    for stage in _schedule_configs_by_archive(files):
        for file, outcome in zip(stage, map_in_processes(build, stage, get_worker_count(), pdf_service), strict=True):
            yield _describe_worker_death(file, outcome) if isinstance(outcome, WorkerDeath) else outcome


def _schedule_configs_by_archive(files: Sequence[ConfigFile]) -> list[list[ConfigFile]]:
    """Put configs that share an archive into successive stages, because each run is compared with the previous."""
    queues = defaultdict(list)
    for file in files:
        archive = file.config.archive
        queues[file.resolve_path(archive.path).resolve() if archive else file.path].append(file)
    return [[file for file in stage if file] for stage in zip_longest(*queues.values())]


def _describe_worker_death(file: ConfigFile, death: WorkerDeath) -> ConfigOutcome:
    error = InfrastructureError(
        "worker-died", t"the worker process exited with code {death.exit_code}, possibly for lack of memory."
    )
    return describe_failure(file.path, error)


def build_config(
    file: ConfigFile, options: BuildOptions, pdf_service: PdfService, quiet: bool, shared_names: Container[str] = ()
) -> ConfigOutcome:
    """The printed lines start with the output name, or with the config's path if that name is in `shared_names`."""
    name = str(file.path) if file.name in shared_names else file.name
    try:
        retain_freed_memory()
        import_pyarrow_without_pandas()
        return _describe_build(name, build_reports(file, options, pdf_service), quiet)
    except Exception as error:
        return describe_failure(file.path, error)


def _describe_build(name: str, result: BuildResult, quiet: bool) -> ConfigOutcome:
    record, run = result.record, result.run
    stdout_lines = [f"{name}: {format_headline(record)}"]
    stderr_lines = [f"{name}: {line}" for line in format_warnings(record)]
    stderr_lines += [f"{name}: warning: {warning}" for warning in result.warnings]
    if not quiet:
        stdout_lines += [f"  {line}" for line in format_failed_gates(record)]
        stdout_lines += [f"  wrote {path}" for path in result.written_paths]
        stdout_lines += [f"  archived {run.path}, hash {run.hash}"] if run else []
        stderr_lines += [f"{name}: {note}" for note in format_notes(record)]
    return ConfigOutcome(EXIT_GATE_FAILED if record["verdict"] == "fail" else 0, stdout_lines, stderr_lines)
