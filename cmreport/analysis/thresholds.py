"""Finds alternative thresholds, and the effect of each on the counts."""

from decimal import ROUND_FLOOR, Context

import numpy as np

from cmreport.analysis.conversion import to_amount, to_cell_counts, to_nullable_list
from cmreport.analysis.costs import compute_cost
from cmreport.config import Config
from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.definition import ThresholdOptimum
from cmreport.metrics.registry import get_metric, list_headline_choices
from cmreport.metrics.scores.ranking import VALUE, Ranking
from cmreport.results.scores import BestThreshold, BestThresholds, OperatingPoint
from cmreport.utils.array_types import FloatArray
from cmreport.utils.formatting import TOLERANCE

_TARGET_LEVELS = (0.8, 0.9, 0.95, 0.99)


class ThresholdOptimizer:
    """Lowering a threshold past negatives alone gains nothing, so the best is a positive's score or the top score.

    `current` are the counts at the source's threshold; `unscored` are the cases that are wrong at every threshold.
    `values` has the same two, summed by the source's `value` column.
    """

    def __init__(
        self,
        ranking: Ranking,
        current: BinaryCounts,
        unscored: BinaryCounts,
        config: Config,
        values: tuple[BinaryCounts, BinaryCounts] | None = None,
    ) -> None:
        self._ranking, self._current, self._config = ranking, current, config
        top_score = ranking.score_range[1:]
        self._thresholds = np.concatenate([ranking.thresholds, top_score])
        cells = zip(ranking.counts, ranking.count_at(top_score), unscored, strict=True)
        self._counts = BinaryCounts(*(np.concatenate([below, at_top]) + fixed for below, at_top, fixed in cells))
        self._costs = self._current_cost = None
        if config.costs:
            missed_values = values and ranking.positives.sum_below(self._thresholds, VALUE) + values[1].fn
            self._costs = compute_cost(self._counts, missed_values, config.costs)
            self._current_cost = compute_cost(current, values and values[0].fn, config.costs)
        goals = [name for name in list_headline_choices(config.metric) if get_metric(name).beta]
        if get_metric(config.metric).threshold_optimum is ThresholdOptimum.INTERIOR and config.metric not in goals:
            goals.append(config.metric)
        indices = {goal: find_best_index(get_metric(goal).compute(self._counts), goal) for goal in goals}
        indices = indices if len(ranking.thresholds) else {}
        indices["cost"] = None if self._costs is None else find_best_index(self._costs, "cost")
        self._best_indices = {goal: index for goal, index in indices.items() if index is not None}

    def get_best_thresholds(self) -> BestThresholds:
        return {"metric": self._get_best_threshold(self._config.metric), "cost": self._get_best_threshold("cost")}

    def list_operating_points(self) -> list[OperatingPoint]:
        points = [self._make_point(goal, None, index) for goal, index in self._best_indices.items()]
        return points + [
            self._make_point(self._config.metric, level, index) for index, level in self._find_levels().items()
        ]

    def _get_best_threshold(self, goal: str) -> BestThreshold | None:
        if (index := self._best_indices.get(goal)) is None:
            return None
        value = float(self._compute_goal(goal, index)[0])
        return {"threshold": to_decimal_float(self._thresholds[index]), "value": value, "passes_gates": None}

    def _compute_goal(self, goal: str, index: int | None) -> FloatArray:
        """Return the value of `goal` at the threshold `index`, or at the current threshold. NaN is undefined."""
        if goal != "cost":
            return get_metric(goal).compute(self._current if index is None else self._get_counts(index))
        if self._costs is None or self._current_cost is None:
            return np.array([np.nan])
        return self._current_cost if index is None else self._costs[index : index + 1]

    def _find_levels(self) -> dict[int, float]:
        """For each target level of the headline metric, find the threshold that meets it with the least loss."""
        metric, levels = get_metric(self._config.metric), {}
        if metric.threshold_optimum not in (ThresholdOptimum.LOWEST, ThresholdOptimum.HIGHEST):
            return {}
        values = 1 - metric.compute(self._counts) if metric.lower_is_better else metric.compute(self._counts)
        for level in _TARGET_LEVELS:
            if len(indices := np.flatnonzero(values >= level - TOLERANCE)):
                index = int(indices[-1 if metric.threshold_optimum is ThresholdOptimum.LOWEST else 0])
                levels[index] = round(1 - level, 2) if metric.lower_is_better else level
        return levels

    def _get_counts(self, index: int) -> BinaryCounts:
        return BinaryCounts(*(cell[index : index + 1] for cell in self._counts))

    def _make_point(self, goal: str, level: float | None, index: int) -> OperatingPoint:
        counts, current = self._get_counts(index), self._current
        change = _compute_change(self._compute_goal(goal, index), np.nan_to_num(self._compute_goal(goal, None)))
        (cost,) = to_nullable_list(self._compute_goal("cost", index))
        return {
            "goal": goal,
            "reach": level,
            "threshold": to_decimal_float(self._thresholds[index]),
            "typed": self._shorten_threshold(index),
            "counts": to_cell_counts(counts)[0],
            "precision": to_nullable_list(get_metric("precision").compute(counts))[0],
            "recall": to_nullable_list(get_metric("recall").compute(counts))[0],
            "cost": None if cost is None else to_amount(cost),
            "beats_today": change < 0 if get_metric(goal).lower_is_better else change > 0,
            "more_caught": _compute_change(counts.tp, current.tp),
            "more_false_alarms": _compute_change(counts.fp, current.fp),
            "passes_gates": None,
            "passes_each_gate": [],
        }

    def _shorten_threshold(self, index: int) -> float:
        """Return the threshold in the fewest digits that flag exactly the same cases."""
        threshold = self._thresholds[index]
        exact, next_lower = to_decimal_float(threshold), self._ranking.find_next_lower(threshold)
        for digit_count in range(2, 17):
            rounded = float(Context(digit_count, ROUND_FLOOR).create_decimal(repr(exact)))
            if next_lower < self._thresholds.dtype.type(rounded) <= threshold:
                return rounded
        return exact


def find_best_index(values: FloatArray, metric: str) -> int | None:
    """Return the last index at which `metric` is best; None if all `values` are NaN."""
    gains = -values if get_metric(metric).lower_is_better else values
    peak = np.fmax.reduce(gains, initial=np.nan)
    return None if np.isnan(peak) else int(np.flatnonzero(gains >= peak - 1e-14 * abs(peak))[-1])


def to_decimal_float(score: np.floating) -> float:
    """Convert through the shortest decimal text, so that a float32 0.7 stays 0.7."""
    return float(str(score))


def _compute_change(new: FloatArray, old: FloatArray) -> int | float:
    change = float(new[0] - old[0])
    return 0 if abs(change) <= TOLERANCE * max(abs(new[0]), abs(old[0])) else to_amount(change)
