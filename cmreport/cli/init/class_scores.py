"""Finds the columns that hold a score for each class."""

from typing import NamedTuple

import numpy as np

from cmreport.cli.init.columns import is_probability, list_score_columns
from cmreport.cli.init.sample import DataSample
from cmreport.parsing.labels.text import normalize_label
from cmreport.readers.base import normalize_column_name

_PREFIXES = ("pred", "prediction_score", "y_proba", "y_score", "probability", "proba", "prob", "score", "p", "logit")
_SUM_TOLERANCE = 0.03  # probabilities may be rounded to two decimals


class ClassScores(NamedTuple):
    columns: dict[str, str]  # by label, in the file's order, because the first of equal scores is the prediction
    is_guess: bool = False
    is_array: bool = False


def find_class_scores(sample: DataSample, labels: list[str], label_columns: set[str | None]) -> ClassScores:
    """Return a column for every label, such as .pred_cat, p0 or probability[0]; else none."""
    for prefix in ("", "p", *(f"{prefix}_" for prefix in _PREFIXES)):
        columns = {label: _find_label_column(sample, prefix, label) for label in labels}
        is_one_to_one = len(set(columns.values())) == len(labels) > 1
        if is_one_to_one and all(column and len(sample.get_numbers(column)) for column in columns.values()):
            return _add_absent_classes(sample, columns, label_columns)
    if array := next(filter(sample.is_array_column, list_score_columns(sample)), None):
        indexes = [*map(str, range(sample.get_array_length(array)))]
        spellings = {normalize_label(label): label for label in labels}
        if spellings.keys() <= {*indexes}:
            return ClassScores({spellings.get(index, index): f"{array}[{index}]" for index in indexes}, is_array=True)
    return ClassScores({})


def _find_label_column(sample: DataSample, prefix: str, label: str) -> str:
    """Return "" if there is none. Snake case drops the sign of -1 or A+, so such a label must appear unchanged."""
    label = normalize_column_name(label)
    has_sign = not (label[:1].isalnum() and label[-1:].isalnum())
    columns = sample.list_matching_columns(prefix + label)
    return next((column for column in columns if label in column or not has_sign), "")


def _add_absent_classes(sample: DataSample, columns: dict[str, str], label_columns: set[str | None]) -> ClassScores:
    """A class without an actual case can still be predicted. Its column is certain only if it completes a sum of 1."""
    labels = {column: label for label, column in columns.items()}
    prefix = min((column[: -len(normalize_column_name(label))] for column, label in labels.items()), key=len)
    others = [
        column
        for column in sample.columns
        if column.startswith(prefix) and column not in {*labels, *label_columns} and len(sample.get_numbers(column))
    ]
    if len(prefix) < 2:  # any column may start with it
        others = [column for column in others if is_probability(sample, column) and sample.has_fractions(column)]
    if _sums_to_one(sample, [*labels]):
        others = []
    labels |= {column: column.removeprefix(prefix) for column in others}
    is_guess = bool(others) and not _sums_to_one(sample, [*labels])
    return ClassScores({labels[column]: column for column in sample.columns if column in labels}, is_guess)


def _sums_to_one(sample: DataSample, columns: list[str]) -> bool:
    return not np.any(abs(np.sum([*map(sample.get_numbers, columns)], axis=0) - 1) > _SUM_TOLERANCE)
