"""Applies a selection to the batches of any reader."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Lock

import numpy as np

from cmreport.readers.base import Batch, BatchTask, ColumnSelection, Reader, WrappingReader, make_batch_task
from cmreport.readers.selection.rules import RowSelection
from cmreport.readers.selection.window import DatesByText, WindowFilter
from cmreport.results.selection import SelectionRecord
from cmreport.utils.array_types import Mask


def take_rows(batch: Batch, is_kept: Mask) -> Batch:
    return batch if is_kept.all() else batch.take(np.flatnonzero(is_kept))


def copy_columns(columns: ColumnSelection) -> ColumnSelection:
    return replace(columns, kinds=dict(columns.kinds), names=dict(columns.names))


class SelectionStage(WrappingReader):
    """The rows of `upstream` that pass one rule. No batch is empty."""

    def __init__(self, upstream: Reader, rules: RowSelection) -> None:
        super().__init__(upstream)
        self.rules = rules

    @abstractmethod
    def add_columns(self, selection: ColumnSelection) -> ColumnSelection:
        """Return a copy of `selection` with the columns that the rule reads."""

    def validate_columns(self, selection: ColumnSelection) -> None:
        self.upstream.validate_columns(self.add_columns(selection))

    def describe_selection(self) -> SelectionRecord:
        return self.rules.make_record()


class FilterStage(SelectionStage):
    """A rule that judges each row alone, in the thread that then processes the batch."""

    @abstractmethod
    def filter_batch(self, batch: Batch, counts: Counter[str]) -> Batch: ...

    @abstractmethod
    def finish_read(self, counts: Counter[str]) -> None:
        """Record the counts of a full read: "kept", "removed", and any of `filter_batch`."""

    def map_batches[T](self, selection: ColumnSelection, function: Callable[[Batch], T]) -> Iterator[T]:
        def process_batch(batch: Batch) -> tuple[Counter[str], list[T]]:
            counts = Counter[str]()
            kept = self.filter_batch(batch, counts) if batch.length else batch
            counts.update(kept=kept.length, removed=batch.length - kept.length + batch.pruned_row_count)
            return counts, [function(replace(kept, pruned_row_count=0))] if kept.length else []

        totals = Counter[str]()
        for counts, results in self.upstream.map_batches(self.add_columns(selection), process_batch):
            totals.update(counts)
            yield from results
        self.finish_read(totals)

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        return map(make_batch_task, self.iter_batches(selection))


class WhereStage(FilterStage):
    def add_columns(self, selection: ColumnSelection) -> ColumnSelection:
        selection = copy_columns(selection)
        for value_filter in self.rules.value_filters:
            selection.add(value_filter.column, "label")
        for range_filter in self.rules.range_filters:
            selection.add(range_filter.column, "number")
        return selection

    def filter_batch(self, batch: Batch, counts: Counter[str]) -> Batch:
        """Each value filter sees every row, to find its unseen values. Removed rows need not hold numbers."""
        batch = take_rows(
            batch, np.logical_and.reduce([rule.find_kept_rows(batch) for rule in self.rules.value_filters])
        )
        for range_filter in self.rules.range_filters:
            batch = take_rows(batch, range_filter.find_kept_rows(batch))
        return batch

    def finish_read(self, counts: Counter[str]) -> None:
        self.rules.where_count = counts["removed"]
        if not counts["kept"] and not self.rules.window:
            raise self.rules.make_no_rows_error(self.origin)


class WindowStage(FilterStage):
    """With `is_reentrant`, `upstream` can be read again in the middle of a read, as files can and databases cannot."""

    def __init__(self, upstream: Reader, rules: RowSelection, window: WindowFilter, is_reentrant: bool) -> None:
        super().__init__(upstream, rules)
        self._window, self._is_reentrant = window, is_reentrant
        self._dates: DatesByText | None = None
        self._lock = Lock()

    def add_columns(self, selection: ColumnSelection) -> ColumnSelection:
        return copy_columns(selection).add(self._window.column, "text")

    def map_batches[T](self, selection: ColumnSelection, function: Callable[[Batch], T]) -> Iterator[T]:
        if not self._is_reentrant:
            self._parse_column()
        return super().map_batches(selection, function)

    def _parse_column(self) -> DatesByText:
        with self._lock:
            if self._dates is None:
                columns = self.add_columns(ColumnSelection())
                self._dates = self._window.parse_column(lambda: self.upstream.iter_batches(columns))
            return self._dates

    def filter_batch(self, batch: Batch, counts: Counter[str]) -> Batch:
        masks = self._window.classify_rows(batch, self._parse_column)
        counts["undated"] = int(np.count_nonzero(masks.is_undated))
        return take_rows(batch, masks.is_inside)

    def finish_read(self, counts: Counter[str]) -> None:
        self.rules.window_count, self.rules.undated_count = counts["removed"], counts["undated"]
        if not counts["kept"]:
            raise self.rules.make_no_rows_error(self.origin)
