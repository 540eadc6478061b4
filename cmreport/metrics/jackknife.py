"""Jackknife intervals for a `ClassStatistic`.

Deleting one case changes the terms of at most two classes, so the cost is linear in the non-empty cells.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cmreport.metrics.class_statistics import ClassStatistic
from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.metrics.intervals import Estimate, compute_wilson_interval, replace_nan, safe_divide
from cmreport.utils.array_types import FloatArray, IntArray, Mask
from cmreport.utils.messages import Message

# Past both limits, most classes may be missing from the sample; see benchmarks/intervals.py.
_MAX_SPARSE_SHARE, _MIN_SPARSE_CLASS_COUNT = 0.3, 5
SPARSE_CLASSES = Message("sparse-classes", "too many classes have a single case or none")


class SmallClasses(NamedTuple):
    """The errors of an average over classes that deleting cases does not reveal, for each group."""

    sparse_share: FloatArray  # of the classes with at most one case; also estimates the share that was not sampled
    undefined_share: FloatArray  # of the classes that count as 0 because their rate is undefined
    unobserved_variance: FloatArray  # of the classes whose rate is exactly 0 or 1
    is_too_sparse: Mask


class Jackknife:
    def __init__(self, matrices: ConfusionMatrices) -> None:
        self.matrices = matrices
        self.slot_counts = matrices.count_by_slot(matrices.weight)
        self._case_weight = matrices.square / matrices.weight
        self.cell_size = matrices.weight / self._case_weight  # the effective number of cases
        self.sample_size = matrices.sum_by_group(self.cell_size)
        # Among billions of cases, deleting one changes the value by less than the rounding error.
        self._deleted_count = np.maximum(1, self.cell_size * 1e-8)
        self._correction = safe_divide(self.sample_size - 1, self.sample_size)

    @cached_property
    def _remaining_counts(self) -> tuple[IntArray, BinaryCounts]:
        """The slots of each cell's actual and predicted class, and their counts after deleting one of its cases."""
        matrices, deleted_weight = self.matrices, self._case_weight * self._deleted_count
        slots = np.array([matrices.slots.actual_slot, matrices.slots.predicted_slot])
        correct, wrong = deleted_weight * matrices.is_correct, deleted_weight * ~matrices.is_correct
        zeros = np.zeros_like(wrong)
        deleted = np.array([[correct, zeros], [wrong, zeros], [zeros, wrong], [zeros, zeros]])
        return slots, BinaryCounts(*subtract_weight(np.array(self.slot_counts)[:, slots], deleted))

    def compute_values_and_deltas(self, statistic: ClassStatistic) -> tuple[FloatArray, FloatArray]:
        """Return each group's value, and for each cell the change in that value when one case is deleted."""
        matrices, slots = self.matrices, self.matrices.slots
        terms, sums = sum_class_terms(statistic, matrices, self.slot_counts)
        cell_slots, remaining = self._remaining_counts
        changes = np.array(statistic.compute_terms(remaining, slots.class_index[cell_slots])) - terms[:, cell_slots]
        reduced_sums = sums[:, matrices.group] + changes.sum(1)
        value = statistic.combine_sums(*sums).clip(statistic.minimum, 1)
        reduced_value = replace_nan(statistic.combine_sums(*reduced_sums))
        return value, (reduced_value - value[matrices.group]) / self._deleted_count

    def compute_variance(self, deltas: FloatArray) -> FloatArray:
        mean = safe_divide(self.matrices.sum_by_group(self.cell_size * deltas), self.sample_size)
        return self._sum_over_cases((deltas - mean[self.matrices.group]) ** 2)

    def compute_bias(self, deltas: FloatArray) -> FloatArray:
        return self._sum_over_cases(deltas)

    def estimate(self, statistic: ClassStatistic, z: float, added_variance: FloatArray | float = 0) -> Estimate:
        """Return Wilson's interval at the sample size that gives the jackknife variance.

        It is extended by the jackknife bias, and by any value that the sparse classes could have.
        """
        value, deltas = self.compute_values_and_deltas(statistic)
        span = 1 - statistic.minimum
        variance, bias = self.compute_variance(deltas / span), self.compute_bias(deltas / span)
        small = self.measure_small_classes(statistic)
        proportion = (value - statistic.minimum) / span
        has_variance = (variance * self.sample_size**2 > 1e-12) & (proportion > 1e-12) & (proportion < 1 - 1e-12)
        trials = safe_divide(
            proportion * (1 - proportion), variance + small.unobserved_variance + added_variance / span**2
        )
        low, high = compute_wilson_interval(proportion, np.where(has_variance, trials, self._min_support), z)
        low -= np.maximum(bias, 0) + small.sparse_share * proportion
        high += np.maximum(-bias, 0) + small.sparse_share * (1 - proportion) + small.undefined_share * proportion
        low, high = (end.clip(0, 1) * span + statistic.minimum for end in (low, high))
        return Estimate(value, low, high).withhold_interval(small.is_too_sparse, SPARSE_CLASSES)

    def measure_small_classes(self, statistic: ClassStatistic) -> SmallClasses:
        slots, group_count = self.matrices.slots, self.matrices.group_count
        if (rate := statistic.class_rate) is None:
            zeros = np.zeros(group_count)
            return SmallClasses(zeros, zeros, zeros, zeros > 0)

        def sum_by_group(values: FloatArray | Mask) -> FloatArray:
            return np.bincount(slots.group, values, group_count).astype(float)

        _, class_weight = statistic.compute_terms(self.slot_counts, slots.class_index)
        share = replace_nan(safe_divide(class_weight, sum_by_group(class_weight)[slots.group]))
        successes, failures = rate.count_successes(self._slot_sizes), rate.count_failures(self._slot_sizes)
        trials = successes + failures
        is_sparse = (trials <= 1 + 1e-9) & (share > 0)
        sparse_share = sum_by_group(share * is_sparse)
        is_too_sparse = (sparse_share > _MAX_SPARSE_SHARE) & (sum_by_group(is_sparse) >= _MIN_SPARSE_CLASS_COUNT)
        return SmallClasses(
            sparse_share,
            undefined_share=sum_by_group(share * (trials == 0)),
            unobserved_variance=sum_by_group((successes * failures == 0) * (share / (trials + 1)) ** 2 / 2),
            is_too_sparse=is_too_sparse & statistic.is_macro_average,
        )

    @cached_property
    def _slot_sizes(self) -> BinaryCounts:
        return self.matrices.count_by_slot(self.cell_size)

    def _sum_over_cases(self, values: FloatArray) -> FloatArray:
        return self._correction * self.matrices.sum_by_group(self.cell_size * values)

    @cached_property
    def _min_support(self) -> FloatArray:
        """The size of each group's smallest actual class."""
        slots = self.matrices.slots
        support = np.bincount(slots.actual_slot, self.cell_size, len(slots.group))
        min_support = np.full(self.matrices.group_count, np.inf)
        np.minimum.at(min_support, slots.group[support > 0], support[support > 0])
        return min_support


def sum_class_terms(
    statistic: ClassStatistic, matrices: ConfusionMatrices, slot_counts: BinaryCounts
) -> tuple[FloatArray, FloatArray]:
    """Return the terms of `statistic` by (term, slot), and their sums by (term, group)."""
    slots = matrices.slots
    terms = np.array(statistic.compute_terms(slot_counts, slots.class_index))
    return terms, np.array([np.bincount(slots.group, term, matrices.group_count) for term in terms], float)


def subtract_weight(total: FloatArray, deleted: FloatArray) -> FloatArray:
    """Return total - deleted; exactly 0 where they differ only by rounding error."""
    remainder = total - deleted
    return np.where(remainder > total * 1e-12, remainder, 0)
