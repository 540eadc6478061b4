"""Loads stored results from a results file, a run directory or the PDF of a full report."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import logging

lazy import pypdf

from cmreport.archive.bag import Run
from cmreport.exceptions import CmreportError
from cmreport.results.serialization import StoredResults, parse_results

_RESULTS_ATTACHMENT = "results.json"


class StoredPdf:
    def __init__(self, path: Path) -> None:
        self.path = path
        content = path.read_bytes()
        logging.getLogger("pypdf").setLevel(logging.CRITICAL)
        with self._translate_errors():
            self._reader = pypdf.PdfReader(io.BytesIO(content))
            self.attachments = {name: versions[-1] for name, versions in self._reader.attachments.items()}

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # pypdf raises nearly any exception type for a corrupt file
            error_type = type(error).__name__
            raise CmreportError("pdf-corrupt", t"{self.path} is not a complete PDF ({error_type}).") from None

    def load_results(self) -> StoredResults:
        if _RESULTS_ATTACHMENT not in self.attachments:
            raise CmreportError(
                "pdf-without-results",
                t"{self.path} has no attached results; only the PDF of the template report has. "
                t"To trace another file to its run: cmreport verify ARCHIVE --file FILE",
            )
        return parse_results(self.attachments[_RESULTS_ATTACHMENT], f"{_RESULTS_ATTACHMENT} in {self.path}")

    def extract_page_texts(self) -> list[str]:
        with self._translate_errors():
            return [page.extract_text() for page in self._reader.pages]


def is_pdf(path: Path) -> bool:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise CmreportError("file-not-found", t"{path} {problem}.")
    with path.open("rb") as file:
        return b"%PDF-" in file.read(16) or path.suffix.lower() == ".pdf"


def load_results(path: Path) -> StoredResults:
    if not path.is_dir():
        return StoredPdf(path).load_results() if is_pdf(path) else parse_results(path.read_bytes(), str(path))
    if not (path / "data").is_dir():
        raise CmreportError("not-a-run", t"{path} is not a run directory. For an archive, name one of its runs.")
    return Run(path).load_results()


@contextmanager
def translate_inconsistency(location: object) -> Iterator[None]:
    """Results can match the schema and still contradict themselves, such as a subject that is no source."""
    try:
        yield
    except (LookupError, ValueError, TypeError, ArithmeticError, MemoryError) as error:
        raise CmreportError(
            "results-corrupt",
            t"the results are corrupt: their fields are inconsistent ({repr(error):.100}).",
            location=str(location),
        ) from None
