"""Translates a multilabel source's config keys into expressions."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from typing import override

from cmreport.aggregation.expressions import Dimension, Expression
from cmreport.aggregation.multilabel.expressions import (
    CombinedStates,
    ErrorCountDimension,
    ResolvedSets,
    StatusDimension,
)
from cmreport.aggregation.multilabel.label_sets import IndicatorColumns, LabelSets, ListColumn, RowStatus, ScoreColumns
from cmreport.aggregation.source_spec import SourceSpec
from cmreport.config import Config, Period, Source
from cmreport.config.limits import MAX_CLASSES
from cmreport.metrics.multilabel.counts import ACTUAL_BIT, PREDICTED_BIT
from cmreport.parsing.labels.rules import LABEL_COLUMNS, UNKNOWN_LABEL, LabelColumn


def make_label_sets(source: Source, column: LabelColumn) -> Expression[LabelSets]:
    columns = source.actual if column == "actual" else source.predicted
    if columns is None and isinstance(source.score, dict):
        threshold = source.threshold
        thresholds = (
            threshold if isinstance(threshold, dict) else dict.fromkeys(source.score, source.fixed_threshold or 0)
        )
        return ScoreColumns.from_config(source.score, thresholds)
    if isinstance(columns, dict):
        return IndicatorColumns.from_config(columns)
    return ListColumn(columns or column, source.label_separator)


class MultilabelSpec(SourceSpec):
    """In `cases`, a complete row's actual label is 0, and its predicted one is the number of wrong labels."""

    def __init__(
        self, name: str, source: Source, config: Config, period: Period | None, actual_labels: Iterable[str] = ()
    ) -> None:
        super().__init__(name, source, config, period, actual_labels)
        self.filter_prediction = self.prediction_filter or str
        self.raw_sets = {column: make_label_sets(source, column) for column in LABEL_COLUMNS}
        self.actual_sets, self.predicted_sets = (
            ResolvedSets(sets, lru_cache(MAX_CLASSES)(partial(self._resolve_label, column)))
            for column, sets in self.raw_sets.items()
        )
        self.states = CombinedStates({ACTUAL_BIT: self.actual_sets, PREDICTED_BIT: self.predicted_sets})
        self.unaveraged_labels = frozenset(map(self.rules.get_class_key, config.exclude_from_average))
        self.actual, self.scores = StatusDimension(self.actual_sets), ()

    def _resolve_label(self, column: LabelColumn, raw: str) -> str | RowStatus:
        if column == "predicted" and self.filter_prediction(raw) == UNKNOWN_LABEL:
            return RowStatus.UNKNOWN
        if (text := self.rules.clean_label(raw, column)) is not None:
            return self.rules.get_class_key(text)
        return RowStatus.MISSING if self.rules.apply_relabel(raw, column) else RowStatus.COMPLETE

    @cached_property
    @override
    def top_score(self) -> None:
        return None

    @cached_property
    @override
    def predicted(self) -> Dimension:
        return ErrorCountDimension(self.states)
