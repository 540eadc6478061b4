"""Adds the columns that a file's `key=value` directories give. A column of the file itself takes precedence."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import normalize_label
from cmreport.readers.arrays import cast_to_text, encode_dictionary
from cmreport.readers.base import Batch, BatchTask, ColumnIndex, ColumnSelection, normalize_column_name
from cmreport.readers.input_file import InputFile

_DATE_PREFIX = re.compile(r"\d{4}-\d\d")


class PartitionColumns:
    def __init__(self, file: InputFile, selection: ColumnSelection, pruned_columns: Collection[str]) -> None:
        partitions, self.pruned_columns = file.listed.partitions, pruned_columns
        index, values = ColumnIndex([*partitions]), [*partitions.values()]
        keys = [*selection.kinds, *(map(normalize_column_name, partitions) if selection.includes_all else ())]
        self.values = {
            key: values[matches[0].position]
            for key in (keys if partitions else ())
            if len(matches := index.find(key)) == 1 and matches[0].element is None
        }
        # A row with a partition value is not empty.
        self.file_selection = replace(
            selection, optional=frozenset(self.values), keep_empty=selection.keep_empty or any(values)
        )

    def extend_batch(self, task: BatchTask) -> Batch:
        batch = task()
        for key, value in self.values.items():
            if key not in batch.columns:
                batch.columns[key] = pa.DictionaryArray.from_arrays(np.zeros(batch.length, np.int32), [value])
            elif key in self.pruned_columns:
                _validate_agreement(batch, key, value)
        return batch


def _validate_agreement(batch: Batch, key: str, partition_value: str) -> None:
    """Directories were skipped by their names, which is right only if their rows agree with those names."""
    codes, values = encode_dictionary(batch.columns[key])
    texts = cast_to_text(values).to_pylist()
    differs = np.array([not _agrees_with_partition(text, partition_value) for text in texts], bool)[codes]
    if differs.any():
        row = int(differs.argmax())
        value = texts[codes[row]]
        raise CmreportError(
            "partition-conflict",
            t"column {key:quoted} has {value:quoted} here, but the directory's name gives {partition_value:quoted}, "
            t"so directories cannot be selected by it. Rename the column or the directories.",
            location=batch.locate(row),
        )


def _agrees_with_partition(text: str, partition_value: str) -> bool:
    """The values are equal as labels or as zero-padded integers, or the partition is a date that contains `text`."""
    if _DATE_PREFIX.match(partition_value) or (_DATE_PREFIX.match(text) and len(partition_value) >= len("2026")):
        digits, partition_digits = (re.sub(r"\D", "", value) for value in (text, partition_value))
        return bool(partition_digits) and digits.startswith(partition_digits)
    return len({re.sub(r"^0+(?=\d+$)", "", normalize_label(value)) for value in (text, partition_value)}) == 1
