"""Classifies the rows of a batch as a build does, and formats them for the `cases` command."""

import json
from collections.abc import Sequence
from typing import override

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.aggregation.collection import ScanResults
from cmreport.aggregation.count_table import Key
from cmreport.aggregation.expressions import BatchEncoder, select_columns
from cmreport.aggregation.measures import NumberColumn
from cmreport.aggregation.multilabel.label_sets import RowStatus
from cmreport.aggregation.multilabel.spec import MultilabelSpec
from cmreport.aggregation.source_counter import SourceCounter
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.multilabel.encoder import MultilabelEncoder
from cmreport.analysis.stored_counts import make_encoder
from cmreport.exceptions import CmreportError
from cmreport.metrics.multilabel.counts import ACTUAL_BIT, PREDICTED_BIT
from cmreport.parsing.labels.rules import UNKNOWN_LABEL
from cmreport.readers.arrays import cast_to_text
from cmreport.readers.base import Batch, ColumnSelection, normalize_column_name
from cmreport.utils.array_types import IntArray, Mask

CASE_KINDS = ("wrong", "false_negative", "false_positive")


class CaseRows:
    """The rows of a binary or multiclass source."""

    def __init__(self, counter: SourceCounter, labels: LabelEncoder) -> None:
        self.reader, self.spec, self.labels = counter.scan.reader, counter.spec, labels

    def select_columns(self, extra_columns: Sequence[str]) -> ColumnSelection:
        selection = select_columns([self.spec.cases])
        for name in (self.spec.source.id, *extra_columns):
            selection.add(name, "text")
        return selection

    def find_correct_rows(self, encoder: BatchEncoder) -> Mask:
        encoded = self.labels.project_to_task(self.labels.encode(encoder.evaluate(self.spec.cases)))
        return encoded.used & (encoded.actual == encoded.predicted)

    def find_wrong_rows(self, encoder: BatchEncoder, kind: str) -> Mask:
        encoded = self.labels.project_to_task(self.labels.encode(encoder.evaluate(self.spec.cases)))
        is_wrong = encoded.used & (encoded.actual != encoded.predicted)
        return is_wrong if kind == "wrong" else is_wrong & (encoded.actual == (kind == "false_negative"))

    def build_table(self, encoder: BatchEncoder, rows: IntArray, extra_columns: Sequence[str]) -> pa.Table:
        """Return `rows` with those of id, actual, predicted and score that the source has, then `extra_columns`."""
        case_id = self.spec.source.id
        columns = {"id": _read_text(encoder.batch, case_id, rows)} if case_id else {}
        columns |= self._build_prediction_columns(encoder, rows)
        extra = {name: _read_text(encoder.batch, name, rows) for name in extra_columns}
        return pa.table(
            columns | {f"{name} (input)" if name in columns else name: text for name, text in extra.items()}
        )

    def _build_prediction_columns(self, encoder: BatchEncoder, rows: IntArray) -> dict[str, pa.Array]:
        table, mapping = encoder.evaluate(self.spec.cases).take(rows), self.labels.mapping
        actual = [*map(mapping.actual.get, table.keys[Key.ACTUAL].to_list())]
        classes = [*self.labels.classes, ""]
        predicted = [classes[index] for index in self.labels.encode(table).predicted.tolist()]
        if column := self.spec.source.predicted_column:  # the input's text explains an unknown prediction
            is_unknown = table.keys[Key.PREDICTED].map(lambda raw: mapping.predicted.get(raw) == UNKNOWN_LABEL, bool)
            indices = np.flatnonzero(is_unknown)
            texts = _read_text(encoder.batch, column, rows[indices]).to_pylist() if len(indices) else []
            for index, text in zip(indices.tolist(), texts, strict=True):
                predicted[index] = text
        columns = {"actual": pa.array(actual, pa.string()), "predicted": pa.array(predicted, pa.string())}
        return columns | ({"score": self._read_scores(encoder, rows, predicted)} if self.spec.scores else {})

    def _read_scores(self, encoder: BatchEncoder, rows: IntArray, predicted: list[str]) -> pa.Array:
        """Of several score columns, return the positive class's, or else the predicted class's."""
        score = self.spec.source.score
        scores = np.full(len(rows), np.nan)
        classes = np.array([self.labels.positive] * len(rows) if self.labels.positive else predicted, object)
        for label, column in score.items() if isinstance(score, dict) else [(None, str(score))]:
            matches = slice(None) if label is None else classes == self.labels.find_score_class(label)
            # Through its shortest text, a float32 score of 0.7 stays 0.7.
            scores[matches] = encoder.evaluate(NumberColumn(column))[rows[matches]].astype(str).astype(float)
        return pa.array(scores, from_pandas=True)


class MultilabelCaseRows(CaseRows):
    """A false negative is a row with a missed label, and a false positive one with an extra label."""

    spec: MultilabelSpec
    labels: MultilabelEncoder

    @override
    def find_wrong_rows(self, encoder: BatchEncoder, kind: str) -> Mask:
        is_wrong = super().find_wrong_rows(encoder, "wrong")
        if kind == "wrong":
            return is_wrong
        states = encoder.evaluate(self.spec.states)
        state = ACTUAL_BIT if kind == "false_negative" else PREDICTED_BIT
        matches = np.bincount(states.rows[states.states == state], minlength=states.row_count) > 0
        if kind == "false_positive":  # a missing prediction counts as every label that is not actual
            is_unpredicted = self.labels.missing_rules.compute_row_masks(encoder.evaluate(self.spec.cases)).unpredicted
            matches |= is_unpredicted & (
                np.bincount(states.rows, minlength=states.row_count) < len(self.labels.classes)
            )
        return is_wrong & matches

    @override
    def _build_prediction_columns(self, encoder: BatchEncoder, rows: IntArray) -> dict[str, pa.Array]:
        states, separator, columns = encoder.evaluate(self.spec.states), self.spec.source.label_separator or "|", {}
        for name, bit in (("actual", ACTUAL_BIT), ("predicted", PREDICTED_BIT)):
            entries = np.flatnonzero(np.isin(states.rows, rows) & (states.states & bit > 0))
            labels: dict[int, list[str]] = {row: [] for row in rows.tolist()}
            for row, key in zip(states.rows[entries].tolist(), states.labels.take(entries).to_list(), strict=True):
                labels[row].append(self.labels.class_by_key[key])
            columns[name] = pa.array([separator.join(sorted(each)) for each in labels.values()], pa.string())
        is_unknown = encoder.evaluate(self.spec.predicted_sets).statuses[rows] == RowStatus.UNKNOWN
        if is_unknown.any():  # the input's text explains an unknown prediction
            texts = _read_text(encoder.batch, str(self.spec.source.predicted_column), rows)
            columns["predicted"] = pc.if_else(is_unknown, texts, columns["predicted"])
        return columns


def make_case_rows(scan: ScanResults, name: str) -> CaseRows:
    counter, tables = scan.counters[name], scan.tables[name]
    return (MultilabelCaseRows if tables.labels else CaseRows)(counter, make_encoder(tables, counter.spec.config))


def _read_text(batch: Batch, name: str, rows: IntArray) -> pa.Array:
    """Return a column's `rows` as text, with lists and records as JSON."""
    if (array := batch.columns.get(normalize_column_name(name))) is None:
        message = t"the column {name:quoted} is not among those that cross_validate reads. Name the id or a feature."
        raise CmreportError("column-not-found", message)
    values = array.take(rows)
    if pa.types.is_nested(values.type):
        return pa.array(
            [json.dumps(value, ensure_ascii=False, default=str) for value in values.to_pylist()], pa.string()
        )
    return cast_to_text(values)
