"""Reads what inference needs from a data file: its first rows, and all labels of one column."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.config import InputConfig
from cmreport.config.limits import MAX_CLASSES
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import MISSING_WORDS, is_fraction, normalize_label
from cmreport.readers.arrays import read_labels
from cmreport.readers.base import Batch, ColumnIndex, ColumnSelection, make_no_rows_error, normalize_column_name
from cmreport.readers.elements import extract_elements
from cmreport.readers.filesystem import FileReader
from cmreport.readers.numbers import read_numbers
from cmreport.utils.array_types import ScoreArray

_HEAD_ROW_COUNT = 20


class DataSample:
    def __init__(self, config: InputConfig, header_candidates: list[str]) -> None:
        self._reader = FileReader(config, Path(), (), False)
        self._batch = self._read_first_batch(header_candidates)
        self.row_count = self._batch.length
        self.columns = [*self._batch.columns]
        self._column_index = ColumnIndex(self.columns)
        self._label_sets: dict[str, set[str]] = {}
        self._columns_by_snake_case: dict[str, list[str]] = {}
        for column in self.columns:
            self._columns_by_snake_case.setdefault(to_snake_case(column), []).append(column)

    def list_matching_columns(self, name: str) -> list[str]:
        """Compare in snake case, so that "True Label" matches true_label. The closest spelling is first."""
        matches = self._columns_by_snake_case.get(to_snake_case(name), [])
        return sorted(matches, key=lambda column: (column != name, len(column)))

    def _read_first_batch(self, header_candidates: list[str]) -> Batch:
        """A known column name identifies the header below a title; without one, it is the first row of names."""
        for name in [*header_candidates, None]:
            try:
                batches = (
                    task()
                    for task in self._reader.iter_batch_tasks(ColumnSelection(includes_all=True).add(name, "label"))
                )
                return next(batch for batch in batches if batch.length)
            except StopIteration:
                break
            except CmreportError:
                if name is None:
                    raise
        raise make_no_rows_error(self._reader.origin)

    def _get_type(self, column: str) -> pa.DataType | None:
        array = self._batch.columns.get(normalize_column_name(column))
        return None if array is None else array.type

    def is_array_column(self, column: str) -> bool:
        return isinstance(self._get_type(column), pa.ListType | pa.LargeListType | pa.FixedSizeListType)

    def is_scalar_column(self, column: str) -> bool:
        data_type = self._get_type(column)
        return data_type is not None and not pa.types.is_nested(data_type)

    def get_array_length(self, column: str) -> int:
        return pc.max(pc.list_value_length(self._batch.columns[column])).as_py() or 0

    def get_labels(self, column: str) -> list[str]:
        """Return each sampled row's normalized label; none if `column` is absent or nested."""
        return (
            read_labels(self._batch, column).map(normalize_label, object).tolist()
            if self.is_scalar_column(column)
            else []
        )

    def get_label_set(self, column: str) -> set[str]:
        """Cached, because several rules ask for a predicted column, which may hold distinct scores."""
        if column not in self._label_sets:
            self._label_sets[column] = _read_label_set(self._batch, column) if self.is_scalar_column(column) else set()
        return self._label_sets[column]

    def list_same_label_columns(self, column: str) -> list[str]:
        """The first rows rule out most columns, whose many values would be slow to normalize."""
        labels, head = self.get_label_set(column), self._batch.take(np.arange(min(self.row_count, _HEAD_ROW_COUNT)))
        return [
            other
            for other in filter(self.is_scalar_column, self.columns)
            if other != column and _read_label_set(head, other) <= labels and self.get_label_set(other) == labels
        ]

    def has_fractions(self, column: str | None) -> bool:
        return column is not None and any(map(is_fraction, self.get_label_set(column)))

    def get_numbers(self, column: str) -> ScoreArray:
        """Return each sampled row's number; none unless `column` is numeric, or an element of a numeric array."""
        key = normalize_column_name(column)
        with suppress(CmreportError):
            for match in self._column_index.find(key):
                batch = replace(self._batch, columns={key: self._batch.columns[self.columns[match.position]]})
                return read_numbers(extract_elements(batch, {key: match}), key)
        return np.empty(0)

    def count_labels(self, column: str) -> list[str]:
        """Return the labels of the whole file, which may be sorted by label, with the most frequent first."""
        counts, spellings = Counter[str](), dict[str, str]()
        selection = ColumnSelection().add(column, "label")
        for labels in self._reader.map_batches(selection, lambda batch: read_labels(batch, column)):
            for text, count in zip(labels.values, np.bincount(labels.codes).tolist(), strict=False):
                if count and normalize_label(text) not in MISSING_WORDS:
                    counts[spellings.setdefault(normalize_label(text), text.strip())] += count
            if len(counts) > MAX_CLASSES:
                message = t"{column:quoted} has more than {MAX_CLASSES:,} labels. Name the label column with --actual."
                raise CmreportError("too-many-classes", message, location=self._reader.origin)
        return [label for label, _ in counts.most_common()]


def _read_label_set(batch: Batch, column: str) -> set[str]:
    return {*map(normalize_label, read_labels(batch, column).remove_unused().values)} - MISSING_WORDS


def to_snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")
