"""The intervals and tests that allow for clusters. They need each cluster's counts, which are not stored."""

from typing import NotRequired, TypedDict


class Interval(TypedDict):
    low: float | None
    high: float | None
    interval_reason: NotRequired[str]
    interval_reason_code: NotRequired[str]


Intervals = dict[str, Interval]  # by metric


class ClusteredGroup(TypedDict):
    metrics: Intervals
    p_values: dict[str, float]  # adjusted, by tested metric


class ClusteredSource(TypedDict):
    """Mirrors the count-based figures of a source's results."""

    metrics: Intervals
    per_class: dict[str, Intervals]
    averages: dict[str, Intervals]
    at_prevalence: list[Intervals]
    segments: dict[str, dict[str, ClusteredGroup]]
    periods: dict[str, ClusteredGroup]


class PairedIntervals(TypedDict):
    subject: Interval
    other: Interval
    difference: Interval


class ClusteredPair(TypedDict):
    """The subject against this source, by metric. Segments and periods are by group, then by metric."""

    metrics: dict[str, PairedIntervals]
    segments: dict[str, dict[str, dict[str, PairedIntervals]]]
    periods: dict[str, dict[str, PairedIntervals]]
    mcnemar_p_value: float
