"""The variance ratio against a jackknife that deletes rows and calls scikit-learn."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from cmreport.metrics.classification import BinaryTask, MulticlassTask
from cmreport.metrics.clusters.cells import ClusterCells
from cmreport.metrics.clusters.jackknife import ClusterJackknife
from cmreport.metrics.confusion import ConfusionMatrices

ROW_COUNT, CLUSTER_COUNT = 60, 12
MACRO = MulticlassTask(1.96, "macro", np.arange(4) < 3)


def compute_variance(compute, units):
    values = [compute(units != unit) for unit in np.unique(units)]
    return np.var(values) * (len(values) - 1)


@pytest.mark.parametrize("is_paired", [False, True])
@pytest.mark.parametrize(
    ("task", "class_count", "name", "score"),
    [
        (BinaryTask(1.96), 2, "f2", partial(metrics.fbeta_score, beta=2)),
        (BinaryTask(1.96), 2, "mcc", metrics.matthews_corrcoef),
        (MACRO, 3, "precision", partial(metrics.precision_score, average="macro")),
    ],
)
def test_variance_ratio_equals_that_of_deleting_rows(task, class_count, name, score, is_paired):
    rng = np.random.default_rng(0)
    cluster, ones = rng.permutation(np.arange(ROW_COUNT) ** 2 * CLUSTER_COUNT // ROW_COUNT**2), np.ones(ROW_COUNT)
    actual, *predictions = rng.integers(class_count, size=(2 + is_paired, ROW_COUNT))
    models = [ConfusionMatrices(0 * actual, actual, each, ones, ones, 1, class_count) for each in predictions]
    cells = ClusterCells(cluster, np.arange(ROW_COUNT), ones, None, np.zeros(CLUSTER_COUNT, int), ones[:CLUSTER_COUNT])

    def compute(rows):
        return np.subtract.reduce([score(actual[rows], each[rows]) for each in predictions])

    expected = compute_variance(compute, cluster) / compute_variance(compute, np.arange(ROW_COUNT))
    design = ClusterJackknife(task, cells.deduplicate()).compute_design(name, *models)
    assert design.variance_ratio == pytest.approx([expected])
