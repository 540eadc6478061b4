"""Process-wide tuning for the command, which owns its process. The Python API applies none of it."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module
lazy import ctypes

lazy import pyarrow

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # parameters of glibc's mallopt


def tune_process() -> None:
    gc.set_threshold(200_000, 50, 100)  # imports and page layout allocate many objects and little garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # plugin discovery reads every package's metadata


def register_fast_exit(get_exit_code: Callable[[], int]) -> None:
    """Skip the interpreter's teardown, which takes 25 ms. Exit handlers run in reverse order, so call this first."""

    def exit_process() -> None:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        os._exit(get_exit_code())

    atexit.register(exit_process)


def retain_freed_memory() -> None:
    """glibc returns each batch's arrays to the kernel, and faults them in again. That costs a tenth of a large scan."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def import_libraries_lazily() -> None:
    """Defer what these modules import until its first use. A build needs little of it, which saves 25 ms."""
    sys.set_lazy_imports("all")
    try:
        for name in ("numpy", "jinja2.sandbox", "tempfile"):
            import_module(name)
    finally:
        sys.set_lazy_imports("normal")


class _PandasBlocker:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def import_pyarrow_without_pandas() -> None:
    """pyarrow imports pandas at its first conversion, has no option against that, and remembers a failure.

    That import takes 0.3 CPU seconds, about as long as a whole HTML build of 1,000 rows. A later one still works.
    """
    sys.meta_path.insert(0, blocker := _PandasBlocker())
    try:
        pyarrow.array([None, ""]).to_numpy(zero_copy_only=False)
    finally:
        sys.meta_path.remove(blocker)
