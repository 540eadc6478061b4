"""Aggregators: each reduces the batches of a scan to one table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cmreport.aggregation.count_table import CountAccumulator, CountTable, Sum
from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.aggregation.measures import Measure
from cmreport.aggregation.table_spec import TableSpec
lazy from cmreport.aggregation.compaction import EntryBuffer, compact_entries
lazy from cmreport.aggregation.measure_table import Entries, MeasureTable

type Part = Any  # a batch's contribution to one aggregator


class Aggregator(ABC):
    """`queries` lists the expressions of each database query. A file's batch serves all of them at once."""

    queries: Sequence[Sequence[Expression[Any]]]

    @abstractmethod
    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> Part:
        """Return a batch's contribution. Runs on worker threads, so it changes no state."""

    @abstractmethod
    def add(self, part: Part) -> None:
        """Merge a batch's contribution. Runs on one thread, in the batches' order."""


class CountAggregator(Aggregator):
    """`validate` sees running totals, so that input past a limit is refused before it fills the memory."""

    def __init__(self, spec: TableSpec, validate: Callable[[CountTable], None] = lambda _: None) -> None:
        self.spec, self.queries, self._validate = spec, [[spec]], validate
        self._accumulator = CountAccumulator()

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> CountTable:
        return encoder.evaluate(self.spec).aggregate()

    def add(self, part: CountTable) -> None:
        if (total := self._accumulator.add(part)) is not None:
            self._validate(total)

    def get_table(self) -> CountTable:
        return self._accumulator.merge()


class MeasureAggregator(Aggregator):
    """Builds a measure table for each tuple of measures. The tables share their cells."""

    def __init__(self, spec: TableSpec, measures: Sequence[tuple[Measure, ...]]) -> None:
        self.spec, self._measures = spec, measures
        self.queries = [[spec, *table_measures] for table_measures in measures]
        self._buffers = [EntryBuffer() for _ in measures]
        self._cells = CountAccumulator()
        self._cell_index_by_key: dict[tuple[Any, ...], int] = {}

    def count_batch(
        self, encoder: BatchEncoder, query_index: int | None = None
    ) -> tuple[CountTable, dict[int, Entries]]:
        rows = encoder.evaluate(self.spec)
        cells, cell_indices = rows.index_cells()
        # Squared values have no use here, and would cost memory for each row.
        sums = None if rows.sums is None else rows.sums[Sum.WEIGHT : Sum.SQUARED_VALUE].copy()
        return cells, {
            index: compact_entries(Entries(cell_indices, tuple(map(encoder.evaluate, self._measures[index])), sums))
            for index in (range(len(self._measures)) if query_index is None else [query_index])
        }

    def add(self, part: tuple[CountTable, dict[int, Entries]]) -> None:
        cells, chunks = part
        if 0 in chunks:
            self._cells.add(cells)
        known = self._cell_index_by_key
        lookup = [known.setdefault(key, len(known)) for key in cells.list_key_tuples()]
        table_indices = np.array(lookup, np.min_scalar_type(len(known)))
        translated: dict[int, Any] = {}  # chunks that share their cell indices keep sharing them
        for index, chunk in chunks.items():
            if id(chunk.cell_indices) not in translated:
                translated[id(chunk.cell_indices)] = table_indices.take(chunk.cell_indices)
            self._buffers[index].add(replace(chunk, cell_indices=translated[id(chunk.cell_indices)]))

    def get_tables(self) -> list[MeasureTable]:
        cells = self._cells.merge()
        cells = cells.take(np.argsort([self._cell_index_by_key[key] for key in cells.list_key_tuples()]))
        return [MeasureTable(cells, buffer.chunks) for buffer in self._buffers]
