"""Infers the keys score, score_of and threshold."""

import numpy as np

from cmreport.analysis.scores.validation import resembles_confidence
from cmreport.cli.init.class_scores import ClassScores, find_class_scores
from cmreport.cli.init.columns import is_logit, is_probability, list_score_columns
from cmreport.cli.init.label_columns import LabelColumns
from cmreport.cli.init.sample import DataSample
from cmreport.cli.init.settings import PLACEHOLDER, InitOptions, Setting
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import normalize_label
from cmreport.utils.array_types import FloatArray
from cmreport.utils.formatting import format_list


class ScoreInference:
    def __init__(self, sample: DataSample, options: InitOptions, columns: LabelColumns, labels: list[str]) -> None:
        self._sample, self._options, self._columns, self._labels = sample, options, columns, labels
        self._scores = [score] if (score := options.score or columns.score) else list_score_columns(sample)
        class_scores = find_class_scores(sample, labels, {columns.actual, columns.predicted})
        is_unusable = options.score or (class_scores.is_array and columns.is_recoded)
        self.class_scores = ClassScores({}) if is_unusable else class_scores

    def infer_settings(self, positive_class: str | None, has_predictions: bool) -> list[Setting]:
        """Given options replace inferred settings."""
        if positive_class:
            inferred = self._infer_binary_settings(normalize_label(positive_class), has_predictions)
        else:
            inferred = self._describe_class_scores()
        given = self._options.list_settings("score", "threshold")
        return [*{setting.key: setting for setting in (*inferred, *given)}.values()]

    def _infer_binary_settings(self, positive: str, has_predictions: bool) -> list[Setting]:
        own = [column for label, column in self.class_scores.columns.items() if normalize_label(label) == positive]
        if not (columns := own or list(filter(self._is_usable_score_column, self._scores))):
            return []
        column, other_columns = columns[0], columns[1:]
        is_class_logit = bool(own) and not is_probability(self._sample, column)  # means little without the others
        if has_predictions:
            return [Setting("score", column)] if own and not is_class_logit else self._orient_score(column, positive)
        if is_class_logit and not self._options.threshold:
            return self._describe_class_scores()
        self._reject_confidence(column, positive)
        comment = f"or {format_list(other_columns)}" if other_columns else ""
        return [Setting("score", column, comment, is_guess=bool(comment)), self._infer_threshold(column)]

    def _describe_class_scores(self) -> list[Setting]:
        columns, is_guess, _ = self.class_scores
        comment = f"keep only the columns that hold a class's score; the labels are {format_list(self._labels)}"
        return [Setting("score", columns, comment if is_guess else "", is_guess)] if columns else []

    def _is_usable_score_column(self, column: str) -> bool:
        return column == self._options.score or self._sample.is_scalar_column(column)

    def _find_score_ranges(self, column: str, positive: str) -> FloatArray | None:
        """Return the (lowest, highest) score of the negative and of the positive predictions, if there are both."""
        scores, predictions = self._sample.get_numbers(column), self._sample.get_labels(self._columns.predicted or "")
        if not predictions or not len(scores):
            return None
        is_flagged = np.array(predictions) == positive
        sides = [scores[is_side & ~np.isnan(scores)] for is_side in (~is_flagged, is_flagged)]
        return np.array([(side.min(), side.max()) for side in sides]) if all(map(len, sides)) else None

    def _is_confidence(self, ranges: FloatArray | None) -> bool:
        return ranges is not None and len(self._labels) == 2 and resembles_confidence(ranges, 2)

    def _orient_score(self, column: str, positive: str) -> list[Setting]:
        """Use the predictions to tell a positive-class score from a confidence or an unrelated number."""
        if self._is_confidence(ranges := self._find_score_ranges(column, positive)):
            return [Setting("score", column), Setting("score_of", "predicted", "the score is a confidence")]
        if ranges is not None and ranges[1, 0] >= ranges[0, 1]:
            return [Setting("score", column)]
        return [Setting("score", column, "adds curves, if higher means more likely positive", is_enabled=False)]

    def _reject_confidence(self, column: str, positive: str) -> None:
        if self._is_confidence(self._find_score_ranges(column, positive)):
            raise CmreportError(
                "threshold-on-confidence",
                t"{column:quoted} appears to be the confidence in {self._columns.predicted:quoted}, which is high for "
                t"both classes. Remove --threshold, or pass the positive class's probability as --score.",
            )

    def _infer_threshold(self, column: str) -> Setting:
        value = (
            "0" if is_logit(self._sample, column) else "0.5" if is_probability(self._sample, column) else PLACEHOLDER
        )
        return Setting("threshold", value, "the threshold that the model uses", is_guess=True)
