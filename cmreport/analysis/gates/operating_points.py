"""Checks whether the gates would hold at the other thresholds that the results list."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from cmreport.analysis.conversion import (
    make_point_result,
    project_whole_to_task,
    to_confusion_matrices,
    to_grouped_metric_results,
)
from cmreport.analysis.gates.base import check_limits
from cmreport.analysis.tasks import make_task
from cmreport.config import Config, Gate
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.definition import MetricInput
from cmreport.metrics.registry import get_metric
from cmreport.results.evaluation import SourceResults
from cmreport.results.metrics import CellCounts, MetricResult, MetricResults
from cmreport.results.scores import BestThreshold, BestThresholds, OperatingPoint


def evaluate_gates_at_operating_points(source: SourceResults, config: Config) -> None:
    """Set `passes_gates`. The stored score results are copied, so that `verify` can compare with them."""
    if not (scores := source["scores"]) or not (best := scores["best_threshold"]):
        return
    gates, points = [*filter(_depends_on_threshold, config.gates)], scores["operating_points"]
    if gates and points:
        points = [
            _evaluate_gates_at_point(point, config.gates, metrics | {"cost": make_point_result(point["cost"])})
            for point, metrics in zip(points, _estimate_metrics(source, points, gates, config), strict=True)
        ]
    best_thresholds: BestThresholds = {
        "metric": _copy_outcome(best["metric"], points),
        "cost": _copy_outcome(best["cost"], points),
    }
    source["scores"] = scores | {"operating_points": points, "best_threshold": best_thresholds}
    source["best_threshold"] = best_thresholds


def _depends_on_threshold(gate: Gate) -> bool:
    is_count_based = get_metric(gate.metric).required_input in (MetricInput.COUNTS, MetricInput.COSTS)
    return is_count_based and not (gate.each or gate.period or gate.no_worse_than)


def _evaluate_gates_at_point(point: OperatingPoint, gates: Sequence[Gate], metrics: MetricResults) -> OperatingPoint:
    outcomes = [
        check_limits(gate, None, metrics[gate.metric], gate.min, gate.max).passed
        if _depends_on_threshold(gate)
        else None
        for gate in gates
    ]
    return point | {"passes_gates": False not in outcomes, "passes_each_gate": outcomes}


def _estimate_metrics(
    source: SourceResults, points: list[OperatingPoint], gates: list[Gate], config: Config
) -> list[MetricResults]:
    """The squared weights at another threshold are not stored, so each actual class keeps its mean ratio."""
    whole = to_confusion_matrices(*project_whole_to_task(source))
    all_counts = [*(point["counts"] for point in points), cast(CellCounts, source["counts"])]
    weights = np.array([[counts[cell] for cell in ("tn", "fp", "fn", "tp")] for counts in all_counts], float)
    group, cell = np.nonzero(weights)
    actual, predicted = np.divmod(cell, 2)
    square_sums, weight_sums = (np.bincount(whole.actual, values, 2)[actual] for values in (whole.square, whole.weight))
    weight = weights[group, cell]
    matrices = ConfusionMatrices(group, actual, predicted, weight, weight * square_sums / weight_sums, len(weights), 2)
    names = {"recall", *(gate.metric for gate in gates)} - {"cost"}
    estimates = make_task(source["classes"], config).estimate_metrics(matrices, sorted(names))
    *by_point, independent = to_grouped_metric_results(estimates)
    if source["clusters"] is None:
        return by_point
    return [
        {name: _scale_interval(metrics[name], independent[name], source["metrics"][name]) for name in names}
        for metrics in by_point
    ]


def _scale_interval(figure: MetricResult, independent: MetricResult, clustered: MetricResult) -> MetricResult:
    """Widen `figure` by the factor by which clusters widen the interval at the configured threshold."""
    match figure["value"], figure["low"], figure["high"], _get_width(independent), _get_width(clustered):
        case float(value), float(low), float(high), float(independent_width), float(width) if independent_width:
            scale = max(width / independent_width, 1)
            return figure | {"low": value + scale * (low - value), "high": value + scale * (high - value)}
    return figure | {"low": None, "high": None}


def _get_width(figure: MetricResult) -> float | None:
    return None if figure["low"] is None or figure["high"] is None else figure["high"] - figure["low"]


def _copy_outcome(best: BestThreshold | None, points: list[OperatingPoint]) -> BestThreshold | None:
    if best is None:
        return None
    point = next(point for point in points if point["threshold"] == best["threshold"])
    return best | {"passes_gates": point["passes_gates"]}
