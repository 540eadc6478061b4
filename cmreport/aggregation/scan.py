"""One scan of one input, which feeds any number of aggregators."""

from itertools import chain
from typing import Any

from cmreport.aggregation.aggregators import Aggregator, CountAggregator, Part
from cmreport.aggregation.count_table import CountTable, Sum
from cmreport.aggregation.expressions import BatchEncoder, select_columns
from cmreport.aggregation.source_tables import RowPredicate
from cmreport.aggregation.table_spec import TableSpec
from cmreport.exceptions import CmreportError
from cmreport.readers.base import Batch, ColumnSelection, Reader, make_no_rows_error
from cmreport.readers.database.base import DatabaseReader
from cmreport.utils.array_types import Mask
lazy from cmreport.aggregation.ids import IdAggregator
lazy from cmreport.aggregation.query import GroupByQuery
lazy from cmreport.readers.ids import IdColumn


class Scan:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.database = reader if isinstance(reader, DatabaseReader) else None  # None where rows are streamed
        self._aggregators: dict[Aggregator, CountAggregator] = {}  # each with its source's totals
        self._ids: dict[str, IdAggregator] = {}
        self._unique_id_columns: dict[str, None] = {}

    def add[A: Aggregator](self, aggregator: A, totals: CountAggregator) -> A:
        """Register `aggregator`. Each of its database queries must add up to `totals`."""
        self._aggregators[aggregator] = totals
        return aggregator

    def add_totals(self, totals: CountAggregator) -> None:
        self.add(totals, totals)

    def add_ids(self, column: str) -> IdAggregator:
        """Keep the ids in row order, which a GROUP BY would lose."""
        self.database = None
        if column not in self._ids:
            self._ids[column] = IdAggregator(column)
        return self._ids[column]

    def require_unique(self, column: str) -> None:
        self._unique_id_columns[column] = None

    def select_columns(self) -> ColumnSelection:
        queries = (query for aggregator in self._aggregators for query in aggregator.queries)
        selection = select_columns(chain.from_iterable(queries))
        for column in (*self._ids, *self._unique_id_columns):
            selection.add(column, "text")
        return selection

    def run(self) -> None:
        if self.database:
            self._count_in_database(self.database)
            for column in self._unique_id_columns:
                self.database.validate_ids(column)
        else:
            ids = [*map(self.add_ids, self._unique_id_columns)]
            self._count_batches()
            for aggregator in ids:
                IdColumn(self.reader, aggregator.column).validate_unique(aggregator.fingerprints)

    def _count_batches(self) -> None:
        def count_batch(batch: Batch) -> dict[Aggregator, Part]:
            encoder = BatchEncoder(batch)
            aggregators = (*self._ids.values(), *self._aggregators) if batch.length else ()
            return {aggregator: aggregator.count_batch(encoder) for aggregator in aggregators}

        is_empty = True
        for parts in self.reader.map_batches(self.select_columns(), count_batch):
            for aggregator, part in parts.items():
                aggregator.add(part)
                is_empty = False
        if is_empty:
            raise make_no_rows_error(self.reader.origin)

    def _count_in_database(self, database: DatabaseReader) -> None:
        """A source's totals come with each of its other queries, so they need their own only if there is none."""
        database.validate_columns(self.select_columns())
        derived = {totals for aggregator, totals in self._aggregators.items() if aggregator is not totals}
        first_tables: dict[CountAggregator, CountTable] = {}
        for aggregator, totals in self._aggregators.items():
            for query_index in () if aggregator in derived else range(len(aggregator.queries)):
                table = self._run_query(database, aggregator, query_index, totals.spec)
                if _map_counts(first_tables.setdefault(totals, table)) != _map_counts(table):
                    raise CmreportError(
                        "query-not-repeatable",
                        "the query gave different rows on two executions, so its tables would not add up. "
                        "Remove any random sampling from it, or read a snapshot of the table.",
                        location=database.origin,
                    )
        for totals in derived:
            totals.add(first_tables[totals])

    def _run_query(self, database: DatabaseReader, aggregator: Aggregator, index: int, spec: TableSpec) -> CountTable:
        """Feed the groups of `aggregator.queries[index]` to it, and return their totals by `spec`."""
        totals, is_empty = CountAggregator(spec), True
        for encoder in GroupByQuery(database, [*aggregator.queries[index], spec]).iter_encoders():
            if encoder.batch.length:
                aggregator.add(aggregator.count_batch(encoder, index))
                totals.add(totals.count_batch(encoder))
                is_empty = False
        if is_empty:
            raise make_no_rows_error(self.reader.origin)
        return totals.get_table()

    def locate_row(self, spec: TableSpec, predicate: RowPredicate) -> str:
        """Read the input again, and return the location of the first row for which `predicate` holds."""
        if self.database:
            return self.reader.origin

        def match_rows(batch: Batch) -> tuple[Batch, Mask]:
            return batch, predicate(BatchEncoder(batch).evaluate(spec))

        matches = self.reader.map_batches(self.select_columns(), match_rows)
        return next((batch.locate(int(mask.argmax())) for batch, mask in matches if mask.any()), self.reader.origin)


def _map_counts(table: CountTable) -> dict[tuple[Any, ...], tuple[float, float]]:
    counts = zip(table.get_sums(Sum.ROWS).tolist(), table.get_sums(Sum.CASES).tolist(), strict=True)
    return dict(zip(table.list_key_tuples(), counts, strict=True))
