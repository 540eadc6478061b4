"""The cells of confusion matrices, split by cluster."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from cmreport.metrics.confusion import BinaryCounts, ConfusionMatrices
from cmreport.metrics.intervals import safe_divide
from cmreport.utils.array_types import Codes, FloatArray, IntArray


@dataclass(frozen=True)
class ClusterCells:
    """A unit is the part of one cluster in one group. An entry is the part of one unit in one cell."""

    unit: IntArray  # of each entry
    cell: Codes  # an index into the arrays of the matrices
    weight: FloatArray
    value: FloatArray | None  # weight × value
    group: Codes  # of each unit
    multiplicity: FloatArray  # the number of equal units that each unit stands for

    @classmethod
    def from_single_cases(cls, matrices: ConfusionMatrices) -> Self:
        """Return the cells of independent cases, each a cluster of its own."""
        indices = np.arange(len(matrices.weight))
        case_weight = np.nan_to_num(safe_divide(matrices.square, matrices.weight))
        multiplicity = np.nan_to_num(safe_divide(matrices.weight, case_weight))
        return cls(indices, indices, case_weight, case_weight, matrices.group, multiplicity)

    @property
    def unit_count(self) -> int:
        return len(self.group)

    def deduplicate(self) -> ClusterCells:
        """Keep one of each set of equal units. Unweighted clusters have few distinct counts, however many they are."""
        hashes = np.bincount(self.unit, hash_entries(self.cell, self.weight, self.value), self.unit_count)
        pattern_of_unit, representatives = index_patterns(hashes.astype(float, copy=False))
        is_representative = np.zeros(self.unit_count, bool)
        is_representative[representatives] = True
        entries = np.flatnonzero(is_representative[self.unit])
        return ClusterCells(
            pattern_of_unit[self.unit[entries]].astype(np.intp),
            self.cell[entries].astype(np.intp),
            self.weight[entries],
            None if self.value is None else self.value[entries],
            self.group[representatives].astype(np.intp),
            np.bincount(pattern_of_unit, self.multiplicity).astype(float),
        )

    def weight_by_value(self) -> ClusterCells:
        if self.value is None:
            raise ValueError("the cells have no value.")
        return replace(self, weight=self.value)

    def to_unit_matrices(self, matrices: ConfusionMatrices) -> ConfusionMatrices:
        """Return a confusion matrix for each unit."""
        actual, predicted = matrices.actual[self.cell], matrices.predicted[self.cell]
        return ConfusionMatrices(
            self.unit, actual, predicted, self.weight, self.weight, self.unit_count, matrices.class_count
        )

    def sum_by_group(self, unit_values: FloatArray, group_count: int) -> FloatArray:
        return np.bincount(self.group, self.multiplicity * unit_values, group_count).astype(float)


def hash_entries(cell: Codes, weight: FloatArray | None = None, value: FloatArray | None = None) -> FloatArray:
    """Return terms whose sum is equal for two sets of entries only if they have the same sums in every cell."""
    factors = np.random.default_rng(0).uniform(1, 2, (2, int(cell.max(initial=0)) + 1))
    terms = factors[0].take(cell) if weight is None else weight * factors[0].take(cell)
    return terms if value is None else terms + value * factors[1].take(cell)


def index_patterns(hashes: FloatArray) -> tuple[Codes, IntArray]:
    """Return the index of each element's distinct value, and the index of one element that has each value."""
    encoded = pa.array(hashes).dictionary_encode()
    patterns, representatives = encoded.indices.to_numpy(), np.empty(len(encoded.dictionary), np.intp)
    representatives[patterns] = np.arange(len(hashes))
    return patterns, representatives


def split_by_class(cells: ClusterCells, matrices: ConfusionMatrices) -> tuple[ClusterCells, ConfusionMatrices]:
    """Return the one-against-the-rest matrices of a single group, with one group for each class, without tn."""
    class_count, units = matrices.class_count, cells.to_unit_matrices(matrices)
    counts, slots = np.array(units.count_by_slot(units.weight)[:3]), units.slots
    kind, slot = np.nonzero(counts * (slots.class_index < class_count))
    cell = kind * class_count + slots.class_index[slot]
    group = np.minimum(slots.class_index, class_count - 1)  # the slot of a missing prediction has no entry
    class_cells = ClusterCells(slot, cell, counts[kind, slot], None, group, cells.multiplicity[slots.group])
    weight, square = (_stack_cells(matrices.count_by_class(sums)) for sums in (matrices.weight, matrices.square))
    actual, predicted = np.repeat([[1, 1, 0], [1, 0, 1]], class_count, axis=1)
    class_matrices = ConfusionMatrices(
        np.tile(np.arange(class_count), 3), actual, predicted, weight, square, class_count, 2
    )
    return class_cells.deduplicate(), class_matrices


def _stack_cells(counts: BinaryCounts) -> FloatArray:
    return np.concatenate([counts.tp, counts.fn, counts.fp])
