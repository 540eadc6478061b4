"""Sparse confusion matrices, one for each group: a whole source, a segment's values or the periods."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cmreport.metrics.intervals import safe_divide
from cmreport.utils.array_types import FloatArray, IntArray, Mask


class BinaryCounts(NamedTuple):
    tp: FloatArray
    fn: FloatArray
    fp: FloatArray
    tn: FloatArray

    @property
    def total(self) -> FloatArray:
        return self.tp + self.fn + self.fp + self.tn


def compute_case_weights(
    counts: BinaryCounts, squares: BinaryCounts, min_empty_weights: FloatArray | float = 0
) -> FloatArray:
    """Return the typical weight of a case in each cell.

    An empty cell may have been sampled sparsely, so it gets the largest weight, and at least `min_empty_weights`.
    """
    weights = safe_divide(np.array(squares), np.array(counts))
    return np.where(np.isnan(weights), np.fmax(np.fmax.reduce(weights), min_empty_weights), weights)


def has_unequal_weights(counts: BinaryCounts, squares: BinaryCounts) -> Mask:
    case_weights = compute_case_weights(counts, squares)
    return case_weights.max(0) > case_weights.min(0) * (1 + 1e-9)


class ClassSlots(NamedTuple):
    """The (group, class) pairs that occur, and for each cell the slots of its actual and its predicted class."""

    group: IntArray
    class_index: IntArray
    actual_slot: IntArray
    predicted_slot: IntArray


def binarize_labels(
    actual: IntArray, predicted: IntArray, positive_index: int, class_count: int
) -> tuple[IntArray, IntArray]:
    """Map the positive class to 1 and the rest to 0. A missing prediction (`class_count`) becomes the wrong class."""
    is_positive = actual == positive_index
    is_predicted_positive = np.where(predicted == class_count, ~is_positive, predicted == positive_index)
    return is_positive.astype(np.intp), is_predicted_positive.astype(np.intp)


def get_cell_index(actual: IntArray, predicted: IntArray) -> IntArray:
    """Return the index in `BinaryCounts` for binarized labels."""
    return 3 - 2 * actual - predicted


@dataclass(frozen=True)
class ConfusionMatrices:
    """One array element for each non-empty cell. A predicted index of `class_count` is a missing prediction."""

    group: IntArray
    actual: IntArray
    predicted: IntArray
    weight: FloatArray
    square: FloatArray  # the sum of squared weights; equal to `weight` without weights
    group_count: int
    class_count: int
    rank: IntArray | None = None  # of the actual class among the predictions, from 0; splits a cell
    value: FloatArray | None = None  # the sum of weight × value
    value_square: FloatArray | None = None  # the sum of (weight × value)²

    @property
    def is_correct(self) -> Mask:
        return self.actual == self.predicted

    def binarize(self, positive_index: int) -> ConfusionMatrices:
        actual, predicted = binarize_labels(self.actual, self.predicted, positive_index, self.class_count)
        return replace(self, actual=actual, predicted=predicted, class_count=2)

    def accept_top_k(self, k: int) -> ConfusionMatrices:
        """Return matrices in which a prediction is correct if the actual class has a rank below `k`."""
        if self.rank is None:
            raise ValueError(f"accept_top_k(k={k}) requires rank; got rank=None.")
        return replace(self, predicted=np.where(self.rank < k, self.actual, self.class_count))

    def weight_by_value(self) -> ConfusionMatrices:
        if self.value is None or self.value_square is None:
            raise ValueError("weight_by_value requires value and value_square; got None.")
        return replace(self, weight=self.value, square=self.value_square)

    def merge_cells(self) -> ConfusionMatrices:
        """Return matrices with one element for each (group, actual, predicted), without `rank` and `value`."""
        shape = self.group_count, self.class_count, self.class_count + 1
        keys, cell = np.unique(
            np.ravel_multi_index((self.group, self.actual, self.predicted), shape), return_inverse=True
        )
        group, actual, predicted = np.unravel_index(keys, shape)
        weight, square = (np.bincount(cell, values).astype(float) for values in (self.weight, self.square))
        return ConfusionMatrices(group, actual, predicted, weight, square, self.group_count, self.class_count)

    def sum_by_group(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.group, values, self.group_count).astype(float)

    def count_binary(self, values: FloatArray) -> BinaryCounts:
        """Sum `values` into the counts of each group of binarized matrices."""
        cell = 4 * self.group + get_cell_index(self.actual, self.predicted)
        return BinaryCounts(*np.bincount(cell, values, 4 * self.group_count).astype(float).reshape(-1, 4).T)

    def count_correct(self, values: FloatArray) -> BinaryCounts:
        """Sum `values` by group, with correct predictions as tp and all others as fn."""
        is_correct, zeros = self.is_correct, np.zeros(self.group_count)
        return BinaryCounts(
            self.sum_by_group(values * is_correct), self.sum_by_group(values * ~is_correct), zeros, zeros
        )

    @cached_property
    def slots(self) -> ClassSlots:
        stride, cell_count = self.class_count + 1, len(self.actual)
        pairs = np.concatenate([self.group * stride + self.actual, self.group * stride + self.predicted])
        keys, slot = np.unique(pairs, return_inverse=True)
        return ClassSlots(keys // stride, keys % stride, slot[:cell_count], slot[cell_count:])

    def count_by_slot(self, values: FloatArray) -> BinaryCounts:
        """Sum `values` into the one-against-the-rest counts of each of `slots`."""
        slots, is_correct = self.slots, self.is_correct
        tp, fn, fp = (
            np.bincount(slot, values * mask, len(slots.group)).astype(float)
            for slot, mask in (
                (slots.actual_slot, is_correct),
                (slots.actual_slot, ~is_correct),
                (slots.predicted_slot, ~is_correct),
            )
        )
        return BinaryCounts(tp, fn, fp, np.maximum(self.sum_by_group(values)[slots.group] - tp - fn - fp, 0))

    def count_by_class(self, values: FloatArray) -> BinaryCounts:
        """Sum `values` into the one-against-the-rest counts of every class. Requires a single group."""
        dense = np.zeros((4, self.class_count + 1))
        dense[3] = values.sum()
        dense[:, self.slots.class_index] = self.count_by_slot(values)
        return BinaryCounts(*dense[:, :-1])
