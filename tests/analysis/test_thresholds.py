import numpy as np
import pandas as pd
import pytest
from helpers import evaluate_subject
from sklearn import metrics


@pytest.fixture
def frame():
    rng = np.random.default_rng(3)
    is_fraud = rng.random(400) < 0.3
    columns = {"p": (is_fraud + rng.normal(0, 0.6, 400)).round(1), "amount": rng.integers(1, 100, 400)}
    return pd.DataFrame({"actual": np.where(is_fraud, "fraud", "legit"), **columns})


@pytest.mark.parametrize(
    ("metric", "compute_expected"),
    [
        ("accuracy", metrics.accuracy_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("mcc", metrics.matthews_corrcoef),
        ("kappa", metrics.cohen_kappa_score),
    ],
)
def test_best_threshold_of_a_balanced_headline(frame, metric, compute_expected):
    expected = max((compute_expected(frame.actual == "fraud", frame.p >= cut), cut) for cut in frame.p.unique())
    best = evaluate_subject({"score": "p", "threshold": 0}, frame, metric=metric)["best_threshold"]["metric"]
    assert (best["value"], best["threshold"]) == pytest.approx(expected)


def test_error_rate_headline_gets_target_levels(frame):
    source = evaluate_subject({"score": "p", "threshold": 0}, frame, metric="false_positive_rate")
    points = {point["reach"]: point for point in source["scores"]["operating_points"] if point["reach"]}
    rates, recalls, _ = metrics.roc_curve(frame.actual == "fraud", frame.p, drop_intermediate=False)
    assert source["best_threshold"]["metric"] is None
    assert points[0.05]["recall"] == pytest.approx(recalls[rates <= 0.05].max())


def test_lowest_cost_threshold_where_a_miss_costs_its_value(frame):
    def compute_cost(threshold):
        is_fraud, is_flagged = frame.actual == "fraud", frame.p >= threshold
        return 20 * (is_flagged & ~is_fraud).sum() + frame.amount[is_fraud & ~is_flagged].sum()

    costs = {"false_positive": 20, "false_negative": "value"}
    source = evaluate_subject({"score": "p", "threshold": 0.5, "value": "amount"}, frame, costs=costs)
    assert source["cost"] == compute_cost(0.5)
    assert source["cost_of_flagging"] == {"nothing": compute_cost(np.inf), "everything": compute_cost(-np.inf)}
    assert source["best_threshold"]["cost"]["value"] == min(map(compute_cost, frame.p.unique()))
