"""The `render` command."""

from pathlib import Path

import click

from cmreport.cli.console import print_status
from cmreport.cli.options import PATH_TYPE, format_option, out_option
lazy from cmreport.cli.batch import start_pdf_service
lazy from cmreport.pipeline.options import DEFAULT_OUTPUT_DIRECTORY
lazy from cmreport.pipeline.render import render_stored_results


@click.command("render")
@click.argument("results_path", metavar="RESULTS", type=PATH_TYPE)
@out_option
@format_option
@click.option("--template", "templates", metavar="NAME", multiple=True, help="report, summary, or a template's path.")
def run_render(
    results_path: Path, output_directory: Path | None, formats: tuple[str, ...], templates: tuple[str, ...]
) -> None:
    """Write reports again from a results file, a run or a PDF. Reads no data."""
    with start_pdf_service(formats) as pdf_service:
        directory = output_directory or DEFAULT_OUTPUT_DIRECTORY
        paths, warnings = render_stored_results(results_path, directory, formats, templates, pdf_service)
    print_status(f"wrote {path}" for path in paths)
    print_status((f"warning: {warning}" for warning in warnings), is_error=True)
