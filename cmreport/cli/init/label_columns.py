"""Finds the columns of the actual and the predicted labels. A name is trusted only where the values fit it."""

from collections.abc import Iterable
from operator import eq
from typing import NamedTuple

import numpy as np

from cmreport.cli.init.class_scores import find_class_scores
from cmreport.cli.init.columns import (
    ACTUAL_NAMES,
    GENERIC_ACTUAL_NAMES,
    PREDICTED_NAMES,
    find_named_column,
    is_probability,
    list_named_columns,
    list_score_columns,
)
from cmreport.cli.init.sample import DataSample, to_snake_case
from cmreport.parsing.labels.text import normalize_label


class LabelColumns(NamedTuple):
    actual: str | None
    predicted: str | None
    is_actual_guess: bool
    is_recoded: bool = False  # the model's own classes are in another coding, which its arrays follow
    score: str | None = None  # a column that is named like predictions, but holds scores


def find_label_columns(sample: DataSample, given_actual: str | None, given_predicted: str | None) -> LabelColumns:
    predicted = given_predicted or _find_predicted_column(sample, given_actual)
    actual = given_actual or find_named_column(sample, ACTUAL_NAMES, excluded=predicted)
    if not predicted:
        return LabelColumns(actual, None, not actual)
    if not given_predicted and sample.has_fractions(predicted) and not sample.has_fractions(actual):
        return LabelColumns(actual, None, not actual, score=predicted)
    if not actual:
        closest = _find_closest_column(sample, sample.list_same_label_columns(predicted), predicted)
        return LabelColumns(closest, predicted, True)
    # Spark's StringIndexer and IndexToString write each side in two codings.
    others = [] if given_predicted else list_named_columns(sample, PREDICTED_NAMES)
    codings = [column for column in others if column != actual and _is_recoding(sample, column, predicted)]
    closest_predicted = _find_closest_column(sample, [predicted, *codings], actual) or predicted
    others = [] if given_actual else _list_other_actual_columns(sample, actual, closest_predicted)
    closest_actual = _find_closest_column(sample, [actual, *others], closest_predicted)
    return LabelColumns(closest_actual, closest_predicted, closest_actual != actual, closest_predicted != predicted)


def _find_predicted_column(sample: DataSample, given_actual: str | None) -> str | None:
    if column := find_named_column(sample, PREDICTED_NAMES, excluded=given_actual):
        return column
    label = find_named_column(sample, ["label"], excluded=given_actual)
    if not label or (class_count := len(sample.get_label_set(label))) < 2:
        return None
    # Hugging Face pipelines and PyCaret 2 write the prediction as label, beside its confidence or the class scores.
    has_confidence = is_probability(sample, "score", minimum=1 / class_count)
    has_other_column = given_actual or sample.list_same_label_columns(label)
    return label if has_confidence or (has_other_column and _follows_from_scores(sample, label)) else None


def _follows_from_scores(sample: DataSample, column: str) -> bool:
    """Whether the highest class score, or a threshold on one score, gives the label of every row."""
    labels, label_set = np.array(sample.get_labels(column)), sample.get_label_set(column)
    class_columns = find_class_scores(sample, [*label_set], {column}).columns
    if len(label_set) > 2 and class_columns:
        top_indexes = np.argmax([*map(sample.get_numbers, class_columns.values())], axis=0)
        return np.array_equal(np.take([*map(normalize_label, class_columns)], top_indexes), labels)
    score_arrays = map(sample.get_numbers, [*class_columns.values(), *list_score_columns(sample)])
    return len(label_set) == 2 and any(
        scores[labels == label].min() >= scores[labels != label].max()
        for scores in score_arrays
        if len(scores)
        for label in label_set
    )


def _list_other_actual_columns(sample: DataSample, actual: str, predicted: str) -> list[str]:
    """Return the columns with the predicted labels that `actual` may be mistaken for."""
    columns = [
        column for column in sample.list_same_label_columns(predicted) if to_snake_case(column) not in PREDICTED_NAMES
    ]
    if to_snake_case(actual) in GENERIC_ACTUAL_NAMES and actual not in columns:  # such as a feature named class
        return columns
    return [column for column in columns if _is_recoding(sample, column, actual)]


def _is_recoding(sample: DataSample, column: str, other: str) -> bool:
    """Whether the labels of the two columns correspond one to one."""
    labels, other_labels = sample.get_labels(column), sample.get_labels(other)
    return len({*zip(labels, other_labels, strict=False)}) == len({*labels}) == len({*other_labels})


def _find_closest_column(sample: DataSample, columns: Iterable[str], other: str) -> str | None:
    """Return the first of the columns that agree most often with `other`."""
    labels = sample.get_labels(other)
    return max(columns, key=lambda column: sum(map(eq, sample.get_labels(column), labels, strict=False)), default=None)
