"""Public API: `evaluate`, `evaluate_labels`, `build`, `cases` and `Results`."""

from cmreport.api.functions import build, cases, evaluate, evaluate_labels
from cmreport.api.results import Results

__all__ = ["Results", "build", "cases", "evaluate", "evaluate_labels"]
