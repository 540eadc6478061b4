import numpy as np
import pandas as pd
import pytest
from helpers import capture_error
from sklearn import metrics
from synthetic_cases import evaluate_pair

REFERENCE_METRICS = {
    "recall": metrics.recall_score,
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
    "mcc": metrics.matthews_corrcoef,
    "specificity": lambda actual, predicted: metrics.recall_score(actual, predicted, pos_label=False),
    "selection_rate": lambda _, predicted: predicted.mean(),
}


def make_scored_frame(seed):
    rng = np.random.default_rng(seed)
    is_fraud = rng.random(300) < 0.3
    return pd.DataFrame(
        {"actual": np.where(is_fraud, "fraud", "legit"), "p": (is_fraud + rng.normal(0, 0.6, 300)).round(1)}
    )


def evaluate_rule(**rule):
    data = {"model": make_scored_frame(1), "old": make_scored_frame(2)}
    return evaluate_pair({"score": "p", "threshold": {"select_on": "old"} | rule}, {"score": "p"}, data)


@pytest.mark.parametrize(
    ("maximize", "require"),
    [
        ("f1", []),
        ("mcc", []),
        ("recall", [{"metric": "precision", "min": 0.85}]),
        ("recall", [{"metric": "selection_rate", "max": 0.1}]),
        ("specificity", [{"metric": "recall", "min": 0.8}, {"metric": "selection_rate", "min": 0.95}]),
    ],
)
def test_threshold_matches_an_exhaustive_search(maximize, require):
    frame = make_scored_frame(2)

    def compute_metric(name, threshold):
        return REFERENCE_METRICS[name](frame.actual == "fraud", frame.p >= threshold)

    allowed = [
        threshold
        for threshold in frame.p.unique()
        if all(
            item.get("min", 0) <= compute_metric(item["metric"], threshold) <= item.get("max", 1) for item in require
        )
    ]
    expected = max(allowed, key=lambda threshold: (compute_metric(maximize, threshold), threshold))
    sources = evaluate_rule(maximize=maximize, require=require)["sources"]
    assert (sources["model"]["threshold"], sources["old"]["threshold"]) == (expected, expected)
    assert sources["old"]["metrics"][maximize]["value"] == pytest.approx(compute_metric(maximize, expected))


def test_results_record_the_rule():
    results = evaluate_rule(maximize="recall", require={"metric": "precision", "min": 0.85})
    assert results["sources"]["model"]["threshold_selection"] == {
        "select_on": "old",
        "maximize": "recall",
        "require": [{"metric": "precision", "min": 0.85, "max": None}],
    }


def test_unsatisfiable_requirement_is_an_error():
    require = [{"metric": "precision", "min": 0.95}, {"metric": "recall", "min": 0.95}]
    assert capture_error(evaluate_rule, maximize="f1", require=require).code == "threshold-requirement-unsatisfiable"
