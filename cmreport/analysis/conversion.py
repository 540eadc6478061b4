"""Converts between arrays and the plain data of the results."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices, binarize_labels
from cmreport.metrics.definition import NO_CASES
from cmreport.metrics.intervals import Estimate
from cmreport.metrics.registry import find_metric
from cmreport.results.counts import Cells, SourceCounts
from cmreport.results.metrics import Amount, CellCounts, MetricResult, MetricResults
from cmreport.utils.array_types import FloatArray
from cmreport.utils.messages import Message
lazy from cmreport.analysis.label_matrices import attach_label_counts


def to_amount(value: float) -> Amount:
    return int(value) if value == int(value) and abs(value) < 2**62 else float(value)


def to_nullable_list(values: FloatArray) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def make_point_result(value: float | None) -> MetricResult:
    return {"value": value, "low": None, "high": None}


def make_undefined_metric(reason: Message) -> MetricResult:
    return {"value": None, "low": None, "high": None, "reason": reason.text, "reason_code": reason.code}


def to_metric_results(estimate: Estimate, name: str) -> list[MetricResult]:
    """Return one result for each element of `estimate`. `name` determines the reason for an undefined value."""
    undefined_reason = metric.undefined_reason if (metric := find_metric(name)) else NO_CASES
    # Rounding error can put an end on the wrong side of the value.
    ends = np.minimum(estimate.low, estimate.value), np.maximum(estimate.high, estimate.value)
    return [
        make_undefined_metric(undefined_reason) if value is None else _make_result(value, low, high, estimate)
        for value, low, high in zip(*map(to_nullable_list, (estimate.value, *ends)), strict=True)
    ]


def _make_result(value: float, low: float | None, high: float | None, estimate: Estimate) -> MetricResult:
    if low is not None and high is not None:
        return {"value": value, "low": low, "high": high}
    result = make_point_result(value)
    if reason := estimate.interval_reason:
        result |= {"interval_reason": reason.text, "interval_reason_code": reason.code}
    return result


def to_grouped_metric_results(estimates: Mapping[str, Estimate]) -> list[MetricResults]:
    """Return the results of all metrics for each group."""
    columns = [to_metric_results(estimate, name) for name, estimate in estimates.items()]
    return [dict(zip(estimates, group, strict=True)) for group in zip(*columns, strict=True)]


def to_estimate(result: MetricResult) -> Estimate:
    value, low, high = np.array([[result["value"]], [result["low"]], [result["high"]]], float)
    code = result.get("interval_reason_code")
    return Estimate(value, low, high, Message(code, result["interval_reason"]) if code else None)


def to_cell_counts(counts: BinaryCounts) -> list[CellCounts]:
    rows: Iterable[list[float]] = np.transpose(counts).tolist()
    return [
        {"tp": to_amount(tp), "fn": to_amount(fn), "fp": to_amount(fp), "tn": to_amount(tn)} for tp, fn, fp, tn in rows
    ]


def to_confusion_matrices(
    cells: Cells, class_count: int, group_count: int = 1, of_other: bool = False
) -> ConfusionMatrices:
    """Return the cells that have a positive weight. `of_other` selects the second source of joint cells."""
    case_counts = cells["cases"]
    defaults = {"group": [0] * len(case_counts), "weight": case_counts, "square": case_counts}
    columns: dict[str, Any] = {**defaults, **cells}
    has_weight = np.array(columns["square"]) > 0

    def get_column(name: str, dtype: type) -> Any:
        return np.array(columns[name], dtype)[has_weight] if name in columns else None

    matrices = ConfusionMatrices(
        group=get_column("group", np.intp),
        actual=get_column("actual", np.intp),
        predicted=get_column("other" if of_other else "predicted", np.intp),
        weight=get_column("weight", float),
        square=get_column("square", float),
        group_count=group_count,
        class_count=class_count,
        rank=get_column("other_rank" if of_other else "rank", np.intp),
        value=get_column("value", float),
        value_square=get_column("value_square", float),
    )
    return attach_label_counts(matrices, cells["labels"], of_other) if "labels" in cells else matrices


def project_whole_to_task(source: SourceCounts) -> tuple[Cells, int]:
    """Return the cells of the whole source as its task sees them, and their class count: 2 with a positive class."""
    cells, classes = source["tally"]["whole"], source["classes"]
    if source["positive"] is None:
        return cells, len(classes)
    actual, predicted = binarize_labels(
        np.array(cells["actual"]), np.array(cells["predicted"]), classes.index(source["positive"]), len(classes)
    )
    return cells | {"actual": actual.tolist(), "predicted": predicted.tolist()}, 2
