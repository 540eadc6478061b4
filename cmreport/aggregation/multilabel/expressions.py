"""Expressions that derive a multilabel source's count tables from its label sets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.expressions import BatchEncoder, CompositeExpression, Expression
from cmreport.aggregation.multilabel.label_sets import LabelSets, RowStatus
from cmreport.aggregation.multilabel.states import LabelStates
from cmreport.metrics.multilabel.counts import ACTUAL_BIT, PREDICTED_BIT
from cmreport.parsing.labels.rules import UNKNOWN_LABEL
from cmreport.utils.categorical import CategoricalArray

# An incomplete row has the raw label that it would have in a single-label source, so the same rules exclude it.
_RAW_LABEL_BY_STATUS = {RowStatus.UNKNOWN: UNKNOWN_LABEL, RowStatus.MISSING: "", RowStatus.NOT_IN_TRUTH: None}


@dataclass(frozen=True, eq=False)
class ResolvedSets(CompositeExpression[LabelSets]):
    """Label sets with a key in place of each raw text. An incomplete row has no labels."""

    raw: Expression[LabelSets]
    resolve: Callable[[str], str | RowStatus]  # a key; or COMPLETE for text that is no label, or the row's status

    def list_operands(self) -> list[Expression[LabelSets]]:
        return [self.raw]

    def encode(self, encoder: BatchEncoder) -> LabelSets:
        sets = encoder.evaluate(self.raw)
        keys = CategoricalArray(sets.labels.codes, [*map(self.resolve, sets.labels.values)])
        if all(isinstance(key, str) for key in keys.values) and not sets.statuses.any():
            return LabelSets(sets.rows, keys, sets.statuses)
        statuses = sets.statuses.copy()
        np.maximum.at(statuses, sets.rows, keys.map(lambda key: 0 if isinstance(key, str) else key, np.uint8))
        kept = np.flatnonzero(keys.map(lambda key: isinstance(key, str), bool) & (statuses[sets.rows] == 0))
        return LabelSets(sets.rows[kept], keys.take(kept).remove_unused(), statuses)


@dataclass(frozen=True, eq=False)
class CombinedStates(CompositeExpression[LabelStates]):
    sets_by_bit: Mapping[int, Expression[LabelSets]]

    def list_operands(self) -> list[Expression[LabelSets]]:
        return [*self.sets_by_bit.values()]

    def encode(self, encoder: BatchEncoder) -> LabelStates:
        return LabelStates.from_label_sets({bit: encoder.evaluate(sets) for bit, sets in self.sets_by_bit.items()})


@dataclass(frozen=True, eq=False)
class StatusDimension(CompositeExpression[CategoricalArray]):
    """0 for a complete label set, else the raw label that a single-label source would have."""

    sets: Expression[LabelSets]

    def list_operands(self) -> list[Expression[LabelSets]]:
        return [self.sets]

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        statuses = encoder.evaluate(self.sets).statuses
        return CategoricalArray(statuses, [0, *_RAW_LABEL_BY_STATUS.values()][: statuses.max() + 1])


@dataclass(frozen=True, eq=False)
class ErrorCountDimension(CompositeExpression[CategoricalArray]):
    """The number of wrong labels in a row, or the value of `StatusDimension` if the prediction is incomplete."""

    states: CombinedStates

    def list_operands(self) -> list[CombinedStates]:
        return [self.states]

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        error_counts = encoder.evaluate(self.states).count_differences(ACTUAL_BIT, PREDICTED_BIT)
        statuses, maximum = encoder.evaluate(self.states.sets_by_bit[PREDICTED_BIT]).statuses, error_counts.max()
        codes = np.where(statuses, maximum + statuses, error_counts)
        return CategoricalArray(codes, [*range(maximum + 1), *_RAW_LABEL_BY_STATUS.values()])


def collapse_error_count(value: object) -> object:
    """Return the value of `StatusDimension` for one of `ErrorCountDimension`."""
    return 0 if isinstance(value, int) else value
