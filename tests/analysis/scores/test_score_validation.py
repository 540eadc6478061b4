import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject, flatten_results
from synthetic_scores import make_class_scores, make_scored_frame

PREDICTED_SOURCE = {"predicted": "predicted", "score": "score"}
CONFIDENCE_SOURCE = {"predicted": "predicted", "score": "confidence"}


@pytest.fixture
def frame():
    frame = make_scored_frame(2)
    predicted = np.where(frame.score >= 0.5, "fraud", "legit")
    return frame.assign(predicted=predicted, confidence=np.maximum(frame.score, 1 - frame.score))


def test_confidence_requires_score_of(frame):
    error = capture_error(evaluate_subject, CONFIDENCE_SOURCE, frame)
    assert error.code == "score-of-required"
    assert "\n  score_of: predicted" in str(error)


@pytest.mark.parametrize("threshold", [0.3, 0.7])
def test_confidence_at_another_threshold_requires_score_of(frame, threshold):
    is_flagged = frame.score >= threshold
    frame["predicted"] = np.where(is_flagged, "fraud", "legit")
    frame["confidence"] = np.where(is_flagged, frame.score, 1 - frame.score)
    assert capture_error(evaluate_subject, CONFIDENCE_SOURCE, frame).code == "score-of-required"


def test_score_of_predicted_equals_the_positive_score(frame):
    keys = {"metric": "roc_auc", "segments": ["region"]}
    expected = evaluate_subject(PREDICTED_SOURCE, frame, **keys)["scores"]
    scores = evaluate_subject(CONFIDENCE_SOURCE | {"score_of": "predicted"}, frame, **keys)["scores"]
    assert flatten_results(scores) == pytest.approx(flatten_results(expected))


def test_score_of_positive_keeps_the_scores(frame):
    subject = evaluate_subject(CONFIDENCE_SOURCE | {"score_of": "positive"}, frame)
    assert subject["metrics"]["brier"]["value"] == pytest.approx(np.mean((frame.is_positive - frame.confidence) ** 2))


def test_high_scores_that_a_threshold_separates_are_accepted(frame):
    subject = evaluate_subject(PREDICTED_SOURCE, frame.assign(score=0.5 + frame.score / 2))
    assert subject["metrics"]["roc_auc"]["value"] > 0.7


def test_confidence_without_a_prediction_is_not_scored(frame):
    source, keys = CONFIDENCE_SOURCE | {"score_of": "predicted"}, {"missing": {"predicted": "wrong"}}
    expected = evaluate_subject(source, frame[50:])["metrics"]["brier"]["value"]
    frame.loc[:49, "predicted"] = None
    assert evaluate_subject(source, frame, **keys)["metrics"]["brier"]["value"] == pytest.approx(expected)


def test_confidence_in_percent_is_rejected(frame):
    source, frame = CONFIDENCE_SOURCE | {"score_of": "predicted"}, frame.assign(confidence=frame.confidence * 100)
    assert capture_error(evaluate_subject, source, frame).code == "score-of-not-probability"


@pytest.mark.parametrize(
    ("keys", "expected"), [({}, "score-of-required"), ({"score_of": "predicted"}, "score-of-multiclass")]
)
def test_confidence_among_three_classes_is_rejected(keys, expected):
    frame = make_class_scores()
    frame["confidence"] = frame[[*"abc"]].max(axis=1).round(2)
    error = capture_error(evaluate_subject, CONFIDENCE_SOURCE | keys, frame, positive_class="a")
    assert error.code == expected
    assert "\n  score_of: predicted" not in str(error)


@pytest.mark.parametrize("task", [{"average": "macro"}, {"positive_class": "b"}])
@pytest.mark.parametrize("columns", ["acb", "bca"])
def test_permuted_class_columns_are_rejected(columns, task):
    source = {"predicted": "predicted", "score": dict(zip("abc", columns, strict=True))}
    assert capture_error(evaluate_subject, source, make_class_scores(), **task).code == "score-columns-swapped"


@pytest.mark.parametrize("threshold", [0.05, 0.95])
def test_skewed_decision_rule_is_accepted_unless_the_columns_are_swapped(threshold):
    frame = make_class_scores("ab")
    frame["predicted"] = np.where(frame.b >= threshold, "b", "a")
    source = {"predicted": "predicted", "score": {"a": "a", "b": "b"}}
    assert evaluate_subject(source, frame, positive_class="b")["metrics"]["roc_auc"]["value"] > 0.7
    swapped = source | {"score": {"a": "b", "b": "a"}}
    assert capture_error(evaluate_subject, swapped, frame, positive_class="b").code == "score-columns-swapped"


def test_class_without_a_score_column_is_rejected():
    source = {"score": {"a": "a", "b": "b"}}
    assert capture_error(evaluate_subject, source, make_class_scores(), average="macro").code == "score-column-missing"


@pytest.mark.parametrize("keys", [{"average": "macro"}, {"positive_class": "b"}])
def test_several_score_columns_of_one_class_are_rejected(keys):
    frame, source = (
        pd.DataFrame(np.eye(3), columns=[*"abc"]).assign(actual=[*"abc"]),
        {"score": {label: label for label in "abc"}},
    )
    assert capture_error(evaluate_subject, source, frame, relabel={"c": "b"}, **keys).code == "score-columns-merged"
    assert evaluate_subject(source, frame, relabel={"c": "b"}, positive_class="a")["metrics"]["roc_auc"]["value"] == 1
