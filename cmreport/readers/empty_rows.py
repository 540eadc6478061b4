"""Drops the empty rows of typed tables. Unselected columns are read only where the selected ones are blank."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.readers.arrays import convert_to_mask, decode_array, read_labels
from cmreport.readers.base import Batch, ColumnSelection
from cmreport.utils.array_types import IntArray


def drop_empty_rows(batch: Batch, selection: ColumnSelection, all_columns: Iterable[pa.Array]) -> Batch:
    """`all_columns` is consumed only until every row has shown a value."""
    if selection.keep_empty or selection.has_lists:
        return batch
    label_keys = [key for key in batch.columns if selection.kinds.get(key) == "label"]
    if any(all(map(str.strip, read_labels(batch, key).values)) for key in label_keys):
        return batch
    empty_rows = find_blank_rows(chain(batch.columns.values(), all_columns), batch.length)
    if not len(empty_rows):
        return batch
    columns = {key: decode_array(array) for key, array in batch.columns.items()}
    return replace(batch, columns=columns, encoded_labels={}).take(np.delete(np.arange(batch.length), empty_rows))


def find_blank_rows(columns: Iterable[pa.Array], length: int) -> IntArray:
    rows = np.arange(length)
    for column in columns:
        is_blank = convert_to_mask(_is_blank(decode_array(column)))
        rows = rows[is_blank[rows]]
        if not len(rows):
            break
    return rows


def _is_blank(array: pa.Array) -> pa.Array:
    if array.type in (pa.string(), pa.large_string()):
        return pc.equal(pc.utf8_trim_whitespace(array), "").fill_null(True)
    return array.is_null(nan_is_null=True)
