"""Renders the files of one report, and names them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from cmreport.rendering.pdf.job import PdfJob
from cmreport.rendering.pdf.service import PdfService
from cmreport.rendering.templates import ReportTemplate
from cmreport.results.record import ResultsRecord
lazy from cmreport.rendering.environment import TemplateRenderer, render_markdown
lazy from cmreport.rendering.junit import render_junit

RESULTS_SUFFIX = ".results.json"


def get_results_file_name(record: ResultsRecord) -> str:
    return record["output"]["name"] + RESULTS_SUFFIX


def get_config_files(record: ResultsRecord) -> dict[str, bytes]:
    """Return the config and each file that it extends, under the names that a run and a PDF store them."""
    config = record["config"]
    bases = {
        f"extends-{number}-{PurePosixPath(base['file']).name}": base["text"].encode()
        for number, base in enumerate(config["bases"], 1)
    }
    return {"config.yaml": config["text"].encode(), **bases}


def list_report_files(name: str, file_names: Sequence[str]) -> list[str]:
    """Return the files that the report `name` may have written. Those of a report "a.b" do not belong to "a"."""
    report_names = {
        file_name.removesuffix(RESULTS_SUFFIX) for file_name in file_names if file_name.endswith(RESULTS_SUFFIX)
    }
    other_prefixes = tuple(f"{other}." for other in report_names if other.startswith(f"{name}."))
    pattern = re.compile(rf"{re.escape(name)}(\.md|\.junit\.xml|(\..+)?\.(html|pdf))")
    return sorted(filter(pattern.fullmatch, (each for each in file_names if not each.startswith(other_prefixes))))


def load_renderers(templates: Sequence[ReportTemplate], formats: Sequence[str]) -> list[TemplateRenderer]:
    """Compile and validate the templates, if a format needs them."""
    return [*map(TemplateRenderer, templates)] if "html" in formats or "pdf" in formats else []


def render_documents(
    record: ResultsRecord,
    results_json: bytes,
    renderers: Sequence[TemplateRenderer],
    formats: Sequence[str],
    pdf_service: PdfService,
) -> dict[str, bytes]:
    """Return each file's content by name. `results_json` is `record` as serialized or as stored."""
    name, documents = record["output"]["name"], dict[str, bytes]()
    for renderer in renderers:
        documents |= dict(_render_pages(record, results_json, renderer, formats, pdf_service))
    if "md" in formats:
        documents[f"{name}.md"] = render_markdown(record).encode()
    if "junit" in formats:
        documents[f"{name}.junit.xml"] = render_junit(record)
    if "json" in formats:
        documents[get_results_file_name(record)] = results_json
    return documents


def _render_pages(
    record: ResultsRecord,
    results_json: bytes,
    renderer: TemplateRenderer,
    formats: Sequence[str],
    pdf_service: PdfService,
) -> Iterator[tuple[str, bytes]]:
    template = renderer.template
    is_full_report = template.reference == "report"
    stem = record["output"]["name"] + ("" if is_full_report else f".{template.name}")
    if "pdf" in formats:
        # The other templates are meant to be forwarded, so they carry no attachment.
        attachments = get_config_files(record) | {"results.json": results_json} if is_full_report else {}
        html = renderer.render_html(record, for_pdf=True)
        pdf_service.submit_job(PdfJob(template.reference, html, record["provenance"]["built_at"], attachments))
    if "html" in formats:
        yield f"{stem}.html", renderer.render_html(record).encode()
    if "pdf" in formats:
        yield f"{stem}.pdf", pdf_service.collect_pdf()
