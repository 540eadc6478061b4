"""Selects the figures that a gate judges: one for the whole source, or one for each group."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, cast

from cmreport.analysis.case_counts import count_group_cases, count_metric_cases_by_class, count_source_cases
from cmreport.analysis.conversion import make_point_result, make_undefined_metric
from cmreport.config import Gate
from cmreport.metrics.registry import get_metric
from cmreport.parsing.labels.text import normalize_label
from cmreport.results.counts import GroupedCells
from cmreport.results.evaluation import ClassResults, GroupResults, SourceResults
from cmreport.results.metrics import MetricResult
from cmreport.utils.messages import Message

type GroupName = str | None  # None is the whole source


class Observation(NamedTuple):
    figure: MetricResult
    case_count: int  # the cases that the metric uses
    is_applicable: bool  # false where the metric is undefined for lack of the cases that it describes
    total_weight: float | None = None  # of all cases of the group; set only for cost, which is proportional to it


class SourceObserver:
    """Caches the observations of one source, because many gates can share them."""

    def __init__(self, source: SourceResults) -> None:
        self.source = source
        self._cache: dict[tuple[str, str | None], Mapping[GroupName, Observation]] = {}
        self._normalized_cache: dict[tuple[str, str | None], Mapping[GroupName, Observation]] = {}

    def get_observations(self, gate: Gate) -> Mapping[GroupName, Observation]:
        """Return the observations that `gate` judges where this source is the subject."""
        observations, latest = self._observe_groups(gate), self.source["latest_period"]
        return {latest: observations[latest]} if gate.period else observations

    def find_observation(self, gate: Gate, group: GroupName) -> Observation | None:
        """Return the observation of another source's `group`, which this source may spell differently."""
        observations, key = self._observe_groups(gate), (gate.metric, gate.each)
        if group is None or group in observations:
            return observations.get(group)
        if key not in self._normalized_cache:
            self._normalized_cache[key] = {name and normalize_label(name): item for name, item in observations.items()}
        return self._normalized_cache[key].get(normalize_label(group))

    def _observe_groups(self, gate: Gate) -> Mapping[GroupName, Observation]:
        key = gate.metric, gate.period or gate.each
        if key not in self._cache:
            self._cache[key] = self._compute_observations(gate)
        return self._cache[key]

    def _compute_observations(self, gate: Gate) -> Mapping[GroupName, Observation]:
        source, metric, tally = self.source, gate.metric, self.source["tally"]
        if gate.each in source["segments"]:
            return self._observe_breakdown(source["segments"][gate.each], tally["segments"][gate.each], metric)
        if gate.period or gate.each == "period":
            return self._observe_breakdown(source["periods"], tally["periods"], metric) if tally["periods"] else {}
        if gate.each == "class":
            return self._observe_classes(metric)
        if gate.each:
            return {}
        return {None: _observe_metric(metric, source, count_source_cases(source, metric))}

    def _observe_classes(self, metric: str) -> dict[GroupName, Observation]:
        counts, supports = (count_metric_cases_by_class(self.source, name) for name in (metric, "cases"))
        observations: dict[GroupName, Observation] = {}
        for (label, results), count, support in zip(self.source["per_class"].items(), counts, supports, strict=True):
            observation = _observe_metric(metric, results, count)
            # A class that is never predicted has no precision. Its actual cases show that this is a failure.
            is_missed = support and not observation.is_applicable
            observations[label] = Observation(observation.figure, support, True) if is_missed else observation
        return observations

    def _observe_breakdown(
        self, groups: Mapping[str, GroupResults], cells: GroupedCells, metric: str
    ) -> dict[GroupName, Observation]:
        counts = count_group_cases(self.source, groups, cells, metric)
        observations: dict[GroupName, Observation] = {
            name: _observe_metric(metric, group, count)
            for (name, group), count in zip(groups.items(), counts, strict=True)
        }
        # Such a metric is also undefined where a model predicts one class for cases of several, which is a failure.
        for name in _list_mixed_groups(cells) if get_metric(metric).needs_varied_predictions else ():
            observations[name] = observations[name]._replace(is_applicable=True)
        return observations


def _observe_metric(name: str, results: SourceResults | GroupResults | ClassResults, case_count: int) -> Observation:
    if name == "cases":
        return Observation(make_point_result(case_count), case_count, True)
    if name == "cost":
        cost, counts = cast(float | None, results.get("cost")), results["counts"]
        total_weight = counts["tp"] + counts["fn"] + counts["fp"] + counts["tn"] if counts else 0
        return Observation(make_point_result(cost), case_count, cost is not None, total_weight)
    figure = results["metrics"].get(name) or make_undefined_metric(Message("no-scores", "the model gives no scores"))
    return Observation(figure, case_count, figure["value"] is not None)


def _list_mixed_groups(grouped: GroupedCells) -> list[str]:
    """Return the groups that have cases of more than one actual class."""
    pairs = set(zip(grouped["cells"]["group"], grouped["cells"]["actual"], strict=True))
    return [grouped["names"][index] for index, count in Counter(index for index, _ in pairs).items() if count > 1]
