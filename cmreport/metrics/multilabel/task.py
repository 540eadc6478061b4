"""The multilabel task: each label is a binary task, and the case is the sampling unit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import override

import numpy as np

from cmreport.metrics.classification import MulticlassTask
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.definition import MetricDefinition
from cmreport.metrics.intervals import Estimate, compute_wilson_interval, safe_divide
from cmreport.metrics.multilabel.average import LabelAverage
from cmreport.metrics.multilabel.counts import MultilabelMatrices
from cmreport.metrics.registry import get_metric
from cmreport.utils.array_types import FloatArray

SUBSET_ACCURACY = "subset_accuracy"


@dataclass(frozen=True)
class MultilabelTask(MulticlassTask):
    """Takes `MultilabelMatrices`."""

    flag_metrics = (SUBSET_ACCURACY,)

    @override
    def estimate_metrics(self, matrices: ConfusionMatrices, names: Iterable[str]) -> dict[str, Estimate]:
        assert isinstance(matrices, MultilabelMatrices)
        return {metric.name: self._estimate_metric(matrices, metric) for metric in map(get_metric, names)}

    def _estimate_metric(self, matrices: MultilabelMatrices, metric: MetricDefinition) -> Estimate:
        if metric.is_per_class:
            return self._make_average(matrices, metric).estimate(self.z)
        if metric.name == SUBSET_ACCURACY:
            return metric.rate.estimate(*self.count_cells(matrices), self.z)
        return self._estimate_hamming_loss(matrices)

    def _make_average(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> LabelAverage:
        assert isinstance(matrices, MultilabelMatrices)
        is_micro = self.average == "weighted" and metric.name == "recall"  # the two are equal
        return LabelAverage(matrices, metric.rate, "micro" if is_micro else self.average, self.included)

    def _estimate_hamming_loss(self, matrices: MultilabelMatrices) -> Estimate:
        loss, variance = _compute_mean_and_variance(matrices, matrices.predicted / matrices.class_count)
        decision_count = _count_effective_cases(matrices) * matrices.class_count
        observed = safe_divide(variance * decision_count, loss * (1 - loss))
        design_effect = matrices.adjust_design_effect(observed, matrices.labels.labels_per_case)
        return Estimate(loss, *compute_wilson_interval(loss, decision_count / design_effect, self.z))

    @override
    def estimate_paired_difference(self, first: ConfusionMatrices, second: ConfusionMatrices, name: str) -> Estimate:
        metric = get_metric(name)
        if metric.is_per_class:
            return self._make_average(first, metric).estimate_difference(self._make_average(second, metric), self.z)
        if name == SUBSET_ACCURACY:
            step, differences = 1.0, first.is_correct.astype(float) - second.is_correct
        else:
            step, differences = 1 / first.class_count, (first.predicted - second.predicted) / first.class_count
        difference, variance = _compute_mean_and_variance(first, differences)
        # One more disagreement of the largest observed size in each direction allows for the sample's missing tail.
        max_influence = np.abs(differences).max(initial=step)
        half_width = self.z * np.sqrt(variance + 2 * (max_influence / _count_effective_cases(first)) ** 2)
        return Estimate(difference, np.maximum(difference - half_width, -1), np.minimum(difference + half_width, 1))


def _count_effective_cases(matrices: ConfusionMatrices) -> FloatArray:
    return safe_divide(matrices.sum_by_group(matrices.weight) ** 2, matrices.sum_by_group(matrices.square))


def _compute_mean_and_variance(matrices: ConfusionMatrices, values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each group's weighted mean of a value for each cell, and the variance of that mean."""
    total_weight = matrices.sum_by_group(matrices.weight)
    mean = safe_divide(matrices.sum_by_group(matrices.weight * values), total_weight)
    squared_deviations = matrices.sum_by_group(matrices.square * (values - mean[matrices.group]) ** 2)
    return mean, safe_divide(squared_deviations, total_weight**2)
