"""Estimates the metrics of many small matrices in one call.

For a small matrix, the time is NumPy's overhead for each call. The estimators already handle many groups at once, so
the matrices of all sources, breakdowns and archived runs are concatenated as groups.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from cmreport.analysis.conversion import to_grouped_metric_results
from cmreport.metrics.classification import ClassificationTask, MulticlassTask
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.results.metrics import MetricResults

_MAX_CELL_COUNT = 1000  # a larger matrix gains nothing, and a batch of them would only take memory


class MetricBatch:
    """Collects requests. The first one that is read is estimated together with all compatible ones."""

    def __init__(self) -> None:
        self._pending: defaultdict[Hashable, list[MetricRequest]] = defaultdict(list)

    def add(self, task: ClassificationTask, matrices: ConfusionMatrices, names: Sequence[str]) -> MetricRequest:
        compatible = self._pending[_get_key(task, matrices, names)] if _is_batchable(matrices) else []
        compatible.append(request := MetricRequest(task, matrices, names, compatible))
        return request


class MetricRequest:
    def __init__(
        self, task: ClassificationTask, matrices: ConfusionMatrices, names: Sequence[str], pending: list[MetricRequest]
    ) -> None:
        self.task, self.matrices, self._names, self._pending = task, matrices, names, pending
        self._results: list[MetricResults] = []

    def get_results(self) -> list[MetricResults]:
        """Return the metrics of each group of `matrices`."""
        if not self._results:
            offsets = [0, *accumulate(request.matrices.group_count for request in self._pending)]
            matrices = _concatenate([request.matrices for request in self._pending], offsets)
            results = to_grouped_metric_results(self.task.estimate_metrics(matrices, self._names))
            for request, (start, stop) in zip(self._pending, pairwise(offsets), strict=True):
                request._results = results[start:stop]
            self._pending.clear()
        return self._results


def _is_batchable(matrices: ConfusionMatrices) -> bool:
    """The indexes are checked, so that corrupt stored counts cannot affect the other requests."""
    is_plain = type(matrices) is ConfusionMatrices and matrices.rank is None and matrices.value is None
    return (
        is_plain
        and 0 < len(matrices.group) <= _MAX_CELL_COUNT
        and all(
            0 <= group < matrices.group_count
            and 0 <= actual < matrices.class_count
            and 0 <= predicted <= matrices.class_count
            for group, actual, predicted in zip(
                matrices.group.tolist(), matrices.actual.tolist(), matrices.predicted.tolist(), strict=True
            )
        )
    )


def _get_key(task: ClassificationTask, matrices: ConfusionMatrices, names: Sequence[str]) -> Hashable:
    """Include each property of all cells by which an estimator selects its method."""
    key = (type(task), task.z, *names, matrices.class_count, np.array_equal(matrices.weight, matrices.square))
    if not isinstance(task, MulticlassTask):
        return key
    is_included = (task.included[labels].all() for labels in (matrices.actual, matrices.predicted))
    return (*key, task.average, task.included.tobytes(), *is_included)


def _concatenate(parts: Sequence[ConfusionMatrices], offsets: Sequence[int]) -> ConfusionMatrices:
    if len(parts) == 1:
        return parts[0]
    actual, predicted, weight, square = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("actual", "predicted", "weight", "square")
    )
    group = np.concatenate([part.group + offset for part, offset in zip(parts, offsets, strict=False)])
    return ConfusionMatrices(group, actual, predicted, weight, square, offsets[-1], parts[0].class_count)
