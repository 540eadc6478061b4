"""The leave-one-cluster-out jackknife, for any count-based metric and for the difference of two models."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from cmreport.metrics.class_statistics import ClassStatistic
from cmreport.metrics.classification import BinaryTask, ClassificationTask, MulticlassTask, select_input
from cmreport.metrics.clusters.cells import ClusterCells
from cmreport.metrics.clusters.design import ClusterDesign, ClusterSizes
from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.metrics.definition import MetricDefinition, MetricInput
from cmreport.metrics.intervals import Estimate, estimate_at_prevalence, safe_divide
from cmreport.metrics.jackknife import subtract_weight, sum_class_terms
from cmreport.metrics.rates import Rate
from cmreport.metrics.registry import get_metric
from cmreport.utils.array_types import FloatArray

_CLASS_RATES = ("recall", "specificity")


@dataclass(frozen=True)
class ClusterJackknife:
    """Every method returns one result for each group of its matrices, whose cells `cells` splits by cluster."""

    task: ClassificationTask
    cells: ClusterCells

    def estimate_metric(self, matrices: ConfusionMatrices, name: str) -> Estimate:
        design = self.compute_design(name, matrices)
        critical_value = design.compute_critical_value(self.task.z)
        estimate = self._estimate_at_critical_value(critical_value, matrices, name)
        if isinstance(self.task, MulticlassTask) and self.task.find_statistic(matrices, get_metric(name)):
            # The allowances for small classes must see the effective number of cases.
            effective = replace(matrices, square=matrices.square * design.effect[matrices.group])
            other = self._estimate_at_critical_value(critical_value / np.sqrt(design.effect), effective, name)
            low, high = np.minimum(estimate.low, other.low), np.maximum(estimate.high, other.high)
            estimate = Estimate(estimate.value, low, high, estimate.interval_reason or other.interval_reason)
        return design.withhold_unsupported(estimate)

    def estimate_at_prevalence(self, matrices: ConfusionMatrices, prevalence: float) -> dict[str, Estimate]:
        """A predictive value is a function of a likelihood ratio, whose design includes the classes' covariance."""
        estimates = {}
        for name, ratio in (("precision", "positive_likelihood_ratio"), ("npv", "negative_likelihood_ratio")):
            design = self.compute_design(ratio, matrices)
            critical_value = design.compute_critical_value(self.task.z)
            recall, specificity = (
                self._estimate_at_critical_value(critical_value, matrices, rate) for rate in _CLASS_RATES
            )
            estimates[name] = design.withhold_unsupported(estimate_at_prevalence(recall, specificity, prevalence)[name])
        return estimates

    def _estimate_at_critical_value(
        self, critical_value: FloatArray, matrices: ConfusionMatrices, name: str
    ) -> Estimate:
        """Every interval method broadcasts z over the groups."""
        return replace(self.task, z=cast(float, critical_value)).estimate_metrics(matrices, [name])[name]

    def estimate_difference(self, first: ConfusionMatrices, second: ConfusionMatrices, name: str) -> Estimate:
        metric, estimate = get_metric(name), self.task.estimate_paired_difference(first, second, name)
        return self.compute_design(name, first, second).widen_interval(
            estimate, self.task.z, metric.maximum - metric.minimum
        )

    def compute_design(self, name: str, *models: ConfusionMatrices) -> ClusterDesign:
        """Return the design of one model's metric, or of the difference between two models."""
        metric = get_metric(name)
        cells = self.cells.weight_by_value() if metric.required_input is MetricInput.VALUES else self.cells
        models = tuple(select_input(matrices, metric) for matrices in models)
        clustered, independent = (
            self._compute_variance(units, models, metric)
            for units in (cells, ClusterCells.from_single_cases(models[0]))
        )
        sizes = ClusterSizes.combine([self._measure_clusters(cells, matrices, metric) for matrices in models])
        if len(models) == 2:
            sizes = sizes._replace(informative_count=self._count_discordant_clusters(cells, models, metric))
        return ClusterDesign(safe_divide(clustered, independent), sizes)

    def _list_rates(self, metric: MetricDefinition) -> list[Rate]:
        """Return the rates whose cases `metric` depends on."""
        if not isinstance(self.task, BinaryTask):
            return [get_metric("accuracy").rate]
        return [metric.rate] if isinstance(metric.formula, Rate) else [get_metric(name).rate for name in _CLASS_RATES]

    def _measure_clusters(
        self, cells: ClusterCells, matrices: ConfusionMatrices, metric: MetricDefinition
    ) -> ClusterSizes:
        counts, squares = self._count_units(cells, matrices), self.task.count_cells(matrices)[1]
        sum_by_group, rates = partial(cells.sum_by_group, group_count=matrices.group_count), self._list_rates(metric)
        unit_sizes, parts = [rate.count_cases(counts) for rate in rates], []
        for rate, sizes in zip(rates, unit_sizes, strict=True):
            total, squared_total = sum_by_group(sizes), sum_by_group(sizes**2)
            outcomes = rate.count_successes(counts), rate.count_failures(counts)
            informative_count = np.where(
                total > 0, np.minimum(*(sum_by_group(np.sign(outcome)) for outcome in outcomes)), np.nan
            )
            max_effect = safe_divide(squared_total, rate.count_cases(squares))
            parts.append(ClusterSizes(safe_divide(total**2, squared_total), max_effect, informative_count))
        combined = ClusterSizes.combine(parts)
        if len(rates) == 1:
            return combined
        # Where the classes share their clusters, the errors of their rates can add up.
        first, second = unit_sizes
        overlap = safe_divide(sum_by_group(first * second), np.sqrt(sum_by_group(first**2) * sum_by_group(second**2)))
        return combined._replace(max_effect=combined.max_effect * (1 + np.nan_to_num(overlap)))

    def _count_discordant_clusters(
        self, cells: ClusterCells, models: tuple[ConfusionMatrices, ...], metric: MetricDefinition
    ) -> FloatArray:
        """Count the clusters in which the models differ on a case that `metric` depends on."""
        first, second = (self._count_units(cells, matrices) for matrices in models)
        differences = BinaryCounts(*np.abs(np.subtract(first, second)))
        is_discordant = sum(rate.count_cases(differences) for rate in self._list_rates(metric)) > 0
        return cells.sum_by_group(np.asarray(is_discordant, float), models[0].group_count)

    def _count_units(self, cells: ClusterCells, matrices: ConfusionMatrices) -> BinaryCounts:
        return self.task.count_cells(cells.to_unit_matrices(matrices))[0]

    def _compute_variance(
        self, cells: ClusterCells, models: tuple[ConfusionMatrices, ...], metric: MetricDefinition
    ) -> FloatArray:
        first, *others = (self._compute_deltas(cells, matrices, metric) for matrices in models)
        deltas, group_count = first - sum(others), models[0].group_count
        unit_count, total, squared_total = (
            cells.sum_by_group(values, group_count) for values in (np.ones(len(deltas)), deltas, deltas**2)
        )
        return (squared_total - safe_divide(total**2, unit_count)) * safe_divide(unit_count - 1, unit_count)

    def _compute_deltas(self, cells: ClusterCells, matrices: ConfusionMatrices, metric: MetricDefinition) -> FloatArray:
        """Return the change in its group's value when each unit is deleted; 0 if that makes the value undefined."""
        statistic = None if isinstance(self.task, BinaryTask) else self.task.find_statistic(matrices, metric)
        if statistic:
            return np.nan_to_num(_compute_statistic_deltas(cells, matrices, statistic))
        formula = metric if isinstance(self.task, BinaryTask) else get_metric("accuracy")
        totals = self.task.count_cells(matrices)[0]
        remaining = _subtract_counts(np.array(totals)[:, cells.group], self._count_units(cells, matrices))
        return np.nan_to_num(formula.compute(remaining) - formula.compute(totals)[cells.group])


def _compute_statistic_deltas(
    cells: ClusterCells, matrices: ConfusionMatrices, statistic: ClassStatistic
) -> FloatArray:
    """Deleting a unit changes only the terms of the classes that it has."""
    units, slots, stride = cells.to_unit_matrices(matrices), matrices.slots, matrices.class_count + 1
    counts = matrices.count_by_slot(matrices.weight)
    terms, sums = sum_class_terms(statistic, matrices, counts)
    unit, class_index = units.slots.group, units.slots.class_index
    slot = np.searchsorted(slots.group * stride + slots.class_index, cells.group[unit] * stride + class_index)
    remaining = _subtract_counts(np.array(counts)[:, slot], units.count_by_slot(units.weight))
    changes = np.array(statistic.compute_terms(remaining, class_index)) - terms[:, slot]
    reduced_sums = sums[:, cells.group] + [np.bincount(unit, change, cells.unit_count) for change in changes]
    return statistic.combine_sums(*reduced_sums) - statistic.combine_sums(*sums)[cells.group]


def _subtract_counts(totals: FloatArray, deleted: BinaryCounts) -> BinaryCounts:
    return BinaryCounts(*subtract_weight(totals, np.array(deleted)))
