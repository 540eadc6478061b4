"""Validates the labels of a multilabel source and determines its classes."""

from collections.abc import Iterable
from typing import override

import numpy as np

from cmreport.aggregation.count_table import CountTable, Key, Sum
from cmreport.aggregation.source_tables import SourceTables
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.config import Config
from cmreport.exceptions import CmreportError
from cmreport.metrics.multilabel.counts import ACTUAL_BIT
from cmreport.parsing.labels.errors import LabelError, format_classes_line
from cmreport.parsing.labels.mapping import LabelMapping
from cmreport.parsing.labels.rules import UNKNOWN_LABEL
from cmreport.parsing.labels.sets import map_set_labels
from cmreport.parsing.labels.text import get_natural_sort_key, strip_label

_MAX_INVENTED_SHARE = 0.05  # among hundreds of labels, some rare ones are usually absent from the actual column


class MultilabelEncoder(LabelEncoder):
    """`encode` gives 0 as each entry's actual index, and its number of wrong labels as the predicted one."""

    def __init__(self, tables: SourceTables, config: Config) -> None:
        assert tables.labels is not None
        self.label_tables = tables.labels
        self.class_by_key: dict[str, str] = {}  # by the values of Key.LABEL
        super().__init__(tables, config)

    @override
    def _map_labels(self) -> LabelMapping:
        mapping = map_set_labels(self.label_tables.spellings, self.whole.get_sums(Sum.ROWS).sum(), self.rules)
        self._set_mapping = mapping
        labels = [*mapping.actual.values(), *mapping.predicted.values(), *map(strip_label, self.config.classes)]
        self.class_by_key = {
            self.rules.get_class_key(label): label for label in labels if label and label != UNKNOWN_LABEL
        }
        return LabelMapping({"": None}, {"": None, UNKNOWN_LABEL: UNKNOWN_LABEL}, mapping.merged, None)

    @override
    def _locate_label(self, error: LabelError) -> str:
        return self.label_tables.locate_label(error.column, error.raw_texts)

    @override
    def _list_classes(self) -> list[str]:
        if self.config.classes:
            return [*map(strip_label, self.config.classes)]
        if self.rules.has_fixed_labels:
            return (
                [*self.class_by_key.values()]
                if self.rules.column_labels["actual"]
                else self._sort_classes(self.class_by_key)
            )
        table = self.label_tables.counts[None]
        used = self.missing_rules.compute_row_masks(table).used & (table.get_sums(Sum.CASES) > 0)
        if not used.any() and self.missing_rules.compute_row_masks(self.whole).used.any():
            raise CmreportError("no-labels", "no row has an actual or a predicted label.", location=self.tables.origin)
        return self._sort_classes({*table.keys[Key.LABEL].map(str, object)[used]})

    @override
    def explode_actual_labels(self) -> tuple[CountTable, list[str | None]]:
        table = self.label_tables.counts[None]
        table = table.take(np.flatnonzero(table.keys[Key.LABEL_STATE].map(int, np.intp) & ACTUAL_BIT))
        return table, [*map(self.class_by_key.get, table.keys[Key.LABEL].to_list())]

    def reject_invented_labels(self) -> None:
        """Hamming loss divides by the number of labels, so a model would lower it by predicting new ones."""
        actual, predicted = {*filter(None, self._set_mapping.actual.values())}, self._set_mapping.predicted
        invented = {label for label in predicted.values() if label} - actual - {UNKNOWN_LABEL}
        if self.rules.has_fixed_labels or len(invented) <= _MAX_INVENTED_SHARE * len(actual):
            return
        raise CmreportError(
            "hamming-loss-needs-classes",
            t"labels that are predicted and never actual lower the Hamming loss: {sorted(invented):quoted_list:3}. Add "
            t"unknown: wrong, or list all labels, starting from {format_classes_line(actual | invented)}.",
            location=self.label_tables.locate_label(
                "predicted", {raw for raw in predicted if predicted[raw] in invented}
            ),
        )

    def _sort_classes(self, keys: Iterable[str]) -> list[str]:
        return sorted((self.class_by_key[key] for key in keys), key=get_natural_sort_key)
