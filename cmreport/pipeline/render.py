"""Writes reports again from stored results."""

from collections.abc import Sequence
from pathlib import Path

from cmreport.archive.loader import load_results, translate_inconsistency
from cmreport.pipeline.output import validate_output_directory, validate_output_paths
from cmreport.rendering.documents import get_results_file_name, load_renderers, render_documents
from cmreport.rendering.pdf.service import PdfService
from cmreport.rendering.templates import BUILT_IN_TEMPLATES, find_templates
from cmreport.utils.atomic_write import stage_files
from cmreport.utils.messages import render_message


def render_stored_results(
    path: Path, directory: Path, formats: Sequence[str], template_names: Sequence[str], pdf_service: PdfService
) -> tuple[list[Path], list[str]]:
    """Return the written paths and the warnings. A stored file can select only built-in templates."""
    stored = load_results(path)
    record = stored.record
    stored_names = record["output"]["templates"]
    built_in_names = [name for name in stored_names if name in BUILT_IN_TEMPLATES]
    templates = find_templates(template_names or built_in_names or ["report"], Path())
    validate_output_directory(directory)
    with translate_inconsistency(path):
        formats = formats or record["output"]["formats"]
        documents = render_documents(record, stored.content, load_renderers(templates, formats), formats, pdf_service)
    if (directory / get_results_file_name(record)).resolve() == path.resolve():
        documents.pop(path.name, None)
    template_paths = {used_path for template in templates for used_path in template.used_files.values()}
    validate_output_paths(directory, documents, {path.resolve(), *template_paths})
    warnings = [
        render_message(t"the template {name:quoted} was not run. To run it, pass its path as --template.")
        for name in stored_names
        if name not in built_in_names and not template_names
    ]
    with stage_files(directory, documents):
        return [directory / name for name in documents], warnings + pdf_service.take_warnings()
