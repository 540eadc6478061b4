"""Pairs a source with the subject where both have the same cases: in one input, by id or by position."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from cmreport.aggregation.aggregators import CountAggregator, MeasureAggregator
from cmreport.aggregation.count_table import BreakdownId, CountTable, OtherKey, Sum, TableKey
from cmreport.aggregation.ids import ColumnAggregator, RowAggregator
from cmreport.aggregation.measure_table import Entries, MeasureTable
from cmreport.aggregation.measures import Measure
from cmreport.aggregation.source_counter import SourceCounter, is_gate_on_breakdown, split_breakdowns
from cmreport.aggregation.source_tables import RowPredicate, SourceTables
from cmreport.exceptions import CmreportError
from cmreport.metrics.registry import get_metric
from cmreport.readers.base import BATCH_ROWS
from cmreport.readers.fingerprints import FingerprintIndex
from cmreport.readers.ids import IdColumn
from cmreport.readers.truth_join import POSITION_COLUMN
from cmreport.utils.array_types import IntArray, MeasureArray
from cmreport.utils.categorical import CategoricalArray
from cmreport.utils.formatting import quote_text


class Pairing(ABC):
    """Created before the scans run, so that it can register its aggregators."""

    def __init__(self, subject: SourceCounter, other: SourceCounter) -> None:
        self.subject, self.other = subject, other
        gates = [gate for gate in other.spec.config.gates if gate.no_worse_than == other.spec.name]
        self.breakdowns = {  # the subject's extra dimensions for each table of the pair
            breakdown: dimensions
            for breakdown, dimensions in subject.breakdowns.items()
            if breakdown is None or any(is_gate_on_breakdown(gate, breakdown) for gate in gates)
        }
        self.scores = self._find_scores([other.spec.config.metric, *(gate.metric for gate in gates)])
        self.cluster = subject.spec.cluster or other.spec.cluster

    def _find_scores(self, metrics: list[str]) -> tuple[Measure, ...]:
        """Return the score of each source, or nothing if none of `metrics` needs them."""
        if not self.subject.spec.config.positive_class or not any(get_metric(name).needs_scores for name in metrics):
            return ()
        first, second = self.subject.spec.find_positive_score(), self.other.spec.find_positive_score()
        return (first, second) if first and second else ()

    @abstractmethod
    def fill_tables(self, tables: SourceTables) -> None:
        """Set the pair's tables on the other source's `tables`."""


class SameInputPairing(Pairing):
    def __init__(self, subject: SourceCounter, other: SourceCounter) -> None:
        super().__init__(subject, other)
        pair = subject.spec.cases.pair_with(other.spec.cases)
        specs = {breakdown: pair.with_dimensions(dimensions) for breakdown, dimensions in self.breakdowns.items()}
        self._counts = {breakdown: subject.register(CountAggregator(spec)) for breakdown, spec in specs.items()}
        self._clusters = subject.register_clusters(specs)
        measures = (*self.scores, self.cluster) if self.cluster else self.scores
        self._scores = subject.register(MeasureAggregator(pair, [measures])) if self.scores else None

    def fill_tables(self, tables: SourceTables) -> None:
        counts = {breakdown: aggregator.get_table() for breakdown, aggregator in self._counts.items()}
        tables.pair, tables.pair_segments, tables.pair_periods = split_breakdowns(counts)
        tables.locate_pair_row = partial(self.subject.scan.locate_row, self._counts[None].spec)
        tables.pair_scores = self._scores.get_tables()[0] if self._scores else None
        tables.pair_clusters = {
            breakdown: aggregator.get_tables()[0] for breakdown, aggregator in self._clusters.items()
        }


class KeptRowsPairing(Pairing):
    """Keeps the rows of both inputs in memory. Inputs that share no id are not paired."""

    def __init__(self, subject: SourceCounter, other: SourceCounter, subject_id: str, other_id: str) -> None:
        super().__init__(subject, other)
        self._subject_ids, self._other_ids = subject.scan.add_ids(subject_id), other.scan.add_ids(other_id)
        self._subject_rows = {
            breakdown: subject.register(RowAggregator(subject.spec.cases.with_dimensions(dimensions)))
            for breakdown, dimensions in self.breakdowns.items()
        }
        self._other_rows = other.register(RowAggregator(other.spec.cases))
        self._scores = [
            counter.register(ColumnAggregator(score))
            for counter, score in zip((subject, other), self.scores, strict=False)
        ]
        self._cluster_owner = subject if subject.spec.cluster else other
        self._clusters = self._cluster_owner.register(ColumnAggregator(self.cluster)) if self.cluster else None

    def fill_tables(self, tables: SourceTables) -> None:
        if (indices := self.match_rows()) is None:
            return
        rows = self.join_rows(indices)
        counts = {breakdown: table.aggregate() for breakdown, table in rows.items()}
        tables.pair, tables.pair_segments, tables.pair_periods = split_breakdowns(counts)
        tables.locate_pair_row = partial(self._locate_row, rows[None])
        clusters = []
        if self._clusters:
            clusters = [self._clusters.get_values()[indices if self._cluster_owner is self.subject else slice(None)]]
            tables.pair_clusters = {name: _build_measure_table(table, *clusters) for name, table in rows.items()}
        if self._scores:
            subject_scores, other_scores = (aggregator.get_values() for aggregator in self._scores)
            tables.pair_scores = _build_measure_table(rows[None], subject_scores[indices], other_scores, *clusters)

    def join_rows(self, indices: IntArray) -> dict[BreakdownId, CountTable]:
        """Return one entry for each of the other source's rows, with the keys of the subject's rows at `indices`."""
        other_keys: dict[TableKey, CategoricalArray] = {
            OtherKey(key): array for key, array in self._other_rows.get_table().keys.items()
        }
        return {
            breakdown: aggregator.get_table().take(indices).with_keys(other_keys)
            for breakdown, aggregator in self._subject_rows.items()
        }

    def match_rows(self) -> IntArray | None:
        """Return the subject's row for each of the other source's rows."""
        index = FingerprintIndex(self._subject_ids.fingerprints)
        indices = np.concatenate([index.find(chunk) for chunk in self._other_ids.fingerprints])
        if not (shared_count := np.count_nonzero(indices >= 0)):
            return None
        name, subject_name = self.other.spec.name, self.subject.spec.name
        if shared_count < max(len(indices), len(index)):
            advice = "Give both the same cases, or set paired: false to compare them as separate samples."
            if name in self.other.spec.config.validation_sources:
                advice = (
                    "Select a threshold only on other cases. If equal ids denote different cases, set paired: false."
                )
            raise CmreportError(
                "pair-ids-differ",
                t"{name:quoted} has {len(indices):,} ids and {subject_name:quoted} has {len(index):,}, "
                t"but only {shared_count:,} are in both. {advice}",
                key=("sources", name),
            )
        return indices

    def _locate_row(self, rows: CountTable, predicate: RowPredicate) -> str:
        fingerprint = np.hstack(self._other_ids.fingerprints)[:, predicate(rows).argmax()]
        location, case_id = next(IdColumn(self.other.scan.reader, self._other_ids.column).iter_locations(fingerprint))
        return location if self._other_ids.column == POSITION_COLUMN else f"{location}, id {quote_text(case_id)}"


def _build_measure_table(rows: CountTable, *measures: MeasureArray) -> MeasureTable:
    cells, cell_indices = rows.index_cells()
    entries = Entries(cell_indices, measures, None if rows.sums is None else rows.sums[Sum.WEIGHT : Sum.SQUARED_VALUE])
    starts = range(0, len(entries), BATCH_ROWS)
    return MeasureTable(cells, [entries.take(slice(start, start + BATCH_ROWS)) for start in starts])


def plan_pairing(subject: SourceCounter, other: SourceCounter, shares_positions: bool) -> Pairing | None:
    first, second = subject.spec.source, other.spec.source
    if False in (first.paired, second.paired):
        return None
    if subject.scan is other.scan:
        return SameInputPairing(subject, other)
    if first.id and second.id:
        return KeptRowsPairing(subject, other, first.id, second.id)
    return KeptRowsPairing(subject, other, POSITION_COLUMN, POSITION_COLUMN) if shares_positions else None


def validate_pair(name: str, tables: SourceTables, subject: SourceTables) -> None:
    first, second = subject.source, tables.source
    if tables.pair is None and second.paired:
        raise CmreportError(
            "pair-impossible",
            "paired is true, but this source shares neither its input nor its ids with the subject.",
            key=("sources", name, "paired"),
        )
    has_other_value = first.value and second.value and first.value != second.value
    if tables.pair is not None and (
        has_other_value or (first.weight, first.frequency) != (second.weight, second.frequency)
    ):
        raise CmreportError(
            "pair-weights-differ",
            "this source has the subject's cases but another weight, frequency or value. Set paired: false.",
            key=("sources", name),
        )
