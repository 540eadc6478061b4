"""Translates one source's config keys into expressions."""

from collections.abc import Iterable
from functools import cache, cached_property, partial

from cmreport.aggregation.count_table import Key, MissingField, SegmentKey, TableKey
from cmreport.aggregation.dimensions.labels import LabelDimension, MappedDimension
from cmreport.aggregation.dimensions.missing import MissingDimension
from cmreport.aggregation.expressions import Dimension
from cmreport.aggregation.measures import NumberColumn
from cmreport.aggregation.sums import RowSums
from cmreport.aggregation.table_spec import TableSpec
from cmreport.config import Config, Period, Segment, Source
from cmreport.parsing.labels.rules import UNKNOWN_LABEL, LabelColumn, LabelRules, make_prediction_filter
from cmreport.readers.base import ColumnIndex, normalize_column_name
lazy from cmreport.aggregation.dimensions.dates import DayDimension
lazy from cmreport.aggregation.dimensions.extraction import ExtractedLabelDimension, compile_pattern
lazy from cmreport.aggregation.dimensions.ranks import LabelRankDimension, ScoreRankDimension
lazy from cmreport.aggregation.dimensions.scores import BinDimension, TopScoreDimension, make_threshold_dimension
lazy from cmreport.aggregation.ids import ClusterColumn


class SourceSpec:
    """`actual_labels` are the raw texts of the actual column, which only `unknown` without `classes` needs."""

    def __init__(
        self, name: str, source: Source, config: Config, period: Period | None, actual_labels: Iterable[str] = ()
    ) -> None:
        self.name, self.source, self.config = name, source, config
        self.day = DayDimension(period) if period else None
        self.actual: Dimension = LabelDimension(source.actual_column)
        self.scores = tuple(map(NumberColumn, source.score_columns))
        self.cluster = ClusterColumn(source.cluster) if source.cluster else None
        self.sums = RowSums.from_source(source)
        self.rules = LabelRules(config, source)
        self.prediction_filter = make_prediction_filter(config, source, actual_labels)
        self.predictions = {column: self._make_prediction(column) for column in source.predicted_columns}
        self.input_specs = [self]  # of all sources that read the same rows

    def _make_prediction(self, column: str) -> Dimension:
        dimension: Dimension = LabelDimension(column)
        if pattern := self.source.extract:
            dimension = ExtractedLabelDimension(column, compile_pattern(pattern, ("sources", self.name, "extract")))
        return MappedDimension(dimension, self.prediction_filter) if self.prediction_filter else dimension

    @cached_property
    def missing(self) -> MissingDimension:
        scores = [(MissingField.SCORE, score) for score in self.scores]
        return MissingDimension((*scores, *self.sums.columns.items()), self.day)

    @cached_property
    def top_score(self) -> Dimension | None:
        score = self.source.score
        return TopScoreDimension(tuple(score), tuple(score.values())) if isinstance(score, dict) else None

    @cached_property
    def predicted(self) -> Dimension:
        if column := self.source.predicted_column:
            return self.predictions[column]
        return self.top_score or make_threshold_dimension(self.scores[0].column, self.source.fixed_threshold or 0.0)

    @cached_property
    def cases(self) -> TableSpec:
        """The spec of the source's whole table, which every other table extends."""
        dimensions: dict[TableKey, Dimension] = {
            Key.ACTUAL: self.actual,
            Key.PREDICTED: self.predicted,
            Key.MISSING: self.missing,
        }
        return TableSpec(dimensions | ({Key.RANK: rank} if (rank := self._make_rank()) else {}), self.sums)

    @cached_property
    def score_cases(self) -> TableSpec:
        """The cells of the score tables. Each needless key would multiply the memory of rounded scores."""
        predicted = self.predicted
        if len(self.scores) > 2 and not self.config.positive_class:
            predicted = MappedDimension(predicted, cache(self._collapse_prediction))
        return TableSpec({Key.ACTUAL: self.actual, Key.PREDICTED: predicted, Key.MISSING: self.missing}, self.sums)

    def _collapse_prediction(self, raw: str) -> str | bool:
        """Class scores depend on a prediction only if it excludes the row. Return True for any that cannot."""
        text = self.rules.clean_label(raw, "predicted")
        return True if text is not None and self.rules.is_configured_label(text) else raw

    def _make_rank(self) -> Dimension | None:
        if not self.config.top_k:
            return None
        max_rank, get_class = max(self.config.top_k), cache(self.find_class_key)
        if len(self.predictions) > 1:
            actual = MappedDimension(self.actual, partial(get_class, "actual"))
            ranked = [MappedDimension(labels, partial(get_class, "predicted")) for labels in self.predictions.values()]
            return LabelRankDimension(actual, tuple(ranked), max_rank)
        if not isinstance(self.source.score, dict):
            return None
        indices = {get_class("predicted", label): index for index, label in enumerate(self.source.score)}
        return ScoreRankDimension(
            self.actual, self.scores, lambda raw: indices.get(get_class("actual", raw), -1), max_rank
        )

    def find_class_key(self, column: LabelColumn, raw: str | None) -> str | None:
        """Return a key that is equal for all raw texts of one class; None for a missing label."""
        text = None if raw is None else self.rules.clean_label(raw, column)
        return None if text is None else self.rules.get_class_key(text)

    def find_positive_score(self) -> NumberColumn | None:
        if not isinstance(self.source.score, dict):
            return self.scores[0] if self.scores else None
        positive = self.rules.get_class_key(str(self.rules.positive))
        keys = (self.find_class_key("predicted", label) for label in self.source.score)
        return next((score for score, key in zip(self.scores, keys, strict=True) if key == positive), None)

    def make_segment_dimensions(self, segment: Segment) -> dict[TableKey, Dimension]:
        if segment.bins:
            return {SegmentKey(0): BinDimension(segment.column[0], segment.bins, (*segment.bin_names, ""))}
        return {SegmentKey(index): self._make_segment_dimension(column) for index, column in enumerate(segment.column)}

    def _make_segment_dimension(self, column: str) -> Dimension:
        """A segment on any source's predicted column must not store text that `extract` or `unknown` removes."""
        for spec in (self, *self.input_specs):
            if ColumnIndex(spec.source.predicted_columns).find(normalize_column_name(column)):
                return MappedDimension(spec._make_prediction(column), lambda raw: "" if raw == UNKNOWN_LABEL else raw)
        return LabelDimension(column)
