"""Encodes the raw labels of a source's count tables as class indices."""

from typing import Any, NamedTuple

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key, Sum
from cmreport.aggregation.source_tables import SourceTables
from cmreport.analysis.counts.missing_values import MissingValueRules
from cmreport.config import Config
from cmreport.exceptions import CmreportError
from cmreport.metrics.confusion import binarize_labels
from cmreport.metrics.tasks import format_negative_label
from cmreport.parsing.labels.errors import LabelError
from cmreport.parsing.labels.mapping import LabelMapping, map_labels
from cmreport.parsing.labels.rules import LabelRules
from cmreport.parsing.labels.text import LabelIndex, get_natural_sort_key, strip_label
from cmreport.utils.array_types import IntArray, Mask

_KEY_BY_COLUMN = {"actual": Key.ACTUAL, "predicted": Key.PREDICTED}


class EncodedLabels(NamedTuple):
    """The class indices of each entry of a count table. `predicted` is the class count for a missing prediction."""

    used: Mask
    actual: IntArray
    predicted: IntArray
    rank: IntArray | None = None  # of the actual class among the predictions, with top_k


class LabelEncoder:
    """Validates the labels of one source and determines its classes."""

    def __init__(self, tables: SourceTables, config: Config) -> None:
        self.tables, self.config, self.whole = tables, config, tables.whole
        self.rules = LabelRules(config, tables.source)
        try:
            self.mapping = self._map_labels()
        except CmreportError as error:
            error.location = (
                self._locate_label(error) if isinstance(error, LabelError) and error.raw_texts else tables.origin
            )
            raise
        self.positive = self.mapping.positive
        self.missing_rules = MissingValueRules(self.mapping, config)
        self._validate_truth_has_negatives()
        self.missing_rules.validate_complete(tables)
        self.classes = self._list_classes()
        self._class_indices = {label: index for index, label in enumerate(self.classes)}

    def _map_labels(self) -> LabelMapping:
        actual, predicted = (
            {raw: row_count for raw, row_count in self.whole.sum_by(key).items() if isinstance(raw, str)}
            for key in _KEY_BY_COLUMN.values()
        )
        return map_labels(actual, predicted, self.config, self.tables.source)

    def _locate_label(self, error: LabelError) -> str:
        key, raw_texts = _KEY_BY_COLUMN[error.column], error.raw_texts
        return self.tables.locate_row(lambda table: table.keys[key].map(raw_texts.__contains__, bool))

    def _validate_truth_has_negatives(self) -> None:
        if None in self.whole.keys[Key.ACTUAL].values and self.mapping.has_only_positives:
            raise CmreportError(
                "truth-only-positives",
                t"the truth lists only {self.positive:quoted} cases, so no false positive could be counted. "
                t"Set truth.absent to the label of the cases that it does not list.",
                key=("positive_class",),
            )

    def _list_observed_labels(self) -> set[str]:
        used, unpredicted = self.missing_rules.compute_row_masks(self.whole)
        used &= self.whole.get_sums(Sum.CASES) > 0
        actual = self.whole.keys[Key.ACTUAL].map(self.mapping.actual.get, object)[used]
        predicted = self.whole.keys[Key.PREDICTED].map(self.mapping.predicted.get, object)[used & ~unpredicted]
        return {*actual, *predicted} - {None}

    def _list_classes(self) -> list[str]:
        """Return the classes in display order; of two, the positive class is the second."""
        classes = [*map(strip_label, self.config.classes)] or sorted(
            self._list_observed_labels(), key=get_natural_sort_key
        )
        if self.positive is None:
            return classes
        negatives = [label for label in classes if label != self.positive]
        if len(negatives) == 1:
            return [negatives[0], self.positive]
        if not negatives or any(isinstance(raw, bool) for raw in self.whole.keys[Key.PREDICTED].values):
            return [format_negative_label(self.positive), self.positive]
        return classes if self.positive in classes else sorted([*classes, self.positive], key=get_natural_sort_key)

    def explode_actual_labels(self) -> tuple[CountTable, list[str | None]]:
        """Return a table that has each row once for each of its actual labels, and the label of each entry."""
        return self.whole, self.whole.keys[Key.ACTUAL].map(self.mapping.actual.get, object).tolist()

    def find_score_class(self, name: str) -> str:
        """Return the class that a key of the source's `score` mapping denotes."""
        text = self.rules.clean_label(name, "predicted") or strip_label(name)
        return self.mapping.predicted.get(name) or LabelIndex(self.classes).find(text) or text

    def encode(self, table: CountTable) -> EncodedLabels:
        used, unpredicted = self.missing_rules.compute_row_masks(table)
        actual = table.keys[Key.ACTUAL].map(lambda raw: self._get_class_index(raw, self.mapping.actual), np.intp)
        predicted = table.keys[Key.PREDICTED].map(
            lambda raw: self._get_class_index(raw, self.mapping.predicted), np.intp
        )
        predicted[unpredicted] = len(self.classes)
        rank = table.keys[Key.RANK].map(int, np.intp) if Key.RANK in table.keys else None
        if rank is not None:
            rank[unpredicted] = max(self.config.top_k)
        return EncodedLabels(used & (table.get_sums(Sum.CASES) > 0), actual, predicted, rank)

    def _get_class_index(self, raw: Any, labels: dict[str, str | None]) -> int:
        """A label that is not a class is either part of the negative class, or occurs only in unused rows."""
        return int(raw) if isinstance(raw, int) else self._class_indices.get(labels.get(raw) or "", 0)

    def project_to_task(self, encoded: EncodedLabels) -> EncodedLabels:
        """With a positive class, reduce the indices to 0 (negative) and 1 (positive)."""
        if self.positive is None:
            return encoded
        positive_index = self._class_indices[self.positive]
        return EncodedLabels(
            encoded.used, *binarize_labels(encoded.actual, encoded.predicted, positive_index, len(self.classes))
        )
