"""`evaluate_labels` against scikit-learn."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import capture_error
from sklearn import metrics

import cmreport

RNG = np.random.default_rng(0)
ACTUAL = RNG.integers(0, 3, 200)
PROBABILITIES = (RNG.dirichlet([1, 1, 1], 200) + 0.3 * np.eye(3)[ACTUAL]) / 1.3
PREDICTED = PROBABILITIES.argmax(axis=1)


def to_series(matrix):
    return pd.Series([*matrix], index=range(len(matrix), 0, -1))


def compute_values(*arguments, **keywords):
    return cmreport.evaluate_labels(*arguments, **keywords).metrics().set_index("metric")["value"]


@pytest.mark.parametrize(
    "convert",
    [
        *(np.array, list, tuple, pd.Series, pd.Categorical, pl.Series, pa.array, pd.DataFrame),
        lambda labels: np.reshape(labels, (-1, 1)),
        lambda labels: dict(enumerate(labels)).values(),
    ],
)
def test_each_array_type(convert):
    values = compute_values(convert(ACTUAL.tolist()), convert(PREDICTED.tolist()), average="macro")
    assert values["f1"] == pytest.approx(metrics.f1_score(ACTUAL, PREDICTED, average="macro"))


def test_series_are_matched_by_position_not_index():
    values = compute_values(pd.Series(ACTUAL, index=range(200, 0, -1)), pd.Series(PREDICTED), average="micro")
    assert values["f1"] == pytest.approx(metrics.accuracy_score(ACTUAL, PREDICTED))


@pytest.mark.parametrize("shape", [-1, (-1, 1)])
def test_scores_with_a_threshold(shape):
    actual, scores = ACTUAL == 1, PROBABILITIES[:, 1]
    values = compute_values(actual, None, scores=scores.reshape(shape), threshold=0.4, positive_class=True)
    assert values["recall"] == pytest.approx(metrics.recall_score(actual, scores >= 0.4))
    assert values["roc_auc"] == pytest.approx(metrics.roc_auc_score(actual, scores))


@pytest.mark.parametrize(
    "convert", [np.array, np.ndarray.tolist, pd.DataFrame, to_series, lambda matrix: pl.Series(matrix.tolist())]
)
def test_score_matrix(convert):
    values = compute_values(ACTUAL, PREDICTED, scores=convert(PROBABILITIES), average="macro")
    assert values["roc_auc"] == pytest.approx(metrics.roc_auc_score(ACTUAL, PROBABILITIES, multi_class="ovr"))


@pytest.mark.parametrize(
    "convert", [np.array, np.ndarray.tolist, to_series, lambda matrix: [np.flatnonzero(row).tolist() for row in matrix]]
)
def test_multilabel_matrix_or_label_lists(convert):
    actual, predicted = np.random.default_rng(1).integers(0, 2, (2, 100, 4))
    values = compute_values(convert(actual), convert(predicted), task="multilabel", average="macro")
    assert values["f1"] == pytest.approx(metrics.f1_score(actual, predicted, average="macro"))


@pytest.mark.parametrize(
    ("arguments", "keywords", "expected_code"),
    [
        (([1, 0], [1]), {"positive_class": 1}, "length-mismatch"),
        (([1, 0],), {"positive_class": 1}, "call-invalid"),
        (([1, 0], [1, 0]), {}, "argument-invalid"),
        (("actual", "predicted"), {"positive_class": 1}, "argument-invalid"),
        (([1, 0], None), {"positive_class": 1}, "argument-invalid"),
        (([1, 0], 1), {"positive_class": 1}, "argument-invalid"),
        (([1, 0], np.array(1)), {"positive_class": 1}, "argument-invalid"),
        (([1, 0], [1, 0]), {"positive_class": 1, "score": [0.9, 0.1]}, "argument-invalid"),
        (([1, 0], [1, 0]), {"positive_class": 1, "scores": {0: 0.9, 1: 0.1}}, "argument-invalid"),
        (([1, 0], None), {"positive_class": 1, "scores": np.eye(2), "threshold": 0.5}, "argument-invalid"),
        ((ACTUAL, PROBABILITIES), {"average": "macro"}, "argument-invalid"),
        ((ACTUAL, PREDICTED), {"average": "macro", "segments": ["region"]}, "argument-invalid"),
        ((ACTUAL, PREDICTED), {"average": "macro", "scores": PROBABILITIES, "classes": [0, 1]}, "argument-invalid"),
        (([1, 2], None), {"positive_class": 1, "scores": np.eye(2)}, "argument-invalid"),
        (([1, 2], None), {"positive_class": 1, "scores": pd.DataFrame(np.eye(2))}, "argument-invalid"),
        (([1, 2], [1, 2]), {"average": "macro", "classes": {1, 2}}, "argument-invalid"),
    ],
)
def test_wrong_arguments_are_rejected(arguments, keywords, expected_code):
    assert capture_error(cmreport.evaluate_labels, *arguments, **keywords).code == expected_code


@pytest.mark.parametrize(
    ("actual", "keys"),
    [
        ([1, 2], {"classes": [1, 2]}),
        ([1, 2], {"classes": {1: "a", 2: "b"}.keys()}),
        ([False, True], {}),
        ([0.0, 1.0], {}),
        (["a", "b"], {"relabel": {"a": 0, "b": 1}}),
    ],
)
def test_score_matrix_is_aligned_with_its_labels(actual, keys):
    assert compute_values(actual, None, scores=np.eye(2), positive_class=1, **keys)["f1"] == 1


@pytest.mark.parametrize("labels", [[1, 0, 1], ["1", "0", "1"], [True, False, True]])
def test_masked_label_is_missing(labels):
    actual = np.ma.array(labels, mask=[False, False, True])
    assert compute_values(actual, [1, 0, 0], positive_class=1, missing="drop")["recall"] == 1


def test_masked_row_of_a_score_matrix_is_missing():
    scores = np.ma.array([[0.1, 0.9], [0.9, 0.1], [0.9, 0.1]], mask=[[0, 0], [0, 0], [1, 1]])
    assert compute_values([1, 0, 1], None, scores=scores, positive_class=1, missing="drop")["recall"] == 1


@pytest.mark.parametrize("missing_value", [None, np.nan])
def test_indicator_lists_with_a_missing_value_are_a_matrix(missing_value):
    actual, predicted = [[1, 0], [1, 1], [0, missing_value]], [[0, 1], [1, 1], [0, 0]]
    values = compute_values(actual, predicted, task="multilabel", average="macro", missing="drop")
    assert values["hamming_loss"] == metrics.hamming_loss(actual[:2], predicted[:2])
