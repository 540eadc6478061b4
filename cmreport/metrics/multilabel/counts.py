"""The counts of a multilabel task, with the second moments that its intervals need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices, get_cell_index
from cmreport.metrics.intervals import safe_divide
from cmreport.utils.array_types import FloatArray, IntArray

# A label's state in one case is a sum of these bits. State 0, a true negative, is never stored.
ACTUAL_BIT, PREDICTED_BIT, OTHER_BIT = 1, 2, 4
_SAMPLING_MARGIN = 6  # chosen by the coverage simulation in benchmarks/multilabel_intervals.py


@dataclass(frozen=True)
class LabelCounts:
    """One array element for each (group, label, state) that occurs.

    `cooccurrence[s - 1]` is the sum, over the element's cases, of the squared weight times the number of the case's
    averaged labels that are in state s. It has 3 rows for one model, and 7 for two models on the same cases.
    """

    group: IntArray
    label: IntArray
    state: IntArray
    weight: FloatArray
    square: FloatArray
    cooccurrence: FloatArray
    group_count: int
    averages_absent_labels: bool  # a label that is neither actual nor predicted counts as 0 in a macro average
    predicted_bit: int = PREDICTED_BIT  # OTHER_BIT for the second model

    @cached_property
    def slots(self) -> tuple[IntArray, IntArray, IntArray]:
        """The group and the label of each pair that occurs, and each element's index among those pairs."""
        stride = self.label.max(initial=0) + 1
        pairs, slot = np.unique(self.group * stride + self.label, return_inverse=True)
        return pairs // stride, pairs % stride, slot

    @cached_property
    def cell_by_state(self) -> IntArray:
        """The index in (tp, fn, fp, tn) of each state, from state 1."""
        states = np.arange(1, len(self.cooccurrence) + 1)
        return get_cell_index(states & ACTUAL_BIT, np.sign(states & self.predicted_bit))

    @property
    def labels_per_case(self) -> FloatArray:
        """The mean number of labels in the case of a label: the design effect if they were perfectly correlated."""
        return safe_divide(self.sum_by_group(self.cooccurrence.sum(0)), self.sum_by_group(self.square))

    def sum_by_slot(self, values: FloatArray) -> FloatArray:
        """Sum `values` by (cell, slot). The tn row has only the cases in which the other model predicts the label."""
        slot_groups, _, slot = self.slots
        index = self.cell_by_state[self.state - 1] * len(slot_groups) + slot
        return np.bincount(index, values, 4 * len(slot_groups)).astype(float).reshape(4, -1)

    def sum_by_group(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.group, values, self.group_count).astype(float)

    def compute_variances(self, influence: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each group's variance if labels were independent, and with the case as the sampling unit.

        `influence` is by (state - 1, slot). The second variance takes a case's other labels to have the influence
        that this label has in their state. That is exact for a micro average, unbiased for independent labels, and
        errs on the large side for correlated labels of unequal size.
        """
        by_element = influence[:, self.slots[2]]
        own = np.take_along_axis(by_element, self.state[None] - 1, 0)[0]
        return self.sum_by_group(own**2 * self.square), self.sum_by_group(own * (by_element * self.cooccurrence).sum(0))


@dataclass(frozen=True, kw_only=True)
class MultilabelMatrices(ConfusionMatrices):
    """The cases by their number of wrong labels, which is `predicted`. `actual` is 0, so 0 is an exact match."""

    labels: LabelCounts

    def count_by_label(self) -> tuple[BinaryCounts, BinaryCounts]:
        """Return each label's sums of weights and of squared weights. Requires a single group."""

        def count_cells(label_values: FloatArray, case_values: FloatArray) -> BinaryCounts:
            dense = np.zeros((3, self.class_count))
            dense[:, self.labels.slots[1]] = self.labels.sum_by_slot(label_values)[:3]
            return BinaryCounts(*np.vstack([dense, np.maximum(case_values.sum() - dense.sum(0), 0)]))

        return count_cells(self.labels.weight, self.weight), count_cells(self.labels.square, self.square)

    def adjust_design_effect(self, observed: FloatArray, maximum: FloatArray | float) -> FloatArray:
        """Raise an observed design effect for its own sampling error, and toward `maximum` where errors are few."""
        case_counts, error_counts = self.weight**2 / self.square, self.predicted.astype(float)
        wrong_case_count = self.sum_by_group(case_counts * (error_counts > 0))
        second, fourth = (self.sum_by_group(case_counts * error_counts**power) for power in (2, 4))
        degrees_of_freedom = np.fmax(safe_divide(second**2, fourth), 1)  # low where a few cases have most errors
        observed = np.fmax(observed, 1)
        shortfall = np.fmax(maximum - observed, 0) / (1 + wrong_case_count)
        return observed + shortfall + _SAMPLING_MARGIN * (observed - 1) / degrees_of_freedom
