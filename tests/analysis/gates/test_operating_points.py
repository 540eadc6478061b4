import pandas as pd
import pytest
from helpers import evaluate_subject

SCORED_ROWS = [("fraud", 0.9)] * 80 + [("fraud", 0.3)] * 20 + [("legit", 0.3)] * 100 + [("legit", 0.1)] * 900


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ({"metric": "false_positive_rate", "max": 0.02}, {"metric": True, "cost": False}),
        ({"metric": "recall", "min": 0.75}, {"metric": True, "cost": True}),
        ({"metric": "recall", "min": 0.75, "confident": True}, {"metric": False, "cost": True}),
        ({"metric": "cost", "max": 500}, {"metric": False, "cost": True}),
        ({"metric": "roc_auc", "min": 0.5}, {"metric": None, "cost": None}),
        ({"metric": "recall", "min": 0.5, "each": "class"}, {"metric": None, "cost": None}),
    ],
)
def test_best_thresholds_state_whether_the_gates_hold(gate, expected):
    frame = pd.DataFrame(SCORED_ROWS, columns=["actual", "score"])
    keys = {"metric": "f1", "costs": {"false_positive": 1, "false_negative": 100}, "gates": [gate]}
    best = evaluate_subject({"score": "score", "threshold": 0.5}, frame, **keys)["best_threshold"]
    assert {goal: threshold["passes_gates"] for goal, threshold in best.items()} == expected


@pytest.mark.parametrize(("keys", "expected"), [({}, True), ({"cluster": "customer"}, False)])
def test_confident_gate_allows_for_clusters_at_other_thresholds(keys, expected):
    frame = pd.DataFrame(SCORED_ROWS, columns=["actual", "score"]).assign(customer=lambda rows: rows.index // 5)
    gates = [{"metric": "recall", "min": 0.68, "confident": True}]
    source = evaluate_subject({"score": "score", "threshold": 0.5} | keys, frame, metric="f1", gates=gates)
    assert source["best_threshold"]["metric"]["passes_gates"] is expected
