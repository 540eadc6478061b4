"""The metrics and the flags of segment values and periods."""

from collections.abc import Mapping

import numpy as np

from cmreport.analysis.conversion import (
    to_cell_counts,
    to_confusion_matrices,
    to_nullable_list,
)
from cmreport.analysis.metric_batch import MetricBatch, MetricRequest
from cmreport.analysis.tasks import list_cell_metrics, make_task
from cmreport.config import Config
from cmreport.metrics.registry import get_metric
from cmreport.metrics.tasks import TaskType
from cmreport.results.counts import GroupedCells
from cmreport.results.evaluation import GroupResults
from cmreport.results.metrics import CellCounts, MetricResults
from cmreport.utils.array_types import FloatArray
lazy from cmreport.analysis.costs import list_group_costs
lazy from cmreport.metrics.significance import sum_other_groups
lazy from cmreport.metrics.stratified import apply_stratified_test


def request_group_metrics(
    grouped: GroupedCells, classes: list[str], config: Config, batch: MetricBatch
) -> MetricRequest:
    class_count = 2 if config.task_type is TaskType.BINARY else len(classes)
    matrices = to_confusion_matrices(grouped["cells"], class_count, len(grouped["names"]))
    return batch.add(make_task(classes, config), matrices, list_cell_metrics(grouped["cells"], config))


def evaluate_groups(
    grouped: GroupedCells,
    request: MetricRequest,
    score_metrics: Mapping[str, MetricResults],
    config: Config,
    tested_group: str | None = None,
) -> dict[str, GroupResults]:
    """Test `tested_group`, or else every group, against the rows of all other groups."""
    cells, names, is_binary = grouped["cells"], grouped["names"], config.task_type is TaskType.BINARY
    task, matrices = request.task, request.matrices
    counts = task.count_cells(matrices)[0]
    columns = zip(
        names,
        np.bincount(cells["group"], cells["cases"], len(names)).tolist(),
        request.get_results(),
        to_cell_counts(counts) if is_binary else [None] * len(names),
        list_group_costs(matrices, config.costs) if config.costs else [None] * len(names),
        strict=True,
    )
    groups = {
        name: _make_group_results(int(case_count), metrics | score_metrics.get(name, {}), cell_counts, cost)
        for name, case_count, metrics, cell_counts, cost in columns
    }
    p_values = task.compute_flag_p_values(matrices, None if tested_group is None else names.index(tested_group))
    if "accuracy" in p_values:  # it depends on the mix of classes, so the deficit must also show within the classes
        p_values["accuracy"] = apply_stratified_test(p_values["accuracy"], matrices)
    other_counts = sum_other_groups(counts)
    set_flags(groups, p_values, {metric: get_metric(metric).compute(other_counts) for metric in p_values}, config)
    return groups


def _make_group_results(
    case_count: int, metrics: MetricResults, counts: CellCounts | None, cost: float | None
) -> GroupResults:
    return {
        "cases": case_count,
        "counts": counts,
        "metrics": metrics,
        "cost": cost,
        "flagged": False,
        "flagged_on": [],
        "p_value": None,
        "other_rows": {},
    }


def set_flags(
    groups: Mapping[str, GroupResults],
    p_values: Mapping[str, FloatArray],
    other_values: Mapping[str, FloatArray],
    config: Config,
) -> None:
    """Store each group's tests. `p_values` are adjusted, by metric, and NaN where a group was not tested."""
    p_value_lists = {metric: to_nullable_list(values) for metric, values in p_values.items()}
    for index, group in enumerate(groups.values()):
        tested = {metric: p for metric, values in p_value_lists.items() if (p := values[index]) is not None}
        group["flagged_on"] = [metric for metric, p_value in tested.items() if p_value <= 1 - config.confidence]
        group["flagged"] = bool(group["flagged_on"])
        group["p_value"] = min(tested.values(), default=None)
        group["other_rows"] = {metric: float(other_values[metric][index]) for metric in tested}


def find_latest_period(periods: GroupedCells | None) -> str | None:
    """Return the last period that has cases."""
    return periods["names"][max(periods["cells"]["group"])] if periods else None
