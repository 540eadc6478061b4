"""Orders classes, segment values and periods, and selects the ones to point out."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cmreport.metrics.definition import Direction
from cmreport.metrics.registry import get_metric
from cmreport.rendering.scales import Span, compute_interval_span
from cmreport.rendering.view_models.base import BaseViewModel
from cmreport.results.evaluation import ClassResults, Disparity, GroupResults
from cmreport.results.metrics import MetricResult

_FALLBACK_METRIC = "f1"  # for groups and classes, which lack some headline metrics
_MAX_RATIO = 4.0  # one small group's interval must not compress the scale of the others


class SegmentValue(NamedTuple):
    segment: str
    name: str
    group: GroupResults


class GroupDisparity(NamedTuple):
    segment: str
    name: str
    metric: str
    disparity: Disparity


def _get_rank(group: GroupResults | ClassResults, metric: str) -> tuple[bool, bool, float]:
    """Rank flagged groups first, because a poor value alone may be chance, and undefined values last."""
    value, sign = group["metrics"][metric]["value"], -1 if get_metric(metric).lower_is_better else 1
    return not group.get("flagged"), value is None, sign * (value or 0)


def _get_min_absolute_difference(entry: GroupDisparity) -> float:
    """Return the distance from 0 of the nearer end of the difference's interval."""
    difference = entry.disparity["difference"]
    return min(abs(difference["low"] or 0), abs(difference["high"] or 0))


class GroupViewModel(BaseViewModel):
    def select_group_metric(self, groups: Iterable[GroupResults | ClassResults]) -> str:
        """Return the headline metric if every group has it."""
        return self._metric if all(self._metric in group["metrics"] for group in groups) else _FALLBACK_METRIC

    def sort_worst_first(self, groups: Mapping[str, GroupResults | ClassResults]) -> list[tuple[str, Any]]:
        metric = self.select_group_metric(groups.values())
        return sorted(groups.items(), key=lambda item: _get_rank(item[1], metric))

    def sort_classes_worst_first(self) -> list[tuple[str, ClassResults]]:
        """Return the classes worst first, the larger of equals first, and those without an actual case last.

        A class that is never predicted has no precision, but counts as 0 in an average, so it comes first.
        """
        by_size = sorted(self._subject["per_class"].items(), key=lambda item: -item[1]["support"])
        classes = self.sort_worst_first(dict(by_size))
        if self._metric == "precision":
            classes.sort(key=lambda item: item[1]["metrics"]["precision"]["value"] is not None)
        return sorted(classes, key=lambda item: not item[1]["support"])

    def list_weakest_classes(self, max_count: int) -> list[tuple[str, ClassResults]]:
        return [item for item in self.sort_classes_worst_first()[:max_count] if item[1]["support"]]

    def sort_segment_values(self, segment: str) -> list[tuple[str, GroupResults]]:
        groups = self._subject["segments"][segment]
        return [*groups.items()] if segment in self._subject["binned_segments"] else self.sort_worst_first(groups)

    def sort_fairness_groups(self, segment: str) -> list[tuple[str, GroupResults]]:
        """Return flagged groups first, so that truncation keeps them, then the largest. Bins keep their order."""
        groups = [*self._subject["segments"][segment].items()]
        return (
            groups
            if segment in self._subject["binned_segments"]
            else sorted(groups, key=lambda item: (not item[1]["flagged"], -item[1]["cases"]))
        )

    def list_trend_metrics(self) -> list[str]:
        """Return the metrics to chart by period: those on which the latest period is flagged, then the headline."""
        periods, latest = self._subject["periods"], self._subject["latest_period"]
        flagged_metrics = periods[latest]["flagged_on"] if latest else []
        return [*dict.fromkeys([*flagged_metrics, self.select_group_metric(periods.values())])]

    def list_flagged_groups(self) -> list[tuple[str, str]]:
        """Return the breakdown and the name of the flagged period, then of each segment's flagged values."""
        breakdowns = [("period", self._subject["periods"]), *self._subject["segments"].items()]
        return [
            (title, name)
            for title, groups in breakdowns
            for name, group in self.sort_worst_first(groups)
            if group["flagged"]
        ]

    def find_weakest_segment(self) -> SegmentValue | None:
        """Return the worst segment value, unless one is flagged: a warning then names it."""
        segments = self._subject["segments"].items()
        values = [
            SegmentValue(title, *item) for title, groups in segments if len(groups) > 1 for item in groups.items()
        ]
        metric = self.select_group_metric(value.group for value in values)
        if get_metric(metric).direction is Direction.NONE:
            return None
        weakest = min(values, key=lambda value: _get_rank(value.group, metric), default=None)
        if weakest is None or weakest.group["flagged"] or weakest.group["metrics"][metric]["value"] is None:
            return None
        return weakest

    def find_clearest_disparity(self) -> GroupDisparity | None:
        entries = [*self._list_disparities(segment) for segment in self._subject["fairness_segments"]]
        return max(
            (entry for entry in entries if entry.disparity["significant"]),
            key=_get_min_absolute_difference,
            default=None,
        )

    def list_group_results(self, groups: Iterable[GroupResults | ClassResults], metric: str) -> list[MetricResult]:
        """Jinja's `map(attribute=metric)` would split a name such as "f0.5" at its dot."""
        return [group["metrics"][metric] for group in groups]

    def compute_ratio_span(self, segment: str) -> Span:
        _, high = compute_interval_span(
            (entry.disparity["ratio"] for entry in self._list_disparities(segment)), (0, 1.2)
        )
        return 0, min(high, _MAX_RATIO)

    def _list_disparities(self, segment: str) -> list[GroupDisparity]:
        return [
            GroupDisparity(segment, name, metric, disparity)
            for name, group in self._subject["segments"][segment].items()
            for metric, disparity in group["disparity"].items()
        ]
