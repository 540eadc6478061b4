"""Intervals for the difference between two models on the same cases.

`first` and `second` are always two views of the same joint cells, which differ only in the prediction.
"""

import numpy as np

from cmreport.metrics.class_statistics import ClassStatistic
from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices, get_cell_index
from cmreport.metrics.intervals import Estimate, estimate_correlated_difference, make_wald_estimate, safe_divide
from cmreport.metrics.jackknife import SPARSE_CLASSES, Jackknife
from cmreport.metrics.rates import Rate, RateRatio
from cmreport.utils.array_types import FloatArray


def estimate_rate_difference(first: ConfusionMatrices, second: ConfusionMatrices, rate: Rate, z: float) -> Estimate:
    """Apply the delta method to binarized matrices."""
    first_value, second_value = (rate.compute(model.count_binary(model.weight)) for model in (first, second))
    padded_values, influences = _compute_influences(first, second, rate)
    variance = np.sum((influences[0] - influences[1]) ** 2, axis=0)
    return make_wald_estimate(first_value - second_value, padded_values[0] - padded_values[1], variance, z, limit=1)


def estimate_ratio_difference(
    first: ConfusionMatrices, second: ConfusionMatrices, ratio: RateRatio, z: float
) -> Estimate:
    """Combine the two skewed intervals, with the correlation that the delta method gives."""
    first_estimate, second_estimate = (
        ratio.estimate(model.count_binary(model.weight), model.count_binary(model.square), z)
        for model in (first, second)
    )
    _, influences = _compute_influences(first, second, ratio)
    correlation = safe_divide(influences.prod(0).sum(0), np.linalg.norm(influences, axis=1).prod(0))
    return estimate_correlated_difference(first_estimate, second_estimate, np.nan_to_num(correlation))


def estimate_statistic_difference(
    first: ConfusionMatrices, second: ConfusionMatrices, statistic: ClassStatistic, z: float
) -> Estimate:
    """Apply the jackknife to the joint cells. In a sparse class, the models may differ as often as they disagree."""
    jackknife, second_jackknife = Jackknife(first), Jackknife(second)
    first_value, first_deltas = jackknife.compute_values_and_deltas(statistic)
    second_value, second_deltas = second_jackknife.compute_values_and_deltas(statistic)
    difference, deltas = first_value - second_value, first_deltas - second_deltas
    first_small, second_small = (model.measure_small_classes(statistic) for model in (jackknife, second_jackknife))
    disagreement_count = first.sum_by_group(jackknife.cell_size * (first.predicted != second.predicted))
    disagreement_rate = safe_divide(disagreement_count, jackknife.sample_size)
    # Allow for unobserved disagreements: an ordinary case in each direction, and the most influential case.
    max_delta = np.zeros(first.group_count)
    np.fmax.at(max_delta, first.group, np.maximum(np.abs(first_deltas), np.abs(second_deltas)))
    variance = jackknife.compute_variance(deltas) + safe_divide(2, jackknife.sample_size**2) + max_delta**2
    variance += disagreement_rate * (first_small.unobserved_variance + second_small.unobserved_variance)
    margin = z * np.sqrt(variance) + disagreement_rate * np.maximum(first_small.sparse_share, second_small.sparse_share)
    bias, limit = jackknife.compute_bias(deltas), 1 - statistic.minimum
    low, high = difference - margin - np.maximum(bias, 0), difference + margin - np.minimum(bias, 0)
    estimate = Estimate(difference, np.maximum(low, -limit), np.minimum(high, limit))
    return estimate.withhold_interval(first_small.is_too_sparse | second_small.is_too_sparse, SPARSE_CLASSES)


def _compute_influences(
    first: ConfusionMatrices, second: ConfusionMatrices, formula: Rate | RateRatio
) -> tuple[FloatArray, FloatArray]:
    """Return the values by (model, group) and the influences by (model, joint cell, group).

    One case is added to each of the four joint cells in which the models disagree.
    """
    shape = 2, 2, 2, first.group_count
    index = np.ravel_multi_index((first.actual, first.predicted, second.predicted, first.group), shape)
    weight, square = (
        np.bincount(index, sums, 8 * first.group_count).reshape(8, -1) for sums in (first.weight, first.square)
    )
    actual, *predictions = np.unravel_index(np.arange(8), (2, 2, 2))
    case_weight = safe_divide(square.sum(0), weight.sum(0))
    padding = np.outer(predictions[0] != predictions[1], case_weight)
    weight, square = weight + padding, square + padding**2
    values, influences = [], []
    for predicted in predictions:
        cell = get_cell_index(actual, predicted)
        counts = BinaryCounts(*(weight[cell == index].sum(0) for index in range(4)))
        values.append(formula.compute(counts))
        influences.append(formula.compute_gradient(counts)[cell] * np.sqrt(square))
    return np.array(values), np.array(influences)
