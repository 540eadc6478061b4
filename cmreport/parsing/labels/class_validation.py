"""Validates the merged labels against each other and against the config."""

import re

from cmreport.exceptions import format_suggestion
from cmreport.parsing.labels.errors import LabelError
from cmreport.parsing.labels.rules import UNKNOWN_LABEL, has_unknown_rule
from cmreport.parsing.labels.text import SCORES_ADVICE, LabelIndex, normalize_label
from cmreport.parsing.labels.validation import LabelValidator

_FREE_TEXT_EXTRA_WORDS = 3
_RELABEL_ADVICE = "If the columns name the same classes differently, map one to the other with relabel."
_COLUMNS_ADVICE = "A list of 0/1 columns names the labels too. Otherwise write {LABEL: COLUMN} for each label."
_EXTRACT_ADVICE = "Check that extract matches the predicted text, with its letter case, and that its group is a label."
_UNKNOWN_ADVICE = "To count predictions that are not a class as errors, add unknown: wrong."


class ClassValidator(LabelValidator):
    def validate_classes(self) -> None:
        if self.config.classes:
            self._reject_unlisted_labels()
        self._validate_positive_class()
        self._validate_unknown_rule()
        if min(len(self.actual), len(self.predicted)) > 1 and self.actual.keys().isdisjoint(self.predicted):
            advice = _COLUMNS_ADVICE if self.rules.column_labels["actual"] else _RELABEL_ADVICE
            raise LabelError("no-shared-label", t"the two columns share no label. {advice}{self._summary}")
        if not self.config.classes:
            self._reject_extra_negatives()
            self._reject_ignore_index()
            self._reject_never_actual()

    def _reject_unlisted_labels(self) -> None:
        classes = self.config.classes
        for name, column in self.columns.items():
            if unlisted := sorted(label for label in column.row_counts if self.rules.configured.find(label) is None):
                advice = f" {_UNKNOWN_ADVICE}" if name == "predicted" and self.source.predicted_column else ""
                raise self._make_error(
                    "label-not-in-classes",
                    t"the {name} column has {unlisted:quoted_list}, but classes allows only {classes:list}. Correct "
                    t"the data, or extend classes or relabel.{format_suggestion(unlisted[0], classes)}{advice}",
                    name,
                    unlisted[0],
                )

    def _validate_positive_class(self) -> None:
        label, classes = self.config.positive_class, self.config.classes
        if label and classes and self.positive is None:
            message = t"positive_class {label:quoted} is not in classes.{format_suggestion(label, classes)}"
            raise LabelError("positive-class-not-in-classes", message, key=("positive_class",))
        if self.positive and self.actual and not classes and self.positive not in self.labels:
            advice = t"{format_suggestion(self.positive, self.actual)}"
            if target := self.config.get_relabel(self.source, "actual").get(self.positive):
                advice = t" relabel turns it into {target:quoted}, so write that."
            elif not advice.values[0]:
                advice = t" If this data has no such case, list it under classes."
            message = t"positive_class {self.positive:quoted} is in neither column.{advice}{self._summary}"
            raise LabelError("positive-class-not-found", message, key=("positive_class",))

    def _validate_unknown_rule(self) -> None:
        if not has_unknown_rule(self.config, self.source):
            return
        if not self.predicted and UNKNOWN_LABEL in self.columns["predicted"].labels.values():
            advice = _EXTRACT_ADVICE if self.source.extract else f"{_RELABEL_ADVICE} {SCORES_ADVICE}"
            message = t"no predicted label is a class. {advice}{self._summary}"
            raise LabelError("all-predictions-unknown", message)
        is_complete = self.config.classes or (self.positive in self.actual and len(self.actual) == 2)
        if self.config.unknown == "drop" and not is_complete:
            raise LabelError(
                "unknown-drop-needs-classes",
                t"unknown: drop needs classes here, because it would drop each error that predicts a class without "
                t"actual cases. List every class that the model can predict, starting from {self._classes_line}.",
                key=("unknown",),
            )

    def _reject_extra_negatives(self) -> None:
        """With a threshold, no predicted label shows which actual labels are classes."""
        negatives = [label for label, _ in self.actual.most_common() if label != self.positive]
        if self.source.predicted_column is None and isinstance(self.source.score, str) and len(negatives) > 1:
            label = negatives[-1]
            raise self._make_error(
                "several-negative-labels",
                t"with a threshold, {negatives:quoted_list} would all count as negative. If {label:quoted} means that "
                t"the outcome is not known, add {self._format_relabel(label, '', 'actual')} and "
                t"missing: {{actual: drop}}. If it is a spelling of a class, relabel it to that class. "
                t"If all are negative classes, add {self._classes_line}.{self._summary}",
                "actual",
                label,
            )

    def _reject_ignore_index(self) -> None:
        if sum(normalize_label(label).isdecimal() for label in self.labels) < 2:
            return
        for label in self.actual:
            is_negative = re.fullmatch(r"-\d+(\.\d+)?", normalize_label(label))
            if (
                is_negative
                and label not in self.predicted
                and self.predicted
                and not self.rules.is_configured_label(label)
            ):
                raise self._make_error(
                    "ignore-index",
                    t"the label {label:quoted} is only ever actual ({self.actual[label]:count:row}), so it may mark "
                    t"rows without a label. If so, add {self._format_relabel(label, '', 'actual')} and "
                    t"missing: {{actual: drop}}. If it is a class, add {self._classes_line}.",
                    "actual",
                    label,
                )

    def _reject_never_actual(self) -> None:
        known = LabelIndex(filter(None, (self.positive, *self.rules.column_classes)))
        extra = [label for label, _ in self.predicted.most_common() if label not in self.actual]
        extra = [label for label in extra if not known.find_variants(label)]
        if not extra or not self.actual:
            return
        self._reject_extra_punctuation("predicted", extra, self.actual)
        self._reject_unpredicted_positive_class(extra)
        self._reject_free_text(extra)
        self._reject_third_label(extra)
        self._reject_too_many_labels(extra)

    def _reject_unpredicted_positive_class(self, extra: list[str]) -> None:
        if self.positive and self.positive not in self.predicted:
            raise LabelError(
                "positive-class-never-predicted",
                t"{self.positive:quoted} is never predicted, while {extra[0]:quoted} is predicted and never actual. "
                t"{_RELABEL_ADVICE} {_UNKNOWN_ADVICE} If both are classes, add {self._classes_line}.{self._summary}",
            )

    def _reject_free_text(self, extra: list[str]) -> None:
        min_word_count = max(len(label.split()) for label in self.actual) + _FREE_TEXT_EXTRA_WORDS
        if free_text := [label for label in extra if len(label.split()) >= min_word_count]:
            message = t"the prediction {free_text[0]:quoted} is free text, not a class. {_UNKNOWN_ADVICE} "
            message += t"To take the label from the text, set extract or relabel; if it is a class, list the classes."
            raise self._make_error("free-text-prediction", message, "predicted", free_text[0])

    def _reject_third_label(self, extra: list[str]) -> None:
        if self.positive and 2 in (len(self.actual), len({self.positive, *self.actual})):
            raise self._make_error(
                "third-predicted-label",
                t"{extra[0]:quoted} is predicted and never actual, so it would count as a negative prediction. "
                t"{_UNKNOWN_ADVICE} If it is a spelling of a class, relabel it to that class. "
                t"If it really is a negative class, add {self._classes_line}.{self._summary}",
                "predicted",
                extra[0],
            )

    def _reject_too_many_labels(self, extra: list[str]) -> None:
        if len(extra) > len(self.actual) >= 2:
            raise self._make_error(
                "too-many-predicted-labels",
                t"{len(extra):count:predicted label} such as {extra[0]:quoted} are never actual, against "
                t"{len(self.actual):count:actual label}. {_UNKNOWN_ADVICE} {_RELABEL_ADVICE} "
                t"If all are classes, list them under classes.{self._summary}",
                "predicted",
                extra[0],
            )
