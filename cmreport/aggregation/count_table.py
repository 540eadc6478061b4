"""Count tables: sums by combination of keys. They merge, so batches can be counted independently."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, IntFlag
from math import prod
from typing import Any, Literal

import numpy as np

from cmreport.utils.array_types import Codes, FloatArray
from cmreport.utils.categorical import CategoricalArray


class Key(Enum):
    """The role of a dimension in a count table."""

    ACTUAL = "actual"  # raw text; None where the truth does not list the row's id
    PREDICTED = "predicted"  # raw text, or a bool that says whether the prediction is positive
    MISSING = "missing"  # MissingField flags
    DAY = "day"  # a date, text that is parsed after the scan, or None
    RANK = "rank"  # the actual class's rank among the predictions, from 0, capped at the largest top_k
    TOP_SCORE = "top_score"  # the class whose score is the highest
    LABEL = "label"  # one label of a multilabel task
    LABEL_STATE = "label_state"  # whether that label is actual and whether it is predicted


@dataclass(frozen=True)
class SegmentKey:
    column_index: int


@dataclass(frozen=True)
class OtherKey:
    """A key of the second source of a pair."""

    key: TableKey


type TableKey = Key | SegmentKey | OtherKey
type BreakdownId = str | Literal[Key.DAY] | None  # a segment's title, the periods, or the whole source


class Sum(IntEnum):
    """The first axis of `CountTable.sums`. Only a source with `value` has the last two."""

    ROWS = 0
    CASES = 1
    WEIGHT = 2
    SQUARED_WEIGHT = 3
    VALUE = 4  # weight times value
    SQUARED_VALUE = 5


class MissingField(IntFlag):
    """The fields that a row lacks, other than its labels."""

    SCORE = 1
    DATE = 2
    WEIGHT = 4
    FREQUENCY = 8
    ROW = 16  # only the truth lists this case
    VALUE = 32


@dataclass(frozen=True)
class CountTable[K: Hashable = TableKey]:
    """Entries with keys and sums. Without `sums`, each entry is one row of weight 1.

    After `aggregate`, no two entries have the same keys, and they are called cells.
    """

    keys: dict[K, CategoricalArray]
    sums: FloatArray | None = None

    def __len__(self) -> int:
        return len(next(iter(self.keys.values())).codes)

    @property
    def segment_keys(self) -> list[K]:
        return [key for key in self.keys if isinstance(key, SegmentKey)]

    def get_sums(self, sum_index: int) -> FloatArray:
        return np.ones(len(self)) if self.sums is None else self.sums[sum_index]

    def with_keys(self, keys: Mapping[K, CategoricalArray]) -> CountTable[K]:
        return CountTable({**self.keys, **keys}, self.sums)

    def select_keys(self, keys: Iterable[K]) -> CountTable[K]:
        return CountTable({key: self.keys[key] for key in keys}, self.sums)

    def select_other(self: CountTable) -> CountTable:
        """Return a pair's table with the second source's keys in place of the first's."""
        return self.with_keys({key.key: array for key, array in self.keys.items() if isinstance(key, OtherKey)})

    def take(self, indices: Codes) -> CountTable[K]:
        keys = {key: array.take(indices) for key, array in self.keys.items()}
        return CountTable(keys, None if self.sums is None else self.sums[:, indices])

    def sum_by(self, key: K, sum_index: int = Sum.ROWS) -> dict[Any, float]:
        array = CategoricalArray.concat([self.keys[key]])
        totals = np.bincount(array.codes, self.get_sums(sum_index), len(array.values))
        return dict(zip(array.values, totals.tolist(), strict=True))

    def list_key_tuples(self) -> list[tuple[Any, ...]]:
        return list(zip(*(array.to_list() for array in self.keys.values()), strict=True))

    def aggregate(self) -> CountTable[K]:
        return self._aggregate_with_index_getter()[0]

    def index_cells(self) -> tuple[CountTable[K], Codes]:
        """Return the aggregated table, and the index of each entry's cell in it."""
        cells, get_cell_indices = self._aggregate_with_index_getter()
        return cells, get_cell_indices()

    def _aggregate_with_index_getter(self) -> tuple[CountTable[K], Callable[[], Codes]]:
        """Return the cells, and a function for the entries' cell indices, which most callers do not need."""
        shape = [len(array.values) for array in self.keys.values()]
        is_dense = prod(shape) <= 4 * len(self) + 1000
        indices, cell_count = _combine_codes(self.keys.values(), len(self), is_dense)
        sums = sum_by_cell(indices, cell_count, self.sums)
        nonempty = np.flatnonzero(sums[Sum.ROWS])
        if is_dense:
            codes_by_key: Sequence[Codes] = np.unravel_index(nonempty, [max(1, length) for length in shape])
        else:
            representatives = np.empty(cell_count, np.intp)
            representatives[indices] = np.arange(len(indices))
            codes_by_key = [array.codes[representatives[nonempty]] for array in self.keys.values()]
        keys = {
            key: CategoricalArray(codes, array.values).remove_unused()
            for (key, array), codes in zip(self.keys.items(), codes_by_key, strict=True)
        }

        def get_cell_indices() -> Codes:
            if len(nonempty) == cell_count:
                return indices
            return ((sums[Sum.ROWS] > 0).cumsum() - 1).astype(indices.dtype).take(indices)

        return CountTable(keys, sums[:, nonempty]), get_cell_indices

    @classmethod
    def concat(cls, tables: Sequence[CountTable[K]]) -> CountTable[K]:
        keys = {key: CategoricalArray.concat([table.keys[key] for table in tables]) for key in tables[0].keys}
        if all(table.sums is None for table in tables):
            return cls(keys)
        return cls(keys, np.hstack([np.ones((4, len(part))) if part.sums is None else part.sums for part in tables]))


def sum_by_cell(indices: Codes, cell_count: int, sums: FloatArray | None) -> FloatArray:
    if sums is not None:
        return np.array([np.bincount(indices, addends, cell_count) for addends in sums], float)
    if cell_count <= 24:  # byte comparison is vectorised, so it is faster than bincount for a few cells
        row_counts = np.array([np.count_nonzero(indices == index) for index in range(cell_count)], float)
    else:
        row_counts = np.bincount(indices, None, cell_count).astype(float)
    return np.broadcast_to(row_counts, (4, cell_count))


def _combine_codes(arrays: Collection[CategoricalArray], length: int, is_dense: bool) -> tuple[Codes, int]:
    """Return an index for each combination of codes, and their number: all if `is_dense`, else those that occur."""
    dtype = np.min_scalar_type(prod(len(array.values) for array in arrays)) if is_dense else np.intp
    indices, index_count = np.zeros(length, dtype), 1
    for array in arrays:
        if length and len(array.values) > 1:
            if index_count * len(array.values) >= 2**62:
                indices, index_count = _renumber_indices(indices)
            indices *= len(array.values)
            indices += array.codes.astype(dtype, copy=False)
            index_count *= len(array.values)
    return (indices, index_count) if is_dense else _renumber_indices(indices)


def _renumber_indices(indices: Codes) -> tuple[Codes, int]:
    distinct, indices = np.unique(indices, return_inverse=True)
    return indices, len(distinct)


class CountAccumulator[K: Hashable = TableKey]:
    """Adds count tables in memory that grows with the cells, not with the batches."""

    _BUFFER_ENTRIES = 20_000
    _TABLE_OVERHEAD = 100  # the memory of an empty table, in entries

    def __init__(self) -> None:
        self._tables: list[CountTable[K]] = []
        self._free_entries = self._BUFFER_ENTRIES

    def add(self, table: CountTable[K]) -> CountTable[K] | None:
        """Return the total if this call merged the buffer."""
        self._tables.append(table)
        self._free_entries -= len(table) + self._TABLE_OVERHEAD
        return self.merge() if self._free_entries < 0 else None

    def merge(self) -> CountTable[K]:
        total = CountTable.concat(self._tables).aggregate()
        self._tables, self._free_entries = [total], len(total) + self._BUFFER_ENTRIES
        return total
