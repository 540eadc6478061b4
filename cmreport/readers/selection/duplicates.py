"""Keeps one row of each id. A first read finds those rows, and holds one byte a row for later reads."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from cmreport.config.models import Duplicates
from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import cast_to_text
from cmreport.readers.base import Batch, BatchTask, ColumnSelection, Reader
from cmreport.readers.fingerprints import FingerprintIndex, Fingerprints, flag_possible_repeats, hash_texts
from cmreport.readers.ids import compute_fingerprints, read_ids
from cmreport.readers.selection.ordering import SortKeys, concat_sort_keys, read_sort_keys
from cmreport.readers.selection.reader import SelectionStage, copy_columns, take_rows
from cmreport.readers.selection.rules import RowSelection
from cmreport.utils.array_types import IntArray, Mask


def make_tie_error(case_id: str, order_column: str, location: str) -> CmreportError:
    return CmreportError(
        "duplicates-tie",
        t"rows of the id {case_id:quoted} differ, and column {order_column:quoted} does not order them: its values are "
        t"equal or missing. Set duplicates.by to a column that does, or delete the obsolete row.",
        location=location,
    )


class DuplicatesStage(SelectionStage):
    def __init__(self, upstream: Reader, rules: RowSelection, duplicates: Duplicates) -> None:
        super().__init__(upstream, rules)
        self._duplicates = duplicates
        self._is_kept: Mask | None = None
        self._tied_rows = self._tied_kept_rows = np.arange(0)  # in row order; each with the kept row of its id
        self._compared_keys: set[str] = set()

    def add_columns(self, selection: ColumnSelection) -> ColumnSelection:
        return copy_columns(selection).add(self.rules.id_column, "text").add(self._duplicates.by, "text")

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        if self._is_kept is None:
            self._is_kept = self._find_kept_rows()
        if len(self._tied_rows) and not self._compared_keys.issuperset(selection.kinds):
            self._validate_ties(selection)
            self._compared_keys.update(selection.kinds)
        for start, batch in self._enumerate_batches(selection):
            if (is_kept := self._is_kept[start : start + batch.length]).any():
                yield partial(take_rows, batch, is_kept)

    def _enumerate_batches(self, selection: ColumnSelection) -> Iterator[tuple[int, Batch]]:
        """Yield each batch with the index of its first row."""
        start = 0
        for batch in self.upstream.iter_batches(selection):
            yield start, batch
            start += batch.length
        if self._is_kept is not None and start != len(self._is_kept):
            message = "the rows changed between the two reads that duplicates needs. Build again on a stable input."
            raise CmreportError("input-changed", message, location=self.origin)

    def _find_kept_rows(self) -> Mask:
        id_column, order_column = self.rules.id_column, self._duplicates.by

        def read_keys(batch: Batch) -> tuple[Fingerprints, SortKeys]:
            return compute_fingerprints(batch, id_column), read_sort_keys(batch, order_column)

        parts = list(self.upstream.map_batches(self.add_columns(ColumnSelection()), read_keys))
        if not parts:
            return np.zeros(0, bool)
        fingerprints, keys = zip(*parts, strict=True)
        rows, groups = _find_repeated_rows(fingerprints)
        del parts, fingerprints
        order, is_missing = concat_sort_keys(keys, order_column, self.rules.date_formats.get(order_column), self.origin)
        kept_entries, is_tied = _select_kept_entries_and_ties(
            groups, order[rows], is_missing[rows], self._duplicates.keep == "last"
        )
        self._tied_rows, self._tied_kept_rows = rows[is_tied], rows[kept_entries[is_tied]]
        is_kept = np.ones(len(order), bool)
        is_kept[rows] = kept_entries == np.arange(len(rows))
        self.rules.duplicate_count = len(is_kept) - int(np.count_nonzero(is_kept))
        return is_kept

    def _validate_ties(self, selection: ColumnSelection) -> None:
        """Raise if tied rows differ in the selected columns, unless all lie outside the window: no figure changes."""
        hashes, is_outside = np.zeros((2, len(self._tied_rows)), np.uint64), np.zeros(len(self._tied_rows), bool)
        for start, batch in self._enumerate_batches(selection):
            first, last = np.searchsorted(self._tied_rows, [start, start + batch.length])
            if first < last:
                tied = batch.take(self._tied_rows[first:last] - start)
                hashes[:, first:last] = _hash_rows(tied, selection)
                is_outside[first:last] = self.rules.window.find_rows_outside(tied) if self.rules.window else False
        differs = (hashes != hashes[:, np.searchsorted(self._tied_rows, self._tied_kept_rows)]).any(axis=0)
        is_conflict = differs & np.isin(self._tied_kept_rows, self._tied_kept_rows[~is_outside])
        if is_conflict.any():
            raise self._make_tie_error(int(self._tied_rows[is_conflict.argmax()]))

    def _make_tie_error(self, row: int) -> CmreportError:
        batches = self._enumerate_batches(self.add_columns(ColumnSelection()))
        row, batch = next((row - start, batch) for start, batch in batches if row < start + batch.length)
        return make_tie_error(
            read_ids(batch, self.rules.id_column)[row].as_py(), self._duplicates.by, batch.locate(row)
        )


def _find_repeated_rows(fingerprints: tuple[Fingerprints, ...]) -> tuple[IntArray, IntArray]:
    """Return the rows whose id is repeated, and for each a number that stands for its id."""
    masks = flag_possible_repeats(fingerprints)
    candidates = [part.compress(mask, axis=1) for part, mask in zip(fingerprints, masks, strict=True)]
    index = FingerprintIndex(candidates)
    representatives = np.concatenate([*map(index.find, candidates)])
    is_repeated = np.bincount(representatives)[representatives] > 1
    return np.flatnonzero(np.concatenate(masks))[is_repeated], representatives[is_repeated]


def _select_kept_entries_and_ties(
    groups: IntArray, order: IntArray, is_missing: Mask, keeps_last: bool
) -> tuple[IntArray, Mask]:
    """Return for each entry the index of the one kept for its group, and whether it is tied for that."""
    ranking = np.lexsort((-order if keeps_last else order, is_missing, groups))
    kept_entries = ranking[np.searchsorted(groups[ranking], groups)]
    is_candidate = (order == order[kept_entries]) | is_missing
    return kept_entries, is_candidate & (
        np.bincount(kept_entries[is_candidate], minlength=len(groups))[kept_entries] > 1
    )


def _hash_rows(batch: Batch, selection: ColumnSelection) -> Fingerprints:
    hashes = np.zeros((2, batch.length), np.uint64)
    for key in sorted(batch.columns if selection.includes_all else selection.kinds):
        if (array := batch.columns.get(key)) is None:  # a label from a join by position
            array = pa.array(batch.encoded_labels[key].map(repr, object), pa.string())
        texts = pa.array(map(repr, array.to_pylist())) if pa.types.is_nested(array.type) else cast_to_text(array)
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + hash_texts(texts)
    return hashes
