"""Estimates any count-based metric by name, for each type of classification task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar, override

import numpy as np

from cmreport.metrics.class_statistics import ClassStatistic, make_average_statistic
from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.metrics.definition import MetricDefinition, MetricInput
from cmreport.metrics.intervals import Estimate
from cmreport.metrics.jackknife import Jackknife
from cmreport.metrics.rates import Rate, RateRatio
from cmreport.metrics.registry import get_metric
from cmreport.utils.array_types import FloatArray, Mask
lazy from cmreport.metrics.paired import (
    estimate_rate_difference,
    estimate_ratio_difference,
    estimate_statistic_difference,
)
lazy from cmreport.metrics.significance import compare_groups_with_rest


@dataclass(frozen=True)
class ClassificationTask(ABC):
    """Every method returns one result for each group of the matrices."""

    z: float
    flag_metrics: ClassVar[tuple[str, ...]]  # the rates on which a group is tested against the rest

    def estimate_metrics(self, matrices: ConfusionMatrices, names: Iterable[str]) -> dict[str, Estimate]:
        get_jackknife = cache(partial(Jackknife, matrices))
        estimates = {}
        for metric in map(get_metric, names):
            if statistic := self.find_statistic(matrices, metric):
                added_variance = self._compute_unobserved_variance(matrices, statistic)
                estimates[metric.name] = get_jackknife().estimate(statistic, self.z, added_variance)
            else:
                estimates[metric.name] = self._estimate_from_counts(select_input(matrices, metric), metric)
        return estimates

    def compute_flag_p_values(
        self, matrices: ConfusionMatrices, group_index: int | None = None
    ) -> dict[str, FloatArray]:
        """Return the adjusted p-values of each of `flag_metrics`. With `group_index`, only that group is tested."""
        metrics = [*map(get_metric, self.flag_metrics)]
        return compare_groups_with_rest(metrics, *self.count_cells(matrices), group_index)

    def _compute_unobserved_variance(
        self, matrices: ConfusionMatrices, statistic: ClassStatistic
    ) -> FloatArray | float:
        return 0

    @abstractmethod
    def count_cells(self, matrices: ConfusionMatrices) -> tuple[BinaryCounts, BinaryCounts]:
        """Return the sums of weights and of squared weights that the task's rates are computed from."""

    @abstractmethod
    def find_statistic(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> ClassStatistic | None:
        """Return the statistic to jackknife; None if `metric` is computed from `count_cells`."""

    @abstractmethod
    def estimate_paired_difference(self, first: ConfusionMatrices, second: ConfusionMatrices, name: str) -> Estimate:
        """Return first - second, which are two views of the same joint cells."""

    @abstractmethod
    def _estimate_from_counts(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> Estimate: ...


@dataclass(frozen=True)
class BinaryTask(ClassificationTask):
    """One class against the rest, on binarized matrices."""

    flag_metrics = ("recall", "false_positive_rate")  # neither depends on prevalence

    @override
    def count_cells(self, matrices: ConfusionMatrices) -> tuple[BinaryCounts, BinaryCounts]:
        return matrices.count_binary(matrices.weight), matrices.count_binary(matrices.square)

    @override
    def find_statistic(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> ClassStatistic | None:
        return metric.formula if isinstance(metric.formula, ClassStatistic) else None

    @override
    def estimate_paired_difference(self, first: ConfusionMatrices, second: ConfusionMatrices, name: str) -> Estimate:
        metric = get_metric(name)
        first, second = select_input(first, metric), select_input(second, metric)
        match metric.multiclass_formula or metric.formula:
            case Rate() as rate:
                return estimate_rate_difference(first, second, rate, self.z)
            case RateRatio() as ratio:
                return estimate_ratio_difference(first, second, ratio, self.z)
            case ClassStatistic() as statistic:
                return estimate_statistic_difference(first, second, statistic, self.z)
        raise TypeError(f"{name} has no paired difference.")

    @override
    def _compute_unobserved_variance(self, matrices: ConfusionMatrices, statistic: ClassStatistic) -> FloatArray:
        return statistic.compute_empty_cell_variance(*self.count_cells(matrices))

    @override
    def _estimate_from_counts(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> Estimate:
        formula = metric.count_formula
        assert not isinstance(formula, ClassStatistic)
        return formula.estimate(*self.count_cells(matrices), self.z)


@dataclass(frozen=True)
class MulticlassTask(ClassificationTask):
    """An average over the classes. `included` has one element for each class, and False for a missing prediction."""

    average: str
    included: Mask
    flag_metrics = ("accuracy",)

    @override
    def count_cells(self, matrices: ConfusionMatrices) -> tuple[BinaryCounts, BinaryCounts]:
        return matrices.count_correct(matrices.weight), matrices.count_correct(matrices.square)

    @override
    def find_statistic(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> ClassStatistic | None:
        return None if self._is_accuracy(matrices, metric) else self.make_statistic(metric)

    def make_statistic(self, metric: MetricDefinition) -> ClassStatistic:
        if isinstance(statistic := metric.multiclass_formula or metric.formula, ClassStatistic):
            return statistic
        if metric.is_per_class:
            return make_average_statistic(metric.rate, self.average, self.included)
        return make_average_statistic(get_metric("recall").rate, "micro", np.ones_like(self.included))

    @override
    def estimate_paired_difference(self, first: ConfusionMatrices, second: ConfusionMatrices, name: str) -> Estimate:
        metric = get_metric(name)
        first, second = select_input(first, metric), select_input(second, metric)
        return estimate_statistic_difference(first, second, self.make_statistic(metric), self.z)

    @override
    def _estimate_from_counts(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> Estimate:
        return get_metric("accuracy").rate.estimate(*self.count_cells(matrices), self.z)

    def _is_accuracy(self, matrices: ConfusionMatrices, metric: MetricDefinition) -> bool:
        """Return whether `metric` equals accuracy on `matrices`, as micro averages do, and so has its interval."""
        if not metric.is_per_class:
            return isinstance(metric.formula, Rate)
        if self.average == "macro" or not self.included[matrices.actual].all():
            return False
        return metric.name == "recall" or (self.average == "micro" and bool(self.included[matrices.predicted].all()))


def select_input(matrices: ConfusionMatrices, metric: MetricDefinition) -> ConfusionMatrices:
    """Return the matrices that the formula of `metric` applies to."""
    if metric.top_k:
        return matrices.accept_top_k(metric.top_k)
    return matrices.weight_by_value() if metric.required_input is MetricInput.VALUES else matrices
