"""Validates label texts before the spellings of each label are merged."""

import re

from cmreport.parsing.labels.errors import LabelError
from cmreport.parsing.labels.text import SCORES_ADVICE, TOTAL_PATTERN, LabelIndex, is_fraction, normalize_label
from cmreport.parsing.labels.validation import LabelValidator

_QUOTED_LIST = re.compile(r"""\[['"][^'"]*['"](,?\s*['"][^'"]*['"])+\]""")


class SpellingValidator(LabelValidator):
    def validate_spellings(self) -> None:
        self._reject_scores()
        self._reject_totals()
        self._reject_lists()
        self._reject_extra_punctuation(
            "actual", [text for text in self.actual if text not in self.predicted], self.labels
        )
        if self.predicted and not self.config.classes:
            self._reject_ambiguous_spellings()
            self._reject_ambiguous_none()

    def _reject_scores(self) -> None:
        fractions = [text for text in self.predicted if is_fraction(text) and not self.rules.is_configured_label(text)]
        if fractions and not any(map(is_fraction, self.actual)):
            message = t"the predicted column holds numbers such as {fractions:list:3}, not labels. {SCORES_ADVICE}"
            raise self._make_error("predictions-are-scores", message, "predicted", fractions[0])

    def _reject_totals(self) -> None:
        """A pivot table's totals would otherwise count as one more class."""
        for label in self.labels if self.source.frequency else ():
            if (TOTAL_PATTERN.fullmatch(label) or label == "All") and not self.rules.is_configured_label(label):
                raise self._make_error(
                    "totals-label",
                    t"the label {label:quoted} looks like a totals row, which would count cases twice. "
                    t"Delete the row; if the label is a class, list it under classes.",
                    "actual" if label in self.actual else "predicted",
                    label,
                )

    def _reject_lists(self) -> None:
        """Each combination of labels would otherwise count as one class."""
        for label in self.actual:
            if _QUOTED_LIST.fullmatch(label) and not self.rules.is_configured_label(label):
                message = t"the label {label:quoted} is a list. Set task: multilabel; if it is one class, list the "
                raise self._make_error("label-is-list", message + t"classes under classes.", "actual", label)

    def _reject_ambiguous_spellings(self) -> None:
        first_spellings: dict[str, str] = {}
        for text in sorted(self.actual.keys() & self.predicted.keys()):
            if (first := first_spellings.setdefault(normalize_label(text), text)) != text:
                raise LabelError(
                    "ambiguous-spellings",
                    t"{first:quoted} and {text:quoted} each occur in both columns, so they may be two classes. "
                    t"List the classes under classes: both spellings to keep them apart, or one to merge them.",
                )

    def _reject_ambiguous_none(self) -> None:
        """Python writes a missing value as None, which is also a plausible class."""
        columns = [name for name, column in self.columns.items() if LabelIndex(column.row_counts).find_variants("None")]
        if len(columns) == 1 and "None" in self.labels and not self.rules.is_configured_label("None"):
            row_count = self.actual["None"] + self.predicted["None"]
            raise self._make_error(
                "ambiguous-none",
                t'"None" is in only one column ({row_count:count:row}). If it is a class, list it under classes; '
                t"if it means missing, add {self._format_relabel('None', '', columns[0])}.",
                columns[0],
                "None",
            )
