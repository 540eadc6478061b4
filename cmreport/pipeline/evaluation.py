"""Counts the sources of a config, and assembles the results record."""

import os
import platform
import re
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import date
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, NamedTuple

from cmreport.aggregation.collection import scan_sources
from cmreport.analysis.report import analyse_counts
from cmreport.analysis.stored_counts import build_source_counts
from cmreport.config import ConfigFile, load_config
from cmreport.config.clock import get_build_time
from cmreport.exceptions import CmreportError
from cmreport.results.counts import SourceCounts
from cmreport.results.history import RunHistory
from cmreport.results.inputs import InputRecord
from cmreport.results.record import FORMAT_VERSION, METHODS_VERSION, Output, ResultsRecord
from cmreport.results.serialization import compute_report_id
from cmreport.utils.version import __version__
lazy from cmreport.analysis.threshold_selection import select_threshold
lazy from cmreport.archive.history import read_run_history
lazy from cmreport.archive.store import Archive
lazy from cmreport.rendering.logo import load_logo_data_url

_RECORDED_LIBRARIES = ("numpy", "pyarrow", "jinja2", "weasyprint")


class CountedInputs(NamedTuple):
    """The part of a build that does not depend on the archive."""

    sources: dict[str, SourceCounts]
    inputs: list[InputRecord]
    paths: set[Path]
    logo: str | None


def count_inputs(file: ConfigFile, frames: Mapping[str, Any], progress: bool = False) -> CountedInputs:
    with file.attach_config_location(), ExitStack() as open_readers:
        logo = load_logo(file)
        scan = scan_sources(file, frames, progress, open_readers, select_threshold)
        return CountedInputs(build_source_counts(scan.tables, file.config), scan.inputs, scan.paths, logo)


def load_logo(file: ConfigFile) -> str | None:
    logo = file.config.output.logo
    return logo and load_logo_data_url(file.resolve_path(logo), logo)


def open_archive(file: ConfigFile) -> Archive | None:
    if not file.config.archive:
        return None
    path = file.resolve_path(file.config.archive.path)
    if path.exists() and not path.is_dir():
        raise CmreportError("archive-not-a-directory", t"archive {path} is not a directory.", key=("archive",))
    return Archive(path)


def read_history(file: ConfigFile, archive: Archive | None, accepted: str | None = None) -> RunHistory | None:
    with file.attach_config_location():
        return read_run_history(archive, file, _format_date(file.run_date), accepted) if archive else None


def evaluate_config(file: ConfigFile, frames: Mapping[str, Any]) -> ResultsRecord:
    """Return the results without writing anything."""
    with file.attach_config_location():
        history = read_history(file, open_archive(file))
    return make_record(file, count_inputs(file, frames), history)


def recompute_from_data(config_path: Path, record: ResultsRecord) -> ResultsRecord:
    """Evaluate a config with the vars, the as-of date and the history of a stored record."""
    as_of = date.fromisoformat(record["run"]["as_of"] or record["provenance"]["built_at"][:10])
    file = load_config(config_path, record["config"]["vars"], as_of=as_of)
    return make_record(file, count_inputs(file, {}), record["past"])


def make_record(
    file: ConfigFile,
    counted: CountedInputs,
    history: RunHistory | None,
    run_number: str | None = None,
    note: str | None = None,
) -> ResultsRecord:
    with file.attach_config_location():
        analysis = analyse_counts(counted.sources, file.config, history)
    record: ResultsRecord = {
        "format": FORMAT_VERSION,
        "methods": METHODS_VERSION,
        "title": file.config.title or file.path.stem,
        **analysis,
        "output": _describe_output(file, counted.logo),
        "config": {
            "file": file.path.name,
            "text": file.text,
            "vars": file.config.vars,
            "bases": [{"file": name, "text": text} for name, text in file.chain.items()],
            "resolved": file.resolved,
        },
        "run": {
            "number": run_number,
            "date": _format_date(file.run_date),
            "as_of": _format_date(file.as_of),
            "note": note,
        },
        "provenance": {
            "built_at": f"{get_build_time():%Y-%m-%dT%H:%M:%SZ}",
            "report_id": "",
            "versions": _get_versions(file),
            "inputs": counted.inputs,
        },
    }
    record["provenance"]["report_id"] = compute_report_id(record)
    return record


def _describe_output(file: ConfigFile, logo: str | None) -> Output:
    output = file.config.output
    return {
        "name": file.name,
        "templates": list(output.templates),
        "formats": list(output.formats),
        "paper": output.paper,
        "accent": output.accent,
        "logo": logo,
    }


def _format_date(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _get_versions(file: ConfigFile) -> dict[str, str]:
    libraries = [*_RECORDED_LIBRARIES]
    if any(source.cross_validate for source in file.config.sources.values()):
        libraries.append("scikit-learn")
    versions = {name: _read_version(name) for name in libraries}
    return {"cmreport": __version__, "python": platform.python_version(), **versions}


def _read_version(library: str) -> str:
    """`importlib.metadata.version` imports and runs the e-mail parser, which takes 25 ms for these libraries."""
    directories = [*filter(os.path.exists, sys.path)]  # a missing entry would import zipfile
    texts = (found.read_text("METADATA") or "" for found in distributions(name=library, path=directories))
    return next((match[1] for text in texts if (match := re.search(r"(?m)^Version: *(\S+)", text))), "unknown")
