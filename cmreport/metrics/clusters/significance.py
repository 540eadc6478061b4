"""Tests that allow for clusters: a group against the rest, and two models on the same cases."""

from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from cmreport.metrics.classification import ClassificationTask
from cmreport.metrics.clusters.cells import ClusterCells
from cmreport.metrics.clusters.design import ClusterDesign, ClusterSizes, convert_t_to_z
from cmreport.metrics.clusters.jackknife import ClusterJackknife
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.definition import MetricDefinition
from cmreport.metrics.intervals import safe_divide
from cmreport.metrics.registry import get_metric
from cmreport.metrics.significance import adjust_holm, compute_fisher_p_value
from cmreport.metrics.stratified import apply_stratified_test
from cmreport.utils.array_types import FloatArray, IntArray


def compute_flag_p_values(
    jackknife: ClusterJackknife,
    matrices: ConfusionMatrices,
    cells: ClusterCells,
    cluster: IntArray,
    group_index: int | None,
) -> dict[str, FloatArray]:
    """Return each group's adjusted p-values for being worse than the rest. With `group_index`, only that is tested."""
    task = jackknife.task
    designs = {name: jackknife.compute_design(name, matrices) for name in task.flag_metrics}
    p_values = np.array(
        [
            _RestComparison(task, get_metric(name), cells, cluster, matrices).compute_p_values(designs[name])
            for name in designs
        ]
    )
    if group_index is not None:
        p_values[:, np.arange(matrices.group_count) != group_index] = np.nan
    adjusted = adjust_holm(p_values)
    if design := designs.get("accuracy"):  # as without clusters, the deficit must also show within the classes
        effective = replace(matrices, square=matrices.square * design.effect[matrices.group])
        adjusted = apply_stratified_test(adjusted, effective)
    return dict(zip(designs, adjusted, strict=True))


class _RestComparison:
    """Tests each group against all other groups on one rate. `cluster` has the cluster of each unit of `cells`."""

    def __init__(
        self,
        task: ClassificationTask,
        metric: MetricDefinition,
        cells: ClusterCells,
        cluster: IntArray,
        matrices: ConfusionMatrices,
    ) -> None:
        single_cells = ClusterCells.from_single_cases(matrices)
        counts, rate = task.count_cells(single_cells.to_unit_matrices(matrices))[0], metric.rate
        successes = rate.count_failures(counts) if metric.lower_is_better else rate.count_successes(counts)
        is_success, is_trial = successes > 0, rate.count_cases(counts) > 0
        self._group_count, self._cells, self._cluster = matrices.group_count, cells, cluster
        self._unit_sums = [
            np.bincount(cells.unit, cells.weight * mask.take(cells.cell), cells.unit_count)
            for mask in (is_success, is_trial)
        ]
        self._group_sums = np.array(
            [
                matrices.sum_by_group(values)
                for values in (matrices.weight * is_success, matrices.weight * is_trial, matrices.square * is_trial)
            ]
        )
        self._rest_sums = np.maximum(self._group_sums.sum(axis=1, keepdims=True) - self._group_sums, 0)

    def compute_p_values(self, design: ClusterDesign) -> FloatArray:
        """Apply Fisher's test to the effective counts. `design` is that of the groups; NaN is no test."""
        rest_design = self._compute_rest_design()
        (successes, size), (rest_successes, rest_size) = (
            safe_divide(sums[:2] * sums[1], sums[2] * side.effect)
            for sums, side in ((self._group_sums, design), (self._rest_sums, rest_design))
        )
        degrees_of_freedom = (1 / size + 1 / rest_size) ** 2 / (  # Welch and Satterthwaite
            1 / (size**2 * design.degrees_of_freedom) + 1 / (rest_size**2 * rest_design.degrees_of_freedom)
        )
        tables = np.array([successes, size - successes, rest_successes, rest_size - rest_successes]).T
        p_values = np.full(self._group_count, np.nan)
        for index in np.flatnonzero(design.has_interval & rest_design.has_interval):
            t = NormalDist().inv_cdf(np.clip(compute_fisher_p_value(*tables[index].tolist()), 1e-300, 1 - 1e-16))
            p_values[index] = NormalDist().cdf(convert_t_to_z(t, degrees_of_freedom[index]).item())
        return p_values

    def _compute_rest_design(self) -> ClusterDesign:
        """Sum over all clusters, then correct for the clusters that have a part in each group."""
        cells, cluster = self._cells, self._cluster
        clusters = np.array([np.bincount(cluster, sums) for sums in self._unit_sums])
        multiplicity = np.zeros(clusters.shape[1])
        multiplicity[cluster] = cells.multiplicity
        whole_clusters = clusters[:, cluster]
        remainders = whole_clusters - self._unit_sums

        def sum_over_rest(term: Callable[[FloatArray, FloatArray], FloatArray]) -> FloatArray:
            """`term` is a function of a cluster's successes and trials."""
            correction = cells.sum_by_group(term(*remainders) - term(*whole_clusters), self._group_count)
            return np.maximum(multiplicity @ term(*clusters) + correction, 0)

        rate, (_, total, squared_weight) = safe_divide(*self._rest_sums[:2]), self._rest_sums
        squared_sizes = sum_over_rest(lambda _, trials: trials**2)
        squared_residuals = (
            sum_over_rest(lambda successes, _: successes**2)
            - 2 * rate * sum_over_rest(np.multiply)
            + rate**2 * squared_sizes
        )
        informative_count = np.minimum(sum_over_rest(_indicate_success), sum_over_rest(_indicate_failure))
        effective_count = safe_divide(total**2, squared_sizes)
        correction = safe_divide(effective_count, effective_count - 1) ** 2  # approximates the jackknife
        return ClusterDesign(
            safe_divide(squared_residuals * correction, rate * (1 - rate) * squared_weight),
            ClusterSizes(effective_count, safe_divide(squared_sizes, squared_weight), informative_count),
        )


def _indicate_success(successes: FloatArray, trials: FloatArray) -> FloatArray:
    return np.sign(successes)


def _indicate_failure(successes: FloatArray, trials: FloatArray) -> FloatArray:
    failures = trials * (1 - 1e-9) - successes  # the tolerance absorbs rounding in sums of weights
    return (failures > 0).astype(float)


def compute_clustered_mcnemar_p_value(
    cells: ClusterCells, first: ConfusionMatrices, second: ConfusionMatrices
) -> float:
    """Return the two-sided p-value for the sum of the clusters' net gains, whose signs are random if none is better."""
    gain = first.is_correct.astype(float) - second.is_correct
    unit_gains = np.bincount(cells.unit, cells.weight * gain[cells.cell], cells.unit_count)
    total, squared_total = cells.multiplicity @ unit_gains, cells.multiplicity @ unit_gains**2
    if not squared_total:
        return 1.0
    continuity_correction = np.abs(unit_gains[unit_gains != 0]).min()
    return min(1.0, 2 * NormalDist().cdf(float(-(abs(total) - continuity_correction) / np.sqrt(squared_total))))
