import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject
from sklearn.metrics import top_k_accuracy_score

LABELS = [*"abcdef"]


def get_top_k(frame, source, k, **keys):
    return evaluate_subject(source, frame, average="macro", top_k=[k], **keys)["metrics"][f"top{k}_accuracy"]["value"]


@pytest.mark.parametrize("k", [2, 5])
def test_class_scores_and_ranked_columns_equal_scikit_learn(k):
    rng = np.random.default_rng(k)
    actual, scores = rng.choice(LABELS, 500), rng.dirichlet(np.ones(6), 500)
    ranked = np.array(LABELS)[np.argsort(-scores)]
    frame = pd.DataFrame(scores, columns=LABELS).assign(actual=actual, **{f"r{i}": ranked[:, i] for i in range(5)})
    expected = pytest.approx(top_k_accuracy_score(actual, scores, k=k))
    assert get_top_k(frame, {"score": {label: label for label in LABELS}}, k) == expected
    assert get_top_k(frame, {"predicted": [f"r{index}" for index in range(5)]}, k) == expected


def test_ranked_columns_match_other_spellings_and_relabel():
    frame = pd.DataFrame({"actual": ["cat", "dog", "7", "7"], "first": ["dog", "cat", "dog", "7"]})
    frame["second"] = [" CAT", "puppy", "7.0", ""]
    assert get_top_k(frame, {"predicted": ["first", "second"]}, 2, relabel={"puppy": "dog"}) == 1


def test_the_first_of_equal_scores_ranks_first():
    frame = pd.DataFrame({"actual": [*"abcc"], "a": 0.25, "b": 0.25, "c": 0.25})
    assert get_top_k(frame, {"score": {label: label for label in "abc"}}, 2) == 0.5


@pytest.mark.parametrize("keys", [{}, {"classes": LABELS}, {"unknown": "wrong"}])
@pytest.mark.parametrize("second", [np.arange(60) % 6, np.arange(60) / 61], ids=["indexes", "probabilities"])
def test_ranked_column_without_a_class_is_rejected(second, keys):
    frame = pd.DataFrame({"actual": LABELS * 10, "first": LABELS[::-1] * 10, "second": second})
    error = capture_error(get_top_k, frame, {"predicted": ["first", "second"]}, 2, **keys)
    assert error.code == "ranked-column-without-class"


@pytest.mark.parametrize("second", [["c", "d"], ["", None]])
def test_few_or_missing_later_predictions_need_not_be_actual(second):
    frame = pd.DataFrame({"actual": ["a", "b"], "first": ["a", "a"], "second": second})
    assert get_top_k(frame, {"predicted": ["first", "second"]}, 2) == 0.5
