"""The results that only a multilabel source has."""

from typing import TypedDict

from cmreport.results.metrics import Amount


class MultilabelSummary(TypedDict):
    actual_per_case: float
    predicted_per_case: float
    cases_by_error_count: list[Amount]  # with 0, 1, 2, and 3 or more wrong labels
