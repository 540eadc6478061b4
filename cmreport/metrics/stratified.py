"""Tests the accuracy of groups within each actual class, so that a harder mix of classes alone is no evidence."""

from math import erfc, sqrt

import numpy as np

from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.intervals import safe_divide
from cmreport.metrics.significance import adjust_holm
from cmreport.utils.array_types import FloatArray


def apply_stratified_test(adjusted_p_values: FloatArray, matrices: ConfusionMatrices) -> FloatArray:
    """Raise each group's p-value for accuracy to that of the stratified test, so that a flag needs both.

    Both are adjusted by Holm's method. NaN is no test, and stays NaN.
    """
    stratified = np.where(np.isnan(adjusted_p_values), np.nan, compute_stratified_p_values(matrices))
    return np.maximum(adjusted_p_values, adjust_holm(stratified))


def compute_stratified_p_values(matrices: ConfusionMatrices) -> FloatArray:
    """Return each group's one-sided Cochran-Mantel-Haenszel p-value for fewer correct predictions than the rest."""
    keys, stratum = np.unique(matrices.group * matrices.class_count + matrices.actual, return_inverse=True)
    group, label = np.divmod(keys, matrices.class_count)
    sums = [
        np.bincount(stratum, values)
        for values in (matrices.weight, matrices.square, matrices.weight * matrices.is_correct)
    ]
    weight, square, correct = sums
    class_weight, class_square, class_correct = (np.bincount(label, values)[label] for values in sums)
    recall, share, class_size = class_correct / class_weight, weight / class_weight, class_weight**2 / class_square
    # Without weights this is the hypergeometric variance.
    variance = recall * (1 - recall) * (square * (1 - share) ** 2 + (class_square - square) * share**2)
    variance *= np.nan_to_num(safe_divide(class_size, class_size - 1))
    excess, variance = (
        np.bincount(group, part, matrices.group_count) for part in (correct - weight * recall, variance)
    )
    z_scores = np.nan_to_num(safe_divide(excess, np.sqrt(np.maximum(variance, 0))), nan=np.inf)
    return np.array([erfc(-z / sqrt(2)) / 2 for z in z_scores.tolist()])
