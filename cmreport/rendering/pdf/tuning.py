"""Process-wide tuning for the subprocess that only renders PDFs."""

import ctypes.util
import gc
import os
import sys
from functools import partial

lazy import weasyprint


def tune_pdf_process() -> None:
    """Call this before WeasyPrint is imported. It halves that import's time."""
    gc.disable()  # the process is short-lived
    os.environ["SSL_CERT_FILE"] = os.devnull  # nothing is fetched, yet each of seven URL fetchers loads certificates
    if sys.platform == "linux":
        # WeasyPrint tries other platforms' library names first, and find_library runs ldconfig, gcc and ld for each.
        # Skipping that saves 0.2 s of CPU time; the names for Linux need no search.
        ctypes.util.find_library = lambda name: None
    sys.set_lazy_imports_filter(_is_deferrable)
    sys.set_lazy_imports("all")  # saves 0.13 s, mostly on the parts of fontTools that only variable fonts need


def limit_layout_passes(is_built_in: bool) -> None:
    """WeasyPrint 71 never detects that `target-counter` has converged, and lays out the contents' page eight times.

    Three passes suffice where the numbers cannot move a page break, which saves 0.25 s for each built-in report.
    """
    if weasyprint.__version__.startswith("71."):
        options = {"max_loops": 3} if is_built_in else {}
        weasyprint.document.layout_document = partial(weasyprint.layout.layout_document, **options)


def _is_deferrable(importer: str | None, name: str, _: object) -> bool:
    """A library may import its own modules for their side effects, so only other packages wait for their first use."""
    package = name.partition(".")[0]
    return package == "cmreport" or package not in ("weasyprint", (importer or "").partition(".")[0])
