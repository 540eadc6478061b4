"""Metric values and cell counts, as the results store them."""

from typing import NotRequired, TypedDict

Amount = int | float  # a number of cases; fractional only with weights


class MetricResult(TypedDict):
    """A value with its interval. A null value has a `reason`, and a withheld interval an `interval_reason`."""

    value: float | None
    low: float | None
    high: float | None
    reason: NotRequired[str]
    reason_code: NotRequired[str]
    interval_reason: NotRequired[str]
    interval_reason_code: NotRequired[str]
    numerator: NotRequired[Amount]
    denominator: NotRequired[Amount]
    standard_error: NotRequired[float | None]


MetricResults = dict[str, MetricResult]


class CellCounts(TypedDict):
    tp: Amount
    fn: Amount
    fp: Amount
    tn: Amount
