"""Renders PDFs in this process or in a subprocess. WeasyPrint is imported only on first use."""

import gc
import io
from contextlib import redirect_stdout, suppress
from typing import Any, Self
lazy import tempfile

from cmreport.config.constants import BUILT_IN_TEMPLATES
from cmreport.exceptions import CmreportError, InfrastructureError, convert_exception
from cmreport.rendering.pdf.job import PdfJob, PdfResult
lazy from cmreport.rendering.pdf.renderer import PdfRenderer
lazy from cmreport.rendering.pdf.tuning import limit_layout_passes, tune_pdf_process
lazy from cmreport.rendering.pdf.warm_up import make_warm_up_job
lazy from cmreport.utils.processes import exit_with_parent, get_process_context


def load_pdf_renderer() -> type[PdfRenderer]:
    try:
        with redirect_stdout(io.StringIO()):  # WeasyPrint prints a banner if Pango is missing
            return PdfRenderer
    except OSError:
        raise InfrastructureError(
            "pango-not-installed",
            "PDF needs Pango: run `apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` "
            "or `brew install pango`, or build with --format html.",
        ) from None


class PdfService:
    def __init__(self) -> None:
        self._renderer: PdfRenderer | None = None
        self._warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._renderer:
            self._renderer = None
            gc.collect()  # WeasyPrint deletes its temporary font files only when its objects are collected

    def submit_job(self, job: PdfJob) -> None:
        """Start `job`. Its PDF must be collected before the next is submitted."""
        self._job = job

    def collect_pdf(self) -> bytes:
        content, warnings = self._wait_for_result()
        self._warnings += warnings
        return content

    def _wait_for_result(self) -> PdfResult:
        return self.run_job(self._job)

    def run_job(self, job: PdfJob) -> PdfResult:
        self._renderer = self._renderer or load_pdf_renderer()()
        return self._renderer.render(job)

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = [*dict.fromkeys(self._warnings)], []
        return warnings


class SubprocessPdfService(PdfService):
    """Imports WeasyPrint on another core while this process counts."""

    def __init__(self, expects_short_summary: bool) -> None:
        super().__init__()
        context = get_process_context()
        self._directory = tempfile.TemporaryDirectory(prefix="cmreport-", ignore_cleanup_errors=True)
        self._connection, child_connection = context.Pipe()
        arguments = child_connection, self._directory.name, expects_short_summary
        self._process = context.Process(target=_serve_jobs, args=arguments)
        with child_connection:
            self._process.start()

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._connection.close()
        self._directory.cleanup()

    def submit_job(self, job: PdfJob) -> None:
        with suppress(OSError):  # `_wait_for_result` detects a dead process
            self._connection.send(job)

    def _wait_for_result(self) -> PdfResult:
        try:
            result: PdfResult | CmreportError = self._connection.recv()
        except EOFError, OSError:
            message = "the process that renders the PDF died, perhaps for lack of memory."
            raise InfrastructureError("pdf-process-died", message) from None
        if isinstance(result, CmreportError):
            raise result
        return result


def _serve_jobs(connection: Any, temporary_directory: str, expects_short_summary: bool) -> None:
    exit_with_parent()
    tempfile.tempdir = temporary_directory
    tune_pdf_process()
    service = PdfService()
    _try_job(service, make_warm_up_job(expects_short_summary))
    with suppress(EOFError, OSError):
        while True:
            connection.send(_try_job(service, connection.recv()))


def _try_job(service: PdfService, job: PdfJob) -> PdfResult | CmreportError:
    try:
        load_pdf_renderer()
        limit_layout_passes(job.template_name in BUILT_IN_TEMPLATES)
        return service.run_job(job)
    except Exception as error:
        return convert_exception(error)
