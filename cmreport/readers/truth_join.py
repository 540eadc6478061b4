"""Joins the actual labels from another file or query, by id or by position."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from cmreport.config.models import Source, Truth
from cmreport.exceptions import CmreportError
from cmreport.readers.base import (
    Batch,
    BatchTask,
    ColumnSelection,
    Reader,
    make_batch_task,
    make_internal_column_name,
    make_no_rows_error,
    normalize_column_name,
)
from cmreport.readers.fingerprints import FingerprintIndex, Fingerprints, hash_texts
from cmreport.readers.ids import IdColumn, compute_fingerprints, read_ids
from cmreport.readers.truth_table import TruthTable, map_truth_columns
from cmreport.results.inputs import FileObservations, InputRecord, merge_file_observations
from cmreport.results.selection import SelectionRecord, make_empty_selection
from cmreport.utils.array_types import IntArray, Mask

POSITION_COLUMN = make_internal_column_name("position")  # an id for the rows of a join by position


class TruthJoinReader(Reader):
    """The rows of `predictions`, with the columns of `map_truth_columns` added from `labels`."""

    prediction_id: str | None = None
    truth_id: str | None = None

    def __init__(self, predictions: Reader, labels: Reader, source: Source, absent: str | None = None) -> None:
        self.predictions, self.labels, self.absent = predictions, labels, absent
        self.origin = f"{predictions.origin} with {labels.origin}"
        self.truth_columns = map_truth_columns(source)

    def _split_selection(self, selection: ColumnSelection) -> tuple[ColumnSelection, TruthTable]:
        """Return the columns to read from `predictions`, and the empty table of those from `labels`."""
        prediction_columns = selection.without(POSITION_COLUMN)
        for key in self.truth_columns:
            prediction_columns = prediction_columns.without(key)
        prediction_columns = replace(prediction_columns, keep_empty=self.prediction_id is None).add(
            self.prediction_id, "text"
        )
        return prediction_columns, TruthTable(self.labels, self.truth_columns, selection, self.truth_id, self.absent)

    def validate_columns(self, selection: ColumnSelection) -> None:
        prediction_columns, truth = self._split_selection(selection)
        self.labels.validate_columns(truth.selection)
        self.predictions.validate_columns(prediction_columns)

    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        return self.predictions.describe_inputs(counts_hash) + self.labels.describe_inputs(counts_hash)

    def get_file_observations(self) -> FileObservations:
        return merge_file_observations([self.predictions.get_file_observations(), self.labels.get_file_observations()])


class PositionJoinReader(TruthJoinReader):
    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        prediction_columns, truth = self._split_selection(selection)
        list(truth.load_labels())  # yields nothing without ids
        row_count, blank_lines = 0, set[int]()
        for batch in self.predictions.iter_batches(prediction_columns):
            rows = np.arange(row_count, row_count + batch.length)
            blank_lines.update(row_count + row for row in batch.blank_lines)
            row_count += batch.length
            if row_count <= truth.row_count:
                positions = {POSITION_COLUMN: pa.array(rows + 1)} if POSITION_COLUMN in selection.kinds else {}
                yield partial(truth.add_labels, replace(batch, columns=batch.columns | positions), rows)
        prediction_origin, truth_origin = self.predictions.origin, self.labels.origin
        if row_count != truth.row_count:
            raise CmreportError(
                "truth-length-mismatch",
                t"{prediction_origin} has {row_count:count:row} and {truth_origin} "
                t"has {truth.row_count:,}, so they cannot be matched by position. "
                t"Join them by id, or export both with the same rows.",
            )
        if blank_lines and truth.blank_lines and (blank_lines ^ truth.blank_lines) - {row_count}:
            raise CmreportError(
                "truth-blank-lines-mismatch",
                t"{prediction_origin} and {truth_origin} have empty lines at different positions, so they "
                t"cannot be matched by position. "
                t"Write NA where a label is missing, and delete the other empty lines.",
            )


class IdJoinReader(TruthJoinReader):
    prediction_id: str
    truth_id: str
    unselected: Reader | None = None  # `predictions` before `where` and `window`, whose ids are not unscored

    def __init__(
        self, predictions: Reader, labels: Reader, source: Source, truth: Truth, reads_unscored_ids: bool
    ) -> None:
        super().__init__(predictions, labels, source, truth.absent)
        self.prediction_id, self.truth_id = str(source.id), str(truth.id or source.id)
        # A window is one of many that share a truth, so there the other ids are ignored by default.
        self.ignores_unmatched = truth.unmatched == "ignore" if truth.unmatched else source.window is not None
        self._reads_unscored_ids, self._was_unselected_read, self._unmatched_count = reads_unscored_ids, False, 0

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        return map(make_batch_task, self.iter_batches(selection))

    def map_batches[T](self, selection: ColumnSelection, function: Callable[[Batch], T]) -> Iterator[T]:
        prediction_columns, truth = self._split_selection(selection)
        index = self._build_index(truth)
        is_matched = np.zeros(len(index) + 1, bool)  # the last entry absorbs row -1
        match_count, unlisted = 0, list[Fingerprints]()

        def join_batch(batch: Batch) -> tuple[T, int, Fingerprints]:
            fingerprints = compute_fingerprints(batch, self.prediction_id)
            rows = index.find(fingerprints)
            is_matched[rows] = True
            result = function(replace(truth.add_labels(batch, rows), ids={self.prediction_id: fingerprints}))
            return result, batch.length, fingerprints.compress(rows < 0, axis=1)

        for result, row_count, batch_unlisted in self.predictions.map_batches(prediction_columns, join_batch):
            unlisted.append(batch_unlisted)
            match_count += row_count - batch_unlisted.shape[1]
            yield result
        if index.has_duplicates:
            self._validate_truth_ids(index, is_matched)
        if match_count > np.count_nonzero(is_matched[:-1]):  # a listed id is repeated
            unlisted = list(
                self.predictions.map_batches(
                    prediction_columns, lambda batch: compute_fingerprints(batch, self.prediction_id)
                )
            )
        if any(part.size for part in unlisted):
            IdColumn(self.predictions, self.prediction_id).validate_unique(unlisted)
            if len(index) and not match_count:
                raise self._make_no_match_error()
        rows = self._find_unscored_rows(index, is_matched)
        self._unmatched_count = len(index) - match_count - len(rows)
        if len(rows):
            batch = truth.make_unscored_batch(prediction_columns, rows)
            if self._reads_unscored_ids:
                batch.columns[normalize_column_name(self.prediction_id)] = truth.read_ids(rows)
            yield function(replace(batch, ids={self.prediction_id: index.get_fingerprints(rows)}))

    def _build_index(self, truth: TruthTable) -> FingerprintIndex:
        index = FingerprintIndex(truth.load_labels())
        if not truth.row_count and self.absent is None:
            raise make_no_rows_error(self.labels.origin)
        return index

    def _validate_truth_ids(self, index: FingerprintIndex, is_matched: Mask) -> None:
        """An id that is ignored as unmatched may be repeated, so that it does not fail every other window."""
        fingerprints = index.get_fingerprints(np.arange(len(index)))
        if self.ignores_unmatched:
            fingerprints = fingerprints[:, is_matched[index.find(fingerprints)]]
        IdColumn(self.labels, self.truth_id).validate_unique([fingerprints])

    def _make_no_match_error(self) -> CmreportError:
        return CmreportError(
            "truth-no-match",
            t"no id of the selected rows of {self.predictions.origin} is in {self.labels.origin}. "
            t"Check that the labels for these rows have arrived. Ids are compared exactly: 007 is not 7.",
        )

    def _find_unscored_rows(self, index: FingerprintIndex, is_matched: Mask) -> IntArray:
        """Return the rows of the truth that count as missing predictions."""

        def find_rows(batch: Batch) -> IntArray:
            return index.find(hash_texts(read_ids(batch, self.prediction_id)))  # a removed row may have a blank id

        if self.ignores_unmatched:
            return np.arange(0)
        if self.unselected and not is_matched[:-1].all():
            self._was_unselected_read = True
            for rows in self.unselected.map_batches(ColumnSelection().add(self.prediction_id, "text"), find_rows):
                is_matched[rows] = True
        return np.flatnonzero(~is_matched[:-1])

    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        scanned = self.unselected if self.unselected and self._was_unselected_read else self.predictions
        return scanned.describe_inputs(counts_hash) + self.labels.describe_inputs(counts_hash)

    def describe_selection(self) -> SelectionRecord | None:
        selection = self.predictions.describe_selection()
        if selection is None and not self.ignores_unmatched:
            return None
        return (selection or make_empty_selection()) | {"unmatched_truth": self._unmatched_count}
