"""Counts the labels of two multilabel sources on the same cases."""

from abc import abstractmethod
from typing import override

import numpy as np

from cmreport.aggregation.expressions import BatchEncoder
from cmreport.aggregation.label_tables import TablesByBreakdown
from cmreport.aggregation.multilabel.aggregators import LabelAggregator, SetAggregator, count_labels
from cmreport.aggregation.multilabel.expressions import CombinedStates
from cmreport.aggregation.multilabel.label_sets import LabelSets
from cmreport.aggregation.multilabel.spec import MultilabelSpec
from cmreport.aggregation.multilabel.states import LabelStates
from cmreport.aggregation.pairing import KeptRowsPairing, Pairing
from cmreport.aggregation.source_tables import SourceTables
from cmreport.exceptions import CmreportError
from cmreport.metrics.multilabel.counts import ACTUAL_BIT, OTHER_BIT, PREDICTED_BIT
from cmreport.utils.array_types import Mask

_OTHER_ACTUAL_BIT = 8
_BITS = ACTUAL_BIT, PREDICTED_BIT, _OTHER_ACTUAL_BIT, OTHER_BIT


class JointStates(CombinedStates):
    @override
    def encode(self, encoder: BatchEncoder) -> LabelStates:
        states = super().encode(encoder)
        actual_sets = (encoder.evaluate(self.sets_by_bit[bit]) for bit in (ACTUAL_BIT, _OTHER_ACTUAL_BIT))
        if (conflicts := _find_conflicts(states, *actual_sets)).any():
            raise _make_conflict_error(encoder.batch.locate(int(conflicts.argmax())))
        return states


class LabelPairing(Pairing):
    """Adds the joint label tables to the tables of cases that `pairing` fills."""

    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing.subject, pairing.other)
        subject, other = pairing.subject.spec, pairing.other.spec
        assert isinstance(subject, MultilabelSpec) and isinstance(other, MultilabelSpec)
        self.pairing, self.unaveraged_labels = pairing, subject.unaveraged_labels
        self.subject_sets, self.other_sets = ([spec.actual_sets, spec.predicted_sets] for spec in (subject, other))

    @abstractmethod
    def count_labels(self, tables: SourceTables) -> TablesByBreakdown: ...

    @override
    def fill_tables(self, tables: SourceTables) -> None:
        self.pairing.fill_tables(tables)
        if tables.labels and tables.pair is not None:
            tables.labels.pair_counts = self.count_labels(tables)


class SameInputLabelPairing(LabelPairing):
    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing)
        states = JointStates(dict(zip(_BITS, [*self.subject_sets, *self.other_sets], strict=True)))
        pair = pairing.subject.spec.cases.pair_with(pairing.other.spec.cases)
        self._aggregators = {
            breakdown: pairing.subject.register(
                LabelAggregator(pair.with_dimensions(extra), states, self.unaveraged_labels)
            )
            for breakdown, extra in pairing.breakdowns.items()
        }

    @override
    def count_labels(self, tables: SourceTables) -> TablesByBreakdown:
        return {breakdown: aggregator.get_table() for breakdown, aggregator in self._aggregators.items()}


class KeptRowsLabelPairing(LabelPairing):
    """Keeps the label sets of both inputs in memory."""

    pairing: KeptRowsPairing

    def __init__(self, pairing: KeptRowsPairing) -> None:
        super().__init__(pairing)
        self._subject_sets = pairing.subject.register(SetAggregator(self.subject_sets))
        self._other_sets = pairing.other.register(SetAggregator(self.other_sets))

    @override
    def count_labels(self, tables: SourceTables) -> TablesByBreakdown:
        indices = self.pairing.match_rows()
        assert indices is not None and tables.locate_pair_row
        subject_sets = [sets.reorder_rows(np.argsort(indices)) for sets in self._subject_sets.get_sets()]
        sets = dict(zip(_BITS, [*subject_sets, *self._other_sets.get_sets()], strict=True))
        states = LabelStates.from_label_sets(sets)
        if (conflicts := _find_conflicts(states, sets[ACTUAL_BIT], sets[_OTHER_ACTUAL_BIT])).any():
            raise _make_conflict_error(tables.locate_pair_row(lambda _: conflicts))
        rows = self.pairing.join_rows(indices)
        return {breakdown: count_labels(table, states, self.unaveraged_labels) for breakdown, table in rows.items()}


def plan_label_pairing(pairing: Pairing) -> LabelPairing:
    return KeptRowsLabelPairing(pairing) if isinstance(pairing, KeptRowsPairing) else SameInputLabelPairing(pairing)


def _find_conflicts(states: LabelStates, first: LabelSets, second: LabelSets) -> Mask:
    is_complete = (first.statuses == 0) & (second.statuses == 0)
    return is_complete & (states.count_differences(ACTUAL_BIT, _OTHER_ACTUAL_BIT) > 0)


def _make_conflict_error(location: str) -> CmreportError:
    return CmreportError(
        "paired-labels-differ",
        "two sources give this case different actual labels. Correct the labels. If the sources hold different "
        "cases, set paired: false.",
        location=location,
    )
