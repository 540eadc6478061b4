"""Adds out-of-fold predictions to a table of features, as scikit-learn's cross_val_predict makes them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cmreport.aggregation.count_table import CountTable
from cmreport.aggregation.estimators import make_estimator, predict_out_of_fold, translate_class_weights
from cmreport.aggregation.expressions import BatchEncoder
from cmreport.aggregation.ids import ClusterColumn
from cmreport.aggregation.plan import InputPlan
from cmreport.config import Config, Segment, Source
from cmreport.config.models import CrossValidate
from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.parsing.labels.mapping import map_labels
from cmreport.readers.arrays import read_labels
from cmreport.readers.base import (
    BatchTask,
    ColumnIndex,
    ColumnSelection,
    Reader,
    WrappingReader,
    make_batch_task,
    make_internal_column_name,
    make_no_rows_error,
    normalize_column_name,
)
from cmreport.readers.numbers import read_numbers
from cmreport.utils.array_types import FloatArray, IntArray
from cmreport.utils.categorical import CategoricalArray

_GENERATED_COLUMN = re.compile(r"unnamed: \d+|__index_level_\d+__|\0.*")  # pandas' index, or one of cmreport's


class Targets(NamedTuple):
    rows: IntArray  # those with an actual label
    values: NDArray[Any]  # what the estimator learns for each of them
    by_label: dict[str, Any]
    predictions: list[Any]  # the raw prediction for each of the sorted distinct values


class InMemoryReader(WrappingReader):
    """Another reader's rows, to which columns can be added."""

    def __init__(self, reader: Reader, selection: ColumnSelection) -> None:
        super().__init__(reader)
        self.batches = list(reader.iter_batches(selection))
        self.row_count = sum(batch.length for batch in self.batches)

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        return map(make_batch_task, self.batches)

    def add_column(self, name: str, values: CategoricalArray | FloatArray, rows: IntArray) -> None:
        """Rows outside `rows` have no actual label. They get the first value, and `missing.actual` applies to them."""
        indices = np.zeros(self.row_count, np.intp)
        indices[rows] = np.arange(len(rows))
        for batch in self.batches:
            batch_indices, indices = indices[: batch.length], indices[batch.length :]
            if isinstance(values, CategoricalArray):
                batch.encoded_labels[name] = values.take(batch_indices)
            else:
                batch.columns[name] = pa.array(values[batch_indices])


def check_features(plan: InputPlan) -> None:
    for name, source in plan.sources.items():
        if source.cross_validate:
            make_estimator(source.cross_validate, ("sources", name, "cross_validate"))
    plan.reader.validate_columns(_select_columns(plan))


def add_predictions(plan: InputPlan) -> None:
    """Read the input into memory, and point each source with `cross_validate` at its new columns."""
    plan.reader = reader = InMemoryReader(plan.reader, _select_columns(plan))
    if not reader.row_count:
        raise make_no_rows_error(reader.origin)
    for name, source in plan.sources.items():
        if source.cross_validate:
            plan.sources[name] = _predict_source(reader, name, source, source.cross_validate, plan.config)
            plan.fold_segments[name] = Segment.model_construct(column=(make_internal_column_name(name, "fold"),))


def _select_columns(plan: InputPlan) -> ColumnSelection:
    # The predictions do not exist yet, so the actual column stands in for them.
    sources = {
        name: source.model_copy(update={"predicted": source.actual}) if source.cross_validate else source
        for name, source in plan.sources.items()
    }
    selection = replace(plan, sources=sources).make_scan()[0].select_columns()
    for source in plan.sources.values():
        selection.add(source.id, "text")
        if settings := source.cross_validate:
            selection.includes_all |= not settings.features
            for name in settings.features:
                selection.add(name, "number")
    return selection


def _predict_source(
    reader: InMemoryReader, name: str, source: Source, settings: CrossValidate, config: Config
) -> Source:
    key, make_name = ("sources", name, "cross_validate"), partial(make_internal_column_name, name)
    estimator, targets = make_estimator(settings, key), _read_targets(reader, source, config)
    _validate_class_sizes(targets, settings.folds, reader.origin, key)
    translate_class_weights(estimator, targets.by_label)
    features = _read_features(reader, source, settings, key)[targets.rows]
    clusters = None
    if source.cluster:
        cluster = ClusterColumn(source.cluster)
        clusters = np.concatenate([BatchEncoder(batch).evaluate(cluster) for batch in reader.batches])[targets.rows]
    folds, classes, scores = predict_out_of_fold(estimator, features, targets.values, clusters, settings.folds, key)
    fold_names = [str(index + 1) for index in range(settings.folds)]
    reader.add_column(make_name("fold"), CategoricalArray(folds, fold_names), targets.rows)
    reader.add_column(make_name("predicted"), CategoricalArray(classes, targets.predictions), targets.rows)
    predicted = make_name("predicted") if source.threshold is None else None
    if scores is None:
        if source.threshold is not None:
            message = t"{settings.estimator} gives no scores, so threshold cannot apply."
            raise CmreportError("estimator-without-scores", message, key=key)
        return source.model_copy(update={"predicted": predicted})
    columns = {label: make_name("score", str(index)) for index, label in enumerate(targets.predictions)}
    for column, class_scores in zip(columns.values(), scores.T, strict=True):
        reader.add_column(column, class_scores, targets.rows)
    score = columns[True] if config.positive_class else columns
    return source.model_copy(update={"predicted": predicted, "score": score})


def _read_targets(reader: InMemoryReader, source: Source, config: Config) -> Targets:
    actual = CategoricalArray.concat([read_labels(batch, source.actual_column) for batch in reader.batches])
    row_counts = CountTable({0: actual.remove_unused()}).sum_by(0)
    try:
        mapping = map_labels({raw: count for raw, count in row_counts.items() if raw is not None}, {}, config, source)
    except CmreportError as error:
        error.location = reader.origin
        raise
    raw_by_label = {label: raw for raw, label in sorted(mapping.actual.items()) if label is not None}
    by_label: dict[str, Any] = {label: label for label in raw_by_label}
    if mapping.positive:
        by_label = {label: label == mapping.positive for label in raw_by_label}
    elif all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in raw_by_label):
        by_label = {label: int(label) for label in raw_by_label}  # scikit-learn sorts numbers and text differently
    rows = np.flatnonzero(actual.map(lambda raw: mapping.actual.get(raw) is not None, bool))
    values = np.array([by_label[str(mapping.actual[raw])] for raw in actual.take(rows).to_list()])
    raw_by_target = {by_label[label]: raw for label, raw in raw_by_label.items()}
    predictions = [target if mapping.positive else raw_by_target[target] for target in np.unique(values).tolist()]
    return Targets(rows, values, by_label, predictions)


def _validate_class_sizes(targets: Targets, fold_count: int, origin: str, key: ConfigKey) -> None:
    sizes = np.unique(targets.values, return_counts=True)[1]
    if len(sizes) < 2 or sizes.min() < fold_count:
        reason = t"its rarest class has {int(sizes.min()):count:row}" if len(sizes) > 1 else t"it has one class"
        message = t"{origin} cannot be split into {fold_count} stratified folds: {reason}."
        raise CmreportError("folds-impossible", message, key=key)


def _read_features(reader: InMemoryReader, source: Source, settings: CrossValidate, key: ConfigKey) -> FloatArray:
    if ColumnIndex(settings.features).find(normalize_column_name(source.actual_column)):
        raise CmreportError("features-include-actual", "features includes the column of actual labels.", key=key)
    roles = {
        normalize_column_name(name)
        for name in (source.actual_column, source.id, source.weight, source.cluster, source.value)
        if name
    }
    names = list(settings.features) or [
        name for name in reader.batches[0].columns if name not in roles and not _GENERATED_COLUMN.fullmatch(name)
    ]
    if not names or any(normalize_column_name(name) not in batch.columns for batch in reader.batches for name in names):
        message = t"{reader.origin} has no feature columns, or not the same ones throughout."
        raise CmreportError("features-missing", message, key=key)
    try:
        return np.vstack([np.column_stack([read_numbers(batch, name) for name in names]) for batch in reader.batches])
    except CmreportError as error:
        message = t"{error.text} Features must be numbers; choose them with cross_validate.features."
        raise CmreportError("feature-not-numeric", message, location=error.location) from None
