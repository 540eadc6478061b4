"""Recognizes the columns that scikit-learn, PyCaret, H2O, tidymodels, Spark ML and Hugging Face pipelines write."""

import re

import numpy as np

from cmreport.cli.init.sample import DataSample, to_snake_case
from cmreport.readers.base import normalize_column_name

# In order of preference.
GENERIC_ACTUAL_NAMES = ["reference", "target", "obs", "observed", "label", "labels", "label_ids", "class", "y"]
ACTUAL_NAMES = [
    "actual", "y_true", "ytrue", "y_test", "y_actual", "true_label", "actual_label", "true_class", "actual_class",
    "ground_truth", "truth", "gold", "gold_label", "true", *GENERIC_ACTUAL_NAMES,
]  # fmt: skip
PREDICTED_NAMES = [
    "predicted", "y_pred", "ypred", "y_predicted", "prediction", "prediction_label", "predicted_label", "pred_label",
    "predicted_class", "pred_class", "predictedlabel", "predict", "pred", "preds", "predictions", "y_hat", "yhat",
    "decision",
]  # fmt: skip
FREQUENCY_NAMES = ["frequency", "freq", "count", "counts", "n"]
WEIGHT_NAMES = ["sample_weight", "sample_weights", "weight", "weights"]
_SCORE_NAME = re.compile(
    r"(\w+_)?(scores?|probability|prob[as]?|confidence|logits?|margin|decision_function)(_values)?|p|risk"
)


def list_named_columns(sample: DataSample, names: list[str]) -> list[str]:
    return [column for name in names for column in sample.list_matching_columns(name)]


def find_named_column(sample: DataSample, names: list[str], excluded: str | None = None) -> str | None:
    excluded = excluded and normalize_column_name(excluded)
    columns = filter(sample.is_scalar_column, list_named_columns(sample, names))
    return next((column for column in columns if column != excluded), None)


def list_score_columns(sample: DataSample) -> list[str]:
    """A column called score, or else every numeric or array column with a name such as new_score."""
    columns = [
        column
        for column in sample.columns
        if _SCORE_NAME.fullmatch(to_snake_case(column))
        and (sample.is_array_column(column) or len(sample.get_numbers(column)))
    ]
    return ["score"] if "score" in columns else columns


def is_probability(sample: DataSample, column: str, minimum: float = 0) -> bool:
    scores = sample.get_numbers(column)
    return len(scores) > 0 and not np.any((scores < minimum) | (scores > 1))


def is_logit(sample: DataSample, column: str) -> bool:
    return bool(re.search("logit|margin|decision", column.casefold()) or np.any(sample.get_numbers(column) < 0))


def is_aggregated(sample: DataSample, columns: list[str]) -> bool:
    """Whether no two rows have the same labels, as in a table of counts."""
    return len(set(zip(*map(sample.get_labels, columns), strict=False))) == sample.row_count
