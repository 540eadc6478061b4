"""Tables of measures: columns such as scores and cluster ids, which have too many values to be keys."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.count_table import CountTable
from cmreport.utils.array_types import Codes, FloatArray, IntArray, Mask, MeasureArray

_MASKED_GROUP_LIMIT = 8  # up to this many groups, a mask for each is faster than sorting by group


@dataclass(frozen=True, slots=True)
class Entries:
    """A chunk of a measure table. Without `sums`, each entry is one row of weight 1."""

    cell_indices: Codes
    measures: tuple[MeasureArray, ...]
    sums: FloatArray | None  # weight, squared weight and, with `value`, weight times value

    def __len__(self) -> int:
        return len(self.cell_indices)

    def take(self, indices: Codes | slice) -> Entries:
        sums = None if self.sums is None else self.sums[:, indices]
        return Entries(self.cell_indices[indices], tuple(measure[indices] for measure in self.measures), sums)

    def index_by_group(self, cell_groups: IntArray, group_count: int) -> list[IntArray]:
        """Return the indices of each group's entries, without those of weight 0 or of a cell whose group is -1."""
        groups = _make_group_lookup(cell_groups, group_count)[self.cell_indices]
        if self.sums is not None:
            groups[self.sums[1] == 0] = group_count
        return index_groups(groups, group_count)

    @classmethod
    def concat(cls, chunks: Sequence[Entries]) -> Entries:
        if len(chunks) == 1:
            return chunks[0]
        measures = tuple(map(np.concatenate, zip(*(chunk.measures for chunk in chunks), strict=True)))
        sums = None
        if sum_count := max(0 if chunk.sums is None else len(chunk.sums) for chunk in chunks):
            sums = np.hstack([np.ones((sum_count, len(part))) if part.sums is None else part.sums for part in chunks])
        return cls(np.concatenate([chunk.cell_indices for chunk in chunks]), measures, sums)


@dataclass(frozen=True)
class MeasureTable:
    """Entries that each belong to a cell of raw keys. What a cell means is known only after the scan."""

    cells: CountTable
    entries: list[Entries]

    def partition(
        self, cell_groups: IntArray, group_count: int, measure_index: int = 0
    ) -> list[tuple[MeasureArray, FloatArray | None]]:
        """Return each group's ascending values of one measure, with their sums.

        `cell_groups` has the group of each cell, or -1 to leave the cell out. Entries of weight 0 are left out.
        """
        if group_count <= _MASKED_GROUP_LIMIT and all(chunk.sums is None for chunk in self.entries):
            lookup = _make_group_lookup(cell_groups, group_count)
            groups = [lookup.take(chunk.cell_indices) for chunk in self.entries]
            values = [chunk.measures[measure_index] for chunk in self.entries]
            return [
                (_select_sorted(values, [chunk == group for chunk in groups]), None) for group in range(group_count)
            ]
        entries = Entries.concat(self.entries)
        measure, sums = entries.measures[measure_index], entries.sums
        orders = [rows[measure[rows].argsort()] for rows in entries.index_by_group(cell_groups, group_count)]
        return [(measure[order], None if sums is None else sums[:, order]) for order in orders]


def _make_group_lookup(cell_groups: IntArray, group_count: int) -> Codes:
    """Return `cell_groups` in the narrowest type, with `group_count` in place of -1."""
    return np.where(cell_groups < 0, group_count, cell_groups).astype(np.min_scalar_type(group_count))


def index_groups(groups: Codes, group_count: int) -> list[IntArray]:
    """Return the indices of the elements of `groups` that equal each group."""
    if group_count <= _MASKED_GROUP_LIMIT:
        return [np.flatnonzero(groups == group) for group in range(group_count)]
    ends = np.bincount(groups, minlength=group_count)[:group_count].cumsum()
    return np.split(groups.argsort(kind="stable"), ends)[:group_count]


def _select_sorted(chunks: list[MeasureArray], masks: list[Mask]) -> MeasureArray:
    """Fill the result chunk by chunk, so that the selected values are never held twice."""
    ends = np.cumsum([np.count_nonzero(mask) for mask in masks]).tolist()
    selected = np.empty(ends[-1], np.result_type(*{chunk.dtype for chunk in chunks}))
    for chunk, mask, start, end in zip(chunks, masks, [0, *ends], ends, strict=False):
        selected[start:end] = chunk[mask]
    selected.sort()
    return selected
