"""Replaces a result's intervals and tests with those that allow for clusters.

A count-based interval that has no replacement is withheld, so that a new metric cannot ignore the clusters.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from cmreport.analysis.groups import set_flags
from cmreport.config import Config
from cmreport.metrics.registry import get_metric
from cmreport.results.clusters import ClusteredGroup, Interval, Intervals, PairedIntervals
from cmreport.results.evaluation import GroupResults, SourceResults
from cmreport.results.metrics import MetricResult, MetricResults
from cmreport.utils.messages import Message

NO_CLUSTERED_METHOD = Message("no-clustered-interval", "no interval that allows for the clusters is known for it")

_INTERVAL_FIELDS = ("low", "high", "interval_reason", "interval_reason_code")


def get_interval(figure: MetricResult) -> Interval:
    return cast(Interval, {name: value for name, value in figure.items() if name in _INTERVAL_FIELDS})


def replace_interval(figure: MetricResult, interval: Interval | None) -> MetricResult:
    """Return `figure` with `interval`; None withholds it. A figure that has no interval gets none."""
    if figure["low"] is None:
        return figure
    reason = NO_CLUSTERED_METHOD
    withheld = {"low": None, "high": None, "interval_reason": reason.text, "interval_reason_code": reason.code}
    return cast(MetricResult, {**figure, **(interval or withheld)})


def replace_paired_intervals(figures: Sequence[MetricResult], intervals: PairedIntervals | None) -> list[MetricResult]:
    """`figures` are the subject's, the other source's and their difference."""
    replacements = [intervals["subject"], intervals["other"], intervals["difference"]] if intervals else [None] * 3
    return [*map(replace_interval, figures, replacements, strict=True)]


def apply_clustered_intervals(source: SourceResults, config: Config) -> None:
    """Change `source` in place. Its score metrics already allow for the clusters."""
    if (clustered := source["clustered"]) is None:
        return
    source["metrics"] = _replace_intervals(source["metrics"], clustered["metrics"])
    for label, results in source["per_class"].items():
        results["metrics"] = _replace_intervals(results["metrics"], clustered["per_class"][label])
    for average, metrics in source["averages"].items():
        source["averages"][average] = _replace_intervals(metrics, clustered["averages"][average])
    for values, intervals in zip(source["at_prevalence"], clustered["at_prevalence"], strict=True):
        values["precision"] = replace_interval(values["precision"], intervals["precision"])
        values["npv"] = replace_interval(values["npv"], intervals["npv"])
    for title, groups in source["segments"].items():
        _apply_to_groups(groups, clustered["segments"][title], config)
    _apply_to_groups(source["periods"], clustered["periods"], config)


def _replace_intervals(metrics: MetricResults, intervals: Intervals) -> MetricResults:
    return {
        name: figure if get_metric(name).needs_scores else replace_interval(figure, intervals.get(name))
        for name, figure in metrics.items()
    }


def _apply_to_groups(
    groups: Mapping[str, GroupResults], clustered: Mapping[str, ClusteredGroup], config: Config
) -> None:
    for name, group in groups.items():
        group["metrics"] = _replace_intervals(group["metrics"], clustered[name]["metrics"])
    tested = dict.fromkeys(metric for group in groups.values() for metric in group["other_rows"])
    p_values, other_values = (
        {metric: np.array([row.get(metric, np.nan) for row in rows]) for metric in tested}
        for rows in (
            [clustered[name]["p_values"] for name in groups],
            [group["other_rows"] for group in groups.values()],
        )
    )
    set_flags(groups, p_values, other_values, config)
