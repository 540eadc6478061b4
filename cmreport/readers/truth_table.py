"""Holds the actual labels of a `truth` in memory, and adds them to batches of predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from cmreport.config.constants import EMPTY_LIST
from cmreport.config.limits import MAX_CLASSES
from cmreport.config.models import Source
from cmreport.parsing.labels.text import make_class_limit_error
from cmreport.readers.arrays import combine_chunks, decode_array, read_labels
from cmreport.readers.base import Batch, ColumnSelection, Reader, make_internal_column_name, normalize_column_name
from cmreport.utils.array_types import IntArray
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.readers.fingerprints import Fingerprints
lazy from cmreport.readers.ids import compute_fingerprints, read_ids

TRUTH_COLUMN = make_internal_column_name("truth")


def _get_truth_actual(source: Source) -> str | dict[str, str]:
    return (source.truth.actual if source.truth else None) or source.actual


def redirect_actual(source: Source) -> Source:
    """Return `source` with `actual` naming the columns that its join delivers."""
    if not source.truth:
        return source
    actual, keys = _get_truth_actual(source), map_truth_columns(source)
    return source.model_copy(
        update={"actual": dict(zip(actual, keys, strict=True)) if isinstance(actual, dict) else TRUTH_COLUMN}
    )


def map_truth_columns(source: Source) -> dict[str, str]:
    """Return the truth's column for each key that the join delivers. No key can collide with a prediction's column."""
    actual = _get_truth_actual(source)
    if isinstance(actual, dict):
        return {make_internal_column_name("truth", label): column for label, column in actual.items()}
    return {TRUTH_COLUMN: actual}


class TruthTable:
    """Row -1 stands for a case that the truth does not list: its label is `absent`, or else None."""

    def __init__(
        self,
        reader: Reader,
        columns: dict[str, str],
        requested: ColumnSelection,
        id_column: str | None,
        absent: str | None,
    ) -> None:
        self._reader, self._id_column, self._absent = reader, id_column, absent
        self._list_columns = {key: name for key, name in columns.items() if requested.kinds.get(key) == "list"}
        self._label_columns = {key: name for key, name in columns.items() if key not in self._list_columns}
        self.selection = ColumnSelection(keep_empty=id_column is None).add(id_column, "text")
        for key, name in columns.items():
            self.selection.add(name, "list" if key in self._list_columns else "label")
        self.row_count, self.blank_lines = 0, set[int]()
        self._labels: dict[str, CategoricalArray] = {}
        self._lists: dict[str, pa.Array] = {}

    def load_labels(self) -> Iterator[Fingerprints]:
        """Read the labels, and meanwhile yield the fingerprints of any ids."""
        batches = []
        for batch in self._reader.map_batches(self.selection, self._compact_batch):
            self.blank_lines.update(self.row_count + row for row in batch.blank_lines)
            self.row_count += batch.length
            batches.append(replace(batch, ids={}))
            yield from batch.ids.values()
        unlisted = CategoricalArray.constant(self._absent, 1)
        for key in self._label_columns:
            self._labels[key] = CategoricalArray.concat([*(batch.encoded_labels[key] for batch in batches), unlisted])
        for key in self._list_columns:
            self._lists[key] = _concat_lists([batch.columns[key] for batch in batches], self._absent)

    def _compact_batch(self, batch: Batch) -> Batch:
        """Return only the encoded columns, without references to the input's buffers."""
        return Batch(
            {key: decode_array(batch.columns[normalize_column_name(name)]) for key, name in self._list_columns.items()},
            batch.length,
            str,
            encoded_labels={key: self._encode_labels(batch, name) for key, name in self._label_columns.items()},
            ids={self._id_column: compute_fingerprints(batch, self._id_column)} if self._id_column else {},
            blank_lines=batch.blank_lines,
        )

    def _encode_labels(self, batch: Batch, name: str) -> CategoricalArray:
        labels = read_labels(batch, name)
        if len(labels.values) > MAX_CLASSES and len(labels.remove_unused().values) > MAX_CLASSES:
            raise make_class_limit_error(self._reader.origin)
        return CategoricalArray.concat([labels])

    def add_labels(self, batch: Batch, rows: IntArray) -> Batch:
        """Return `batch` with the labels of the truth's `rows`."""

        def locate(row: int) -> str:
            return batch.locate(row) + (f" (label from {self._locate_row(rows[row])})" if rows[row] >= 0 else "")

        lists = {key: array.take(rows % len(array)) for key, array in self._lists.items()}
        labels = {key: labels.take(rows) for key, labels in self._labels.items()}
        return replace(
            batch, columns=batch.columns | lists, encoded_labels=batch.encoded_labels | labels, locate=locate
        )

    def make_unscored_batch(self, selection: ColumnSelection, rows: IntArray) -> Batch:
        """Return the truth's `rows`, with null in every column of `selection`."""
        columns = dict.fromkeys(selection.kinds, pa.nulls(len(rows), pa.string()))
        batch = self.add_labels(Batch(columns, len(rows), str, is_truth_only=True), rows)
        return replace(batch, locate=lambda row: self._locate_row(rows[row]))

    def read_ids(self, rows: IntArray) -> pa.Array:
        """Read the truth again for the ids of the ascending `rows`, since only their fingerprints are held."""
        parts, start = [], 0
        for ids in self._reader.map_batches(self.selection, lambda batch: read_ids(batch, str(self._id_column))):
            first, last = rows.searchsorted([start, start + len(ids)])
            parts.append(ids.take(rows[first:last] - start))
            start += len(ids)
        return pa.concat_arrays(parts)

    def _locate_row(self, row: int) -> str:
        return self._reader.locate_row(self.selection, int(row))


def _concat_lists(parts: Sequence[pa.Array], absent: str | None) -> pa.Array:
    """Return all cells of a multilabel column, as text or as lists of text, followed by that of row -1."""
    are_lists = any(pa.types.is_nested(part.type) for part in parts)
    cell_type = pa.list_(pa.string()) if are_lists else pa.string()
    cell: str | list[str] | None = absent
    if are_lists and absent is not None:
        cell = [] if absent == EMPTY_LIST else [absent]
    unlisted = pa.array([cell], cell_type)
    return combine_chunks(pa.chunked_array([*(part.cast(cell_type) for part in parts), unlisted]))
