"""Merges equal entries of a measure table, so that repeated values such as rounded scores take constant memory."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa

from cmreport.aggregation.measure_table import Entries
from cmreport.utils.array_types import MeasureArray

_MAX_SAMPLED_CHUNKS = 8
_MIN_BUFFER_ENTRIES = 1 << 15
_MIN_REDUCTION = 12  # merging takes time, and a merged entry also stores two sums
_LARGE_TABLE_ENTRIES = 1 << 20  # above this, the hash table of a merge can take more memory than it frees
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class EntryBuffer:
    """Collects chunks of entries, and merges them whenever that is estimated to save memory."""

    def __init__(self) -> None:
        self.chunks: list[Entries] = []
        self._entry_count = 0
        self._capacity = _MIN_BUFFER_ENTRIES

    def add(self, chunk: Entries) -> None:
        self.chunks.append(chunk)
        self._entry_count += len(chunk)
        if self._entry_count < self._capacity:
            return
        if is_compressible(self.chunks):
            self.chunks = [merge_entries(Entries.concat(self.chunks))]
            self._entry_count = len(self.chunks[0])
            self._capacity = max(_MIN_BUFFER_ENTRIES, _MIN_REDUCTION * self._entry_count)
        else:
            self._capacity = 2 * self._entry_count


def compact_entries(chunk: Entries) -> Entries:
    return merge_entries(chunk) if len(chunk) >= _MIN_BUFFER_ENTRIES and is_compressible([chunk]) else chunk


def is_compressible(chunks: Sequence[Entries]) -> bool:
    """Estimate the number of distinct entries from a sample (Chao's estimator), and compare it with their number."""
    entry_count, generator = sum(map(len, chunks)), np.random.default_rng(0)
    sampled_chunks = chunks[:: -(-len(chunks) // _MAX_SAMPLED_CHUNKS)]
    # By the birthday problem, a sample of this size has about 25 collisions at the break-even point.
    share = min(1, 2 * entry_count**0.5 / sum(map(len, sampled_chunks)))
    sample = Entries.concat(
        [chunk.take(generator.choice(len(chunk), ceil(share * len(chunk)), replace=False)) for chunk in sampled_chunks]
    )
    hashes = sample.cell_indices.astype(np.uint64)
    for measure in sample.measures:
        hashes = hashes * _HASH_MULTIPLIER + _view_bits(measure)
    occurrences = np.unique(hashes, return_counts=True)[1]
    singletons, doubletons = (int(np.count_nonzero(occurrences == count)) for count in (1, 2))
    reduction = _MIN_REDUCTION if entry_count < _LARGE_TABLE_ENTRIES else 4 * _MIN_REDUCTION
    return reduction * (len(occurrences) + singletons**2 / (2 * doubletons + 2)) < entry_count


def merge_entries(chunk: Entries) -> Entries:
    keys = {f"key{index}": array for index, array in enumerate((chunk.cell_indices, *chunk.measures))}
    sums = {} if chunk.sums is None else {f"sum{index}": row for index, row in enumerate(chunk.sums)}
    aggregations: list[tuple[Any, str]] = [(name, "sum") for name in sums] or [([], "count_all")] * 2
    merged = pa.table(keys | sums).group_by([*keys], use_threads=False).aggregate(aggregations)
    cell_indices, *columns = (column.to_numpy() for column in merged.columns)
    return Entries(cell_indices, tuple(columns[: len(chunk.measures)]), np.array(columns[len(chunk.measures) :], float))


def _view_bits(array: MeasureArray) -> MeasureArray:
    return array.view(f"u{array.itemsize}")
