"""Turn a YAML config into a classifier's report."""

from cmreport.utils.version import __version__
lazy from cmreport.api import Results, build, cases, evaluate, evaluate_labels
lazy from cmreport.exceptions import CmreportError

__all__ = ["CmreportError", "Results", "__version__", "build", "cases", "evaluate", "evaluate_labels"]


def __dir__() -> list[str]:
    return __all__
