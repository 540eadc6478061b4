"""Merges the batches of small files."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from itertools import accumulate, groupby

import pyarrow as pa

from cmreport.readers.base import Batch, BatchTask, get_batch_row_count

_MAX_BATCH_COUNT = 256  # each batch keeps its file's text, to locate rows


def coalesce_batches(batches: Iterable[Batch]) -> Iterator[BatchTask]:
    """Yield the same rows in the same order, with adjacent batches of one schema concatenated."""
    for _, group in groupby(batches, _get_schema_key):
        pending: list[Batch] = []
        row_count = 0
        for batch in group:
            pending.append(batch)
            row_count += batch.length
            if row_count >= get_batch_row_count(len(batch.columns)) // 4 or len(pending) == _MAX_BATCH_COUNT:
                yield partial(_concatenate_batches, pending)
                pending, row_count = [], 0
        if pending:
            yield partial(_concatenate_batches, pending)


def _get_schema_key(batch: Batch) -> Hashable:
    # A narrow index type could overflow when dictionaries are unified.
    if any(
        pa.types.is_dictionary(array.type) and array.type.index_type != pa.int32() for array in batch.columns.values()
    ):
        return object()
    return batch.notation, frozenset((key, array.type) for key, array in batch.columns.items())


def _concatenate_batches(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    *starts, length = accumulate((batch.length for batch in batches), initial=0)

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return batches[index].locate(row - starts[index])

    return Batch(
        {key: pa.concat_arrays([batch.columns[key] for batch in batches]) for key in batches[0].columns},
        length,
        locate,
        notation=batches[0].notation,
        blank_lines=[start + row for start, batch in zip(starts, batches, strict=True) for row in batch.blank_lines],
        pruned_row_count=sum(batch.pruned_row_count for batch in batches),
    )
