"""Builds the reports of one config, and adds them to its archive."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from cmreport.aggregation.collection import check_columns
from cmreport.config import ConfigFile
from cmreport.exceptions import CmreportError
from cmreport.pipeline.evaluation import CountedInputs, count_inputs, load_logo, make_record, open_archive, read_history
from cmreport.pipeline.options import BuildOptions
from cmreport.pipeline.output import validate_output_directory, validate_output_paths
from cmreport.rendering.documents import (
    get_config_files,
    get_results_file_name,
    list_report_files,
    load_renderers,
    render_documents,
)
from cmreport.rendering.pdf.service import PdfService
from cmreport.rendering.templates import ReportTemplate, find_templates
from cmreport.results.record import ResultsRecord
from cmreport.results.serialization import serialize_results
from cmreport.utils.atomic_write import stage_files
lazy from cmreport.archive.bag import Run
lazy from cmreport.archive.history import validate_archive_owner
lazy from cmreport.archive.signing import load_signing_key
lazy from cmreport.archive.store import RunConflictError


class BuildResult(NamedTuple):
    record: ResultsRecord
    written_paths: list[Path]
    warnings: list[str]
    run: Run | None


def check_config(file: ConfigFile) -> None:
    """Validate the templates, the output directory, the archive and the column names, without counting."""
    with file.attach_config_location():
        load_renderers(_find_templates(file), ["html"])
        load_logo(file)
        _load_signing_key(file)
        _validate_destinations(file, BuildOptions())
        read_history(file, open_archive(file))
        check_columns(file)


def build_reports(
    file: ConfigFile, options: BuildOptions, pdf_service: PdfService, frames: Mapping[str, Any] | None = None
) -> BuildResult:
    with file.attach_config_location():
        builder = _ReportBuilder(file, options, pdf_service)
    counted = count_inputs(file, frames or {}, options.progress)
    while True:
        try:
            return builder.write_reports(counted)
        except RunConflictError:
            continue  # a concurrent build took the run number and changed the history, so both are read again


class _ReportBuilder:
    """Validates all that needs no data on construction, so that such errors precede a long count."""

    def __init__(self, file: ConfigFile, options: BuildOptions, pdf_service: PdfService) -> None:
        self.file, self.options, self.pdf_service = file, options, pdf_service
        self.directory = options.get_output_directory(file)
        self.templates, self.signing_key = _find_templates(file), _load_signing_key(file)
        _validate_destinations(file, options)
        self.renderers = load_renderers(self.templates, options.get_formats(file))

    def write_reports(self, counted: CountedInputs) -> BuildResult:
        file, archive = self.file, open_archive(self.file)
        history = read_history(file, archive, self.options.accepted)
        record = make_record(file, counted, history, archive.next_run_name if archive else None, self.options.note)
        formats = [*self.options.get_formats(file), "json"]
        documents = render_documents(record, serialize_results(record), self.renderers, formats, self.pdf_service)
        assets = _list_assets(file, self.templates)
        config_paths = {file.path.resolve(), *(file.resolve_path(name).resolve() for name in file.chain)}
        validate_output_paths(self.directory, documents, {*counted.paths, *assets.values(), *config_paths})
        with stage_files(self.directory, documents):
            payload = _make_payload(record, documents, assets)
            run = archive.add_run(record, payload, self.signing_key) if archive else None
        warnings = [
            f"{self.directory / name} is from an earlier build, and was not replaced."
            for name in list_report_files(file.name, os.listdir(self.directory))
            if name not in documents
        ]
        paths = [self.directory / name for name in documents]
        return BuildResult(record, paths, warnings + self.pdf_service.take_warnings(), run)


def _validate_destinations(file: ConfigFile, options: BuildOptions) -> None:
    """Validate the output directory and the archive."""
    directory = options.get_output_directory(file)
    validate_output_directory(directory)
    archive = open_archive(file)
    if options.accepted and not archive:
        raise CmreportError("accept-without-archive", t"--accept needs the key archive in {file.path}.")
    if archive and directory.resolve().is_relative_to(archive.path.resolve()):
        raise CmreportError(
            "output-inside-archive",
            t"the output directory {directory} is inside the archive. Choose another with output.dir or --out.",
            key=("archive",),
        )
    if archive and not options.accepted:
        validate_archive_owner(archive, file)


def _find_templates(file: ConfigFile) -> list[ReportTemplate]:
    return find_templates(file.config.output.templates, file.directory, ("output", "templates"))


def _load_signing_key(file: ConfigFile) -> Ed25519PrivateKey | None:
    archive = file.config.archive
    if not archive or not archive.signing_key:
        return None
    path = file.resolve_path(archive.signing_key)
    if path.resolve().is_relative_to(file.resolve_path(archive.path).resolve()):
        raise CmreportError(
            "signing-key-inside-archive",
            t"signing_key {path} is inside the archive, so each copy of the archive would contain it. Move the key.",
            key=("archive", "signing_key"),
        )
    return load_signing_key(path)


def _list_assets(file: ConfigFile, templates: Sequence[ReportTemplate]) -> dict[str, Path]:
    """Return the user's template files and logo, by their names in a run."""
    assets = {f"templates/{entry.name}/{name}": path for entry in templates for name, path in entry.used_files.items()}
    if logo := file.config.output.logo:
        assets[f"logo/{Path(logo).name}"] = file.resolve_path(logo).resolve()
    return assets


def _make_payload(record: ResultsRecord, documents: dict[str, bytes], assets: dict[str, Path]) -> dict[str, bytes]:
    results_name = get_results_file_name(record)
    return {
        "results.json": documents[results_name],
        "vars.json": json.dumps(record["config"]["vars"], indent=1).encode(),
        **get_config_files(record),
        **{f"reports/{name}": content for name, content in documents.items() if name != results_name},
        **{name: path.read_bytes() for name, path in assets.items()},
    }
