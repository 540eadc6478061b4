"""What the two validators of label columns share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from string.templatelib import Template

from cmreport.parsing.labels.errors import LabelError, format_classes_line, format_column_summary, format_relabel_line
from cmreport.parsing.labels.rules import UNKNOWN_LABEL, LabelColumn, LabelRules
from cmreport.parsing.labels.text import LabelIndex

_EXTRA_PUNCTUATION = {"actual": ".,;:'\"`", "predicted": ".,;:'\"`!?*()[]“”‘’。 "}


@dataclass(frozen=True)
class ColumnLabels:
    """The row count and the label of each raw text of one column."""

    raw_row_counts: Mapping[str, float]
    labels: dict[str, str | None]

    @cached_property
    def row_counts(self) -> Counter[str]:
        """The rows of each label, without missing and unknown values."""
        counts: Counter[str] = Counter()
        for raw, row_count in self.raw_row_counts.items():
            if (label := self.labels[raw]) not in (None, UNKNOWN_LABEL):
                counts[label] += int(row_count)
        return counts

    def rename_labels(self, names: Mapping[str, str]) -> ColumnLabels:
        labels = {raw: label and names.get(label, label) for raw, label in self.labels.items()}
        return ColumnLabels(self.raw_row_counts, labels)


class LabelValidator:
    """Rejects label columns that would give a plausible but wrong figure."""

    def __init__(self, actual: ColumnLabels, predicted: ColumnLabels, rules: LabelRules) -> None:
        self.columns: dict[LabelColumn, ColumnLabels] = {"actual": actual, "predicted": predicted}
        self.actual, self.predicted = actual.row_counts, predicted.row_counts
        self.rules, self.config, self.source, self.positive = rules, rules.config, rules.source, rules.positive
        self.labels = dict.fromkeys([*self.actual, *self.predicted])

    @property
    def _summary(self) -> Template:
        return format_column_summary(self.actual, self.predicted)

    @property
    def _classes_line(self) -> str:
        return format_classes_line({*self.labels, *filter(None, [self.positive])})

    def _make_error(self, code: str, message: Template, column: LabelColumn, label: str) -> LabelError:
        raw_texts = (raw for raw, text in self.columns[column].labels.items() if text == label)
        return LabelError(code, message, column=column, raw_texts=raw_texts)

    def _format_relabel(self, old: str, new: str, column: LabelColumn) -> str:
        return format_relabel_line(old, new, column, self.rules)

    def _reject_extra_punctuation(
        self, column: LabelColumn, candidates: list[str], labels: Mapping[str, object]
    ) -> None:
        known = LabelIndex([*labels, *filter(None, [self.positive])])
        for label in candidates:
            bare = label.strip(_EXTRA_PUNCTUATION[column])
            if bare != label and (variants := known.find_variants(bare)) and not self.rules.is_configured_label(label):
                raise self._make_error(
                    "stray-mark",
                    t"the {column} label {label:quoted} may be {variants[0]:quoted} with a stray mark. Correct the "
                    t"data, or add {self._format_relabel(label, variants[0], column)}. "
                    t"If it is a separate class, add {self._classes_line}.",
                    column,
                    label,
                )
