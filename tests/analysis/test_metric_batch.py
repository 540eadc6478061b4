"""A batch gives the same estimates as separate calls."""

import numpy as np
import pytest
from helpers import flatten_results

from cmreport.analysis.metric_batch import MetricBatch
from cmreport.metrics.classification import BinaryTask, MulticlassTask
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.registry import list_metric_names
from cmreport.metrics.tasks import TaskType

TASKS = [BinaryTask(1.96)] + [
    MulticlassTask(1.96, average, np.array(included))
    for average in ("macro", "weighted", "micro")
    for included in ([True, True, True, False], [True, False, True, False])
]


def make_matrices(rng, task):
    """Return sparse matrices, sometimes with weights or with missing predictions."""
    class_count, group_count = 2 if isinstance(task, BinaryTask) else 3, int(rng.integers(1, 4))
    has_missing = class_count > 2 and rng.random() < 0.3
    cells = np.indices((group_count, class_count, class_count + has_missing)).reshape(3, -1)
    group, actual, predicted = cells[:, rng.permutation(cells.shape[1]) < max(1, rng.integers(cells.shape[1] + 1))]
    counts = rng.integers(1, 30, len(group)).astype(float)
    weights = rng.uniform(0.5, 3, len(group)) if rng.random() < 0.3 else 1
    return ConfusionMatrices(group, actual, predicted, counts * weights, counts * weights**2, group_count, class_count)


@pytest.mark.parametrize("task", TASKS)
def test_batch_equals_separate_estimates(task):
    rng, batch = np.random.default_rng(0), MetricBatch()
    names = list_metric_names(TaskType.BINARY if isinstance(task, BinaryTask) else TaskType.MULTICLASS)
    requests = [batch.add(task, make_matrices(rng, task), names) for _ in range(15)]
    expected = [MetricBatch().add(task, request.matrices, names).get_results() for request in requests]
    actual = [request.get_results() for request in requests]
    assert flatten_results(actual) == pytest.approx(flatten_results(expected))
