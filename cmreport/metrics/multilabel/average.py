"""A rate averaged over the labels of a multilabel task, with an interval that treats the case as the unit."""

import numpy as np

from cmreport.metrics.class_statistics import make_average_statistic
from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.intervals import Estimate, compute_wilson_interval, safe_divide
from cmreport.metrics.multilabel.counts import MultilabelMatrices
from cmreport.metrics.rates import Rate
from cmreport.utils.array_types import FloatArray, Mask
from cmreport.utils.messages import Message

_PADDING = 0.5  # cases added to each cell, so that a label without errors has a variance
# Past these limits, coverage in benchmarks/multilabel_intervals.py falls below 92%.
_MIN_LABEL_CASES, _MAX_SMALL_LABEL_SHARE, _MAX_BIAS_IN_STANDARD_ERRORS = 4, 0.25, 2
_FEW_CASES = Message("labels-have-few-cases", "too many labels have too few cases for a reliable interval")


class LabelAverage:
    """Every array has one element for each group, unless it is by slot, which is a (group, label) pair."""

    def __init__(self, matrices: MultilabelMatrices, rate: Rate, average: str, included: Mask) -> None:
        self.matrices, self.rate, self.average = matrices, rate, average
        self.labels = labels = matrices.labels
        self._slot_group, slot_label, _ = labels.slots
        self._counts, self._squares = labels.sum_by_slot(labels.weight), labels.sum_by_slot(labels.square)
        self._cases = np.nan_to_num(safe_divide(self._counts**2, self._squares))  # the effective number
        self._case_weight = np.nan_to_num(safe_divide(self._squares.sum(0), self._counts.sum(0)))
        self._is_included = included[slot_label]
        statistic = make_average_statistic(rate, average, included)
        numerators, self._label_weights = statistic.compute_terms(BinaryCounts(*self._counts), slot_label)
        self._total_weight = self._sum_by_group(self._label_weights)
        if average == "macro" and labels.averages_absent_labels:
            self._total_weight = np.full(labels.group_count, float(included.sum()))
        self.value = np.clip(self._divide_by_total_weight(numerators), 0, 1)

    def _sum_by_group(self, slot_values: FloatArray) -> FloatArray:
        return np.bincount(self._slot_group, slot_values, self.labels.group_count).astype(float)

    def _divide_by_total_weight(self, slot_values: FloatArray) -> FloatArray:
        return safe_divide(self._sum_by_group(slot_values), self._total_weight)

    def _pool_labels(self, slot_counts: FloatArray) -> BinaryCounts:
        return BinaryCounts(*(self._sum_by_group(cell * self._is_included) for cell in slot_counts))

    def _compute_label_rates(self, slot_counts: FloatArray) -> FloatArray:
        return np.nan_to_num(self.rate.compute(BinaryCounts(*slot_counts)))

    def _compute_influence(self, padding: float = 0) -> FloatArray:
        """Return the derivative of the average by each (cell, slot), at the counts plus `padding` cases."""
        if self.average == "micro":
            gradient = self.rate.compute_gradient(self._pool_labels(self._counts))
            return np.nan_to_num(gradient[:, self._slot_group]) * self._is_included
        counts = self._counts + padding * self._case_weight
        influence = np.nan_to_num(self.rate.compute_gradient(BinaryCounts(*counts))) * self._label_weights
        if self.average == "weighted":  # an actual case also raises its label's weight
            influence[:2] += (self._compute_label_rates(counts) - self.value[self._slot_group]) * self._is_included
        return np.nan_to_num(safe_divide(influence, self._total_weight[self._slot_group]))

    def _compute_design_effect(self) -> FloatArray:
        """Return the factor by which the correlation between a case's labels increases the variance."""
        labels = self.labels
        independent, correlated = labels.compute_variances(self._compute_influence()[labels.cell_by_state])
        return self.matrices.adjust_design_effect(safe_divide(correlated, independent), labels.labels_per_case)

    def _compute_bias(self) -> FloatArray:
        """Return the jackknife estimate of the bias that labels with few cases cause."""
        rates, bias = self._compute_label_rates(self._counts), np.zeros(len(self._slot_group))
        for cell in () if self.average == "micro" else range(3):
            remaining = self._counts.copy()
            remaining[cell] *= 1 - 1 / np.maximum(self._cases[cell], 1)
            weights = self._label_weights if self.average == "macro" else remaining[:2].sum(0) * self._is_included
            bias += self._cases[cell] * (self._compute_label_rates(remaining) - rates) * weights
        return self._divide_by_total_weight(bias)

    def _compute_share_below(self, case_count: float) -> FloatArray:
        """Return the share of the average that comes from labels whose rate uses fewer than `case_count` cases."""
        is_large = self.rate.count_cases(BinaryCounts(*self._cases)) > case_count - 1e-9
        share = np.maximum(1 - self._divide_by_total_weight(self._label_weights * is_large), 0)
        return np.zeros_like(share) if self.average == "micro" else share

    def estimate(self, z: float) -> Estimate:
        """Return Wilson's interval at the effective sample size, extended by the bias and by undefined labels."""
        design_effect = self._compute_design_effect()
        if self.average == "micro":
            squares = BinaryCounts(*np.multiply(self._pool_labels(self._squares), design_effect))
            return self.rate.estimate(self._pool_labels(self._counts), squares, z)
        # Padding adds about one case to a label, which would lower its variance.
        correction = 1 + 1 / np.maximum(self.rate.count_cases(BinaryCounts(*self._cases)), 1)
        squares_by_slot = (self._squares + _PADDING * self._case_weight**2) * correction
        variance = design_effect * self._sum_by_group((self._compute_influence(_PADDING) ** 2 * squares_by_slot).sum(0))
        bias, standard_error = self._compute_bias(), np.sqrt(variance)
        trials = safe_divide(np.fmax(self.value * (1 - self.value), standard_error), variance)
        low, high = compute_wilson_interval(self.value, trials, z)
        low, high = low - np.maximum(bias, 0), high - np.minimum(bias, 0) + self._compute_share_below(1)
        is_unreliable = np.abs(bias) > _MAX_BIAS_IN_STANDARD_ERRORS * standard_error
        is_unreliable |= self._compute_share_below(_MIN_LABEL_CASES) > _MAX_SMALL_LABEL_SHARE
        return Estimate(self.value, *np.clip([low, high], 0, 1)).withhold_interval(is_unreliable, _FEW_CASES)

    def estimate_difference(self, other: LabelAverage, z: float) -> Estimate:
        """Return this average minus `other`, which is the second model's view of the same joint counts."""
        labels, variance = self.labels, np.zeros(self.labels.group_count)
        for padding in (0, _PADDING):  # the first is 0 for a label without errors, and the second low for a rare one
            first, second = self._compute_influence(padding), other._compute_influence(padding)
            influence = first[labels.cell_by_state] - second[other.labels.cell_by_state]
            independent, correlated = labels.compute_variances(influence)
            design_effect = self.matrices.adjust_design_effect(safe_divide(correlated, independent), 1)
            variance = np.maximum(variance, independent * design_effect)
        # One more disagreement in each direction keeps the width positive where the models nearly agree.
        max_influence = np.zeros(labels.group_count)
        np.maximum.at(max_influence, self._slot_group, np.ptp(first, axis=0) * self._case_weight)
        difference, half_width = self.value - other.value, z * np.sqrt(variance + 2 * max_influence**2)
        bias = self._compute_bias() - other._compute_bias()
        low = difference - half_width - np.maximum(bias, 0) - other._compute_share_below(1)
        high = difference + half_width - np.minimum(bias, 0) + self._compute_share_below(1)
        is_withheld = np.isnan(self.estimate(z).low + other.estimate(z).low)
        return Estimate(difference, *np.clip([low, high], -1, 1)).withhold_interval(is_withheld, _FEW_CASES)
