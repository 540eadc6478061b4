"""The aggregators of a multilabel source's labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.aggregators import Aggregator
from cmreport.aggregation.count_table import CountAccumulator, CountTable, Key, OtherKey, TableKey
from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.aggregation.limits import SPELLINGS_PER_VALUE
from cmreport.aggregation.multilabel.expressions import CombinedStates, collapse_error_count
from cmreport.aggregation.multilabel.label_sets import LabelSets
from cmreport.aggregation.multilabel.states import LabelStates
from cmreport.aggregation.table_spec import TableSpec
from cmreport.config.limits import MAX_CLASSES
from cmreport.parsing.labels.text import make_class_limit_error
from cmreport.utils.categorical import CategoricalArray


def count_labels(cases: CountTable, states: LabelStates, unaveraged_labels: frozenset[str]) -> CountTable:
    """Return the label table of `cases`, which has an entry for each row, without the rows' error counts."""
    predictions = {key: cases.keys[key] for key in (Key.PREDICTED, OtherKey(Key.PREDICTED)) if key in cases.keys}
    statuses: dict[TableKey, CategoricalArray] = {
        key: array.replace_values([*map(collapse_error_count, array.values)]) for key, array in predictions.items()
    }
    return states.aggregate_by_label(cases.with_keys(statuses), 2 ** (1 + len(predictions)) - 1, unaveraged_labels)


class LabelAggregator(Aggregator):
    """Counts each label's states, by the keys of `spec`."""

    def __init__(self, spec: TableSpec, states: CombinedStates, unaveraged_labels: frozenset[str]) -> None:
        self._spec, self._states, self._unaveraged_labels = spec, states, unaveraged_labels
        self.queries = [[spec, states]]
        self._accumulator = CountAccumulator()

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> CountTable:
        return count_labels(encoder.evaluate(self._spec), encoder.evaluate(self._states), self._unaveraged_labels)

    def add(self, part: CountTable) -> None:
        self._accumulator.add(part)

    def get_table(self) -> CountTable:
        return self._accumulator.merge()


@dataclass(eq=False)
class SpellingAggregator(Aggregator):
    """Counts the rows of each raw text in one column of label sets."""

    sets: Expression[LabelSets]
    origin: str
    filter_text: Callable[[str], str] = str

    def __post_init__(self) -> None:
        self.queries = [[self.sets]]
        self.row_counts: Counter[str] = Counter()

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> Counter[str]:
        sets, group_sizes = encoder.evaluate(self.sets), encoder.groups.row_counts
        weights = None if group_sizes is None else group_sizes[sets.rows]
        totals = np.bincount(sets.labels.codes, weights, len(sets.labels.values))
        row_counts: Counter[str] = Counter()
        for text, total in zip(sets.labels.values, totals.tolist(), strict=True):
            row_counts[self.filter_text(text)] += int(total)
        return +row_counts

    def add(self, part: Counter[str]) -> None:
        self.row_counts.update(part)
        if len(self.row_counts) > SPELLINGS_PER_VALUE * MAX_CLASSES:
            raise make_class_limit_error(self.origin)


class SetAggregator(Aggregator):
    """Keeps each row's label sets, to pair them with another input's."""

    def __init__(self, sets: Sequence[Expression[LabelSets]]) -> None:
        self._sets, self.queries = sets, [sets]
        self._parts: list[list[LabelSets]] = []

    def count_batch(self, encoder: BatchEncoder, query_index: int | None = None) -> list[LabelSets]:
        return [*map(encoder.evaluate, self._sets)]

    def add(self, part: list[LabelSets]) -> None:
        self._parts.append(part)

    def get_sets(self) -> list[LabelSets]:
        return [LabelSets.concat(parts) for parts in zip(*self._parts, strict=True)]
