"""The number of cases that a metric uses: recall uses only the positives, for example. Weights do not count."""

from collections.abc import Mapping

import numpy as np

from cmreport.analysis.conversion import project_whole_to_task, to_confusion_matrices
from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.metrics.registry import get_metric
from cmreport.results.counts import Cells, GroupedCells
from cmreport.results.evaluation import GroupResults, SourceResults
lazy from cmreport.analysis.label_matrices import count_label_cases


def count_source_cases(source: SourceResults, metric: str) -> int:
    if metric == "cases" or not source["matrix"]:
        return source["totals"]["cases"]
    matrices = _to_unweighted_matrices(*project_whole_to_task(source))
    return _count_matrix_cases(matrices, metric, source["positive"] is not None)[0]


def count_group_cases(
    source: SourceResults, groups: Mapping[str, GroupResults], grouped: GroupedCells, metric: str
) -> list[int]:
    if metric == "cases" or not source["matrix"]:
        return [group["cases"] for group in groups.values()]
    is_binary = source["positive"] is not None
    matrices = _to_unweighted_matrices(grouped["cells"], 2 if is_binary else len(source["classes"]), len(groups))
    return _count_matrix_cases(matrices, metric, is_binary)


def count_metric_cases_by_class(source: SourceResults, metric: str) -> list[int]:
    """The metric `cases` counts each class's actual cases."""
    matrices = _to_unweighted_matrices(source["tally"]["whole"], len(source["classes"]))
    counts = count_label_cases(source) if source["multilabel"] else matrices.count_by_class(matrices.weight)
    return _count_metric_cases(counts, "recall" if metric == "cases" else metric)


def count_joint_cases(cells: Cells, class_count: int, group_count: int, metric: str, is_binary: bool) -> list[int]:
    """Return, for each group of joint cells, the smaller of the two sources' counts."""
    first, second = (
        _count_matrix_cases(_to_unweighted_matrices(cells, class_count, group_count, of_other), metric, is_binary)
        for of_other in (False, True)
    )
    return [*map(min, first, second, strict=True)]


def _to_unweighted_matrices(
    cells: Cells, class_count: int, group_count: int = 1, of_other: bool = False
) -> ConfusionMatrices:
    """Cells of weight 0 are left out, as they are from every metric."""
    cases = np.multiply(cells["cases"], np.greater(cells.get("weight", cells["cases"]), 0)).tolist()
    return to_confusion_matrices(cells | {"weight": cases, "square": cases}, class_count, group_count, of_other)


def _count_matrix_cases(matrices: ConfusionMatrices, metric: str, is_binary: bool) -> list[int]:
    if is_binary:
        return _count_metric_cases(matrices.count_binary(matrices.weight), metric)
    return [int(count) for count in matrices.sum_by_group(matrices.weight).tolist()]


def _count_metric_cases(counts: BinaryCounts, metric: str) -> list[int]:
    return [int(count) for count in get_metric(metric).count_cases(counts).tolist()]
