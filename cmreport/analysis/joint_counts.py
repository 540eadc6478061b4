"""Builds the joint cells of the subject and a paired source."""

import numpy as np

from cmreport.aggregation.count_table import BreakdownId, CountTable, Key, OtherKey
from cmreport.analysis.counts.breakdowns import Breakdown, SourceBreakdowns
from cmreport.analysis.counts.cells import build_cells
from cmreport.analysis.counts.label_encoding import EncodedLabels, LabelEncoder
from cmreport.analysis.counts.missing_values import count_rows
from cmreport.exceptions import CmreportError
from cmreport.metrics.tasks import TaskType, format_negative_label
from cmreport.parsing.labels.text import LabelIndex
from cmreport.results.counts import Cells, JointCells
from cmreport.utils.array_types import IntArray, Mask
lazy from cmreport.analysis.multilabel.label_cells import LabelCellBuilder


def build_joint_cells(subject: SourceBreakdowns, other: LabelEncoder, pair: CountTable) -> JointCells:
    """Return the cells of the cases that both sources use: in all, and by the subject's groups where counted."""
    _validate_same_actual_labels(subject.encoder, other, pair)
    builder, tables = JointCellBuilder(subject.encoder, other), other.tables
    segments, periods = subject.group_cells(builder.build_pair_cells, tables.pair_segments, tables.pair_periods)
    return {
        "classes": builder.classes,
        "cells": builder.build_pair_cells(None, pair, None),
        "segments": segments,
        "periods": periods,
    }


class JointCellBuilder:
    """`classes` is the union of both sources' classes, starting with the subject's."""

    def __init__(self, subject: LabelEncoder, other: LabelEncoder) -> None:
        self._subject, self._other = subject, other
        subject_classes = LabelIndex(subject.classes)
        self._other_classes = [subject_classes.find(label) or label for label in other.classes]
        self.classes = [*dict.fromkeys(subject.classes + self._other_classes)]
        if subject.positive:
            self.classes = [format_negative_label(subject.positive), subject.positive]

    def _reindex_predictions(self, predicted: IntArray, classes: list[str]) -> IntArray:
        if self._subject.config.task_type is not TaskType.MULTICLASS:
            return predicted
        index_by_class = {label: index for index, label in enumerate(self.classes)}
        return np.array([*(index_by_class[label] for label in classes), len(self.classes)]).take(predicted)

    def encode(self, pair: CountTable) -> tuple[EncodedLabels, EncodedLabels]:
        """Return each source's labels as indices into `classes`. An entry is used if both sources use it."""
        first = self._subject.project_to_task(self._subject.encode(pair))
        second = self._other.project_to_task(self._other.encode(pair.select_other()))
        has_ranks = {Key.RANK, OtherKey(Key.RANK)} <= pair.keys.keys()

        def to_joint_labels(encoded: EncodedLabels, classes: list[str]) -> EncodedLabels:
            predicted = self._reindex_predictions(encoded.predicted, classes)
            return EncodedLabels(first.used & second.used, first.actual, predicted, encoded.rank if has_ranks else None)

        return to_joint_labels(first, self._subject.classes), to_joint_labels(second, self._other_classes)

    def build_pair_cells(self, breakdown_id: BreakdownId, pair: CountTable, breakdown: Breakdown | None) -> Cells:
        subject, other = self._subject, self._other
        first, second = self.encode(pair)
        indices = {"other": second.predicted} | ({} if second.rank is None else {"other_rank": second.rank})
        cells = build_cells(subject.tables.source, pair, first, breakdown, **indices)
        if labels := other.tables.labels:
            builder = LabelCellBuilder([subject, other], self.classes)
            cells["labels"] = builder.build_label_cells(pair, labels.pair_counts[breakdown_id], breakdown)
        return cells


def _validate_same_actual_labels(subject: LabelEncoder, other: LabelEncoder, pair: CountTable) -> None:
    subject_labels = LabelIndex(filter(None, subject.mapping.actual.values()))
    other_labels = {raw: label and (subject_labels.find(label) or label) for raw, label in other.mapping.actual.items()}

    def find_conflicts(table: CountTable) -> Mask:
        first = table.keys[Key.ACTUAL].map(subject.mapping.actual.get, object)
        second = table.select_other().keys[Key.ACTUAL].map(other_labels.get, object)
        return (first != second) & first.astype(bool) & second.astype(bool)

    if (conflicts := find_conflicts(pair)).any() and other.tables.locate_pair_row:
        row_count = count_rows(pair, conflicts)
        raise CmreportError(
            "paired-labels-differ",
            t"two sources give this case different actual labels, as they do in {row_count:count:row} in all. "
            t"Correct the labels. If the sources hold different cases, set paired: false.",
            location=other.tables.locate_pair_row(find_conflicts),
        )
