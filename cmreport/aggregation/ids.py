"""Id columns: of cases, which are unique and pair the rows of two inputs, and of clusters."""

from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.aggregators import Aggregator
from cmreport.aggregation.count_table import CountTable
from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.aggregation.measures import Measure
from cmreport.aggregation.table_spec import TableSpec
from cmreport.readers.base import ColumnSelection
from cmreport.readers.fingerprints import Fingerprints
from cmreport.utils.array_types import MeasureArray
lazy from cmreport.aggregation.query import GroupByQuery
lazy from cmreport.readers.ids import compute_fingerprints


@dataclass(frozen=True)
class IdFingerprints(Expression[Fingerprints]):
    column: str

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "text")

    def encode(self, encoder: BatchEncoder) -> Fingerprints:
        return compute_fingerprints(encoder.batch, self.column)

    def add_to_query(self, query: GroupByQuery) -> None:
        query.group_by_value(self.column)
        query.is_streamed = True


@dataclass(frozen=True)
class ClusterColumn(Expression[MeasureArray]):
    """A 64-bit hash of each row's cluster."""

    column: str

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "text")

    def encode(self, encoder: BatchEncoder) -> MeasureArray:
        batch = encoder.batch
        if batch.is_truth_only:  # such a case has no cluster column, so it is a cluster of its own
            return next(iter(batch.ids.values()))[1].copy()
        return compute_fingerprints(batch, self.column)[0].copy()  # a view would keep the second hash alive

    def add_to_query(self, query: GroupByQuery) -> None:
        IdFingerprints(self.column).add_to_query(query)


class IdAggregator(Aggregator):
    """Keeps the fingerprint of each row's id."""

    def __init__(self, column: str) -> None:
        self.column, self.queries = column, [[IdFingerprints(column)]]
        self.fingerprints: list[Fingerprints] = []

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> Fingerprints:
        return encoder.evaluate(IdFingerprints(self.column))

    def add(self, part: Fingerprints) -> None:
        self.fingerprints.append(part)


class RowAggregator(Aggregator):
    """Keeps each row's keys and sums, in the order of an `IdAggregator` of the same scan."""

    def __init__(self, spec: TableSpec) -> None:
        self._spec, self.queries = spec, [[spec]]
        self._tables: list[CountTable] = []

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> CountTable:
        return CountTable.concat([encoder.evaluate(self._spec)])  # narrows the codes to the smallest integer type

    def add(self, part: CountTable) -> None:
        self._tables.append(part)

    def get_table(self) -> CountTable:
        return CountTable.concat(self._tables)


class ColumnAggregator(Aggregator):
    """Keeps each row's value of one measure, in the same order."""

    def __init__(self, measure: Measure) -> None:
        self._measure, self.queries = measure, [[measure]]
        self._chunks: list[MeasureArray] = []

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> MeasureArray:
        return encoder.evaluate(self._measure)

    def add(self, part: MeasureArray) -> None:
        self._chunks.append(part)

    def get_values(self) -> MeasureArray:
        return np.concatenate(self._chunks)
