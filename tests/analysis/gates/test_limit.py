import pytest
from helpers import evaluate_results, get_finding_codes
from synthetic_cases import make_counts_source, make_grouped_frame

REGIONS = {"East": (900, 100, 50, 950), "Isle": (0, 0, 1, 9), "Tiny": (1, 4, 0, 5), "West": (70, 30, 5, 95)}
MONTHS = {"2026-01-15": (900, 100, 5, 95), "2026-03-15": (10, 10, 5, 95)}


def evaluate_regional_gate(regions=REGIONS, **gate):
    gates = [{"metric": "recall", "each": "region"} | gate]
    costs = {"false_positive": 1, "false_negative": 10}
    return evaluate_results({}, make_grouped_frame(regions), segments=["region"], gates=gates, costs=costs)["gates"][0]


@pytest.mark.parametrize(
    ("gate", "status", "close"),
    [
        ({"min": 0.8}, "pass", True),
        ({"min": 0.8, "confident": True}, "fail", True),
        ({"min": 0.5, "confident": True}, "pass", False),
        ({"max": 0.5}, "fail", False),
        ({"min": 0.85, "significant": True}, "pass", True),
        ({"min": 0.78, "significant": True}, "pass", False),
        ({"min": 0.9, "significant": True}, "fail", False),
        ({"max": 0.75, "significant": True}, "pass", True),
        ({"max": 0.7, "significant": True}, "fail", False),
        ({"min": 0.9, "severity": "warn"}, "warn", False),
        ({"min": 0.9, "min_cases": 100}, "fail", False),
        ({"min": 0.9, "min_cases": 101}, "not_judged", False),
        ({"metric": "cases", "min": 110}, "pass", False),
        ({"metric": "cases", "min": 111}, "fail", False),
        ({"metric": "cost", "max": 200}, "pass", False),
        ({"metric": "cost", "max": 199}, "fail", False),
    ],
)
def test_status_on_the_whole_source(gate, status, close):
    costs = {"false_positive": 1, "false_negative": 10}
    (result,) = evaluate_results(make_counts_source(80, 20), gates=[{"metric": "recall"} | gate], costs=costs)["gates"]
    assert (result["status"], result["close"]) == (status, close)


def test_undefined_metric_fails():
    (gate,) = evaluate_results(make_counts_source(0, 20), gates=[{"metric": "precision", "min": 0.5}])["gates"]
    assert (gate["status"], gate["reason_code"]) == ("fail", "undefined")


def test_warn_gate_decides_neither_the_verdict_nor_its_closeness():
    gates = [{"metric": "recall", "min": 0.5}, {"metric": "recall", "min": 0.81, "severity": "warn"}]
    results = evaluate_results(make_counts_source(80, 20), gates=gates)
    assert (results["verdict"], results["too_close"]) == ("pass", False)


def test_each_lists_failed_groups_worst_first():
    gate = evaluate_regional_gate(min=0.8)
    assert (gate["status"], gate["failed"], gate["not_judged"]) == ("fail", ["Tiny", "West"], ["Isle"])


def test_min_cases_counts_the_cases_that_the_metric_uses():
    gate = evaluate_regional_gate(min=0.6, min_cases=6)
    assert (gate["status"], gate["not_judged"], gate["too_few_cases"]) == ("pass", ["Isle", "Tiny"], ["Tiny"])


def test_min_cases_ignores_weights():
    frame = make_grouped_frame(REGIONS).assign(weight=50)
    gates = [{"metric": "recall", "each": "region", "min": 0.6, "min_cases": 6}]
    results = evaluate_results({"weight": "weight"}, frame, segments=["region"], gates=gates)
    assert results["gates"][0]["too_few_cases"] == ["Tiny"]


def test_gate_without_a_large_enough_group_is_a_warning():
    gates = [{"metric": "recall", "each": "region", "min": 0.6, "min_cases": 5000}]
    results = evaluate_results({}, make_grouped_frame(REGIONS), segments=["region"], gates=gates)
    assert results["gates"][0]["status"] == "not_judged"
    assert "gate-not-judged" in get_finding_codes(results)


def test_gate_that_is_undefined_in_every_group_fails():
    gate = evaluate_regional_gate({"a": (0, 5, 0, 5), "b": (0, 5, 0, 5)}, metric="precision", min=0.5)
    assert (gate["status"], gate["reason_code"]) == ("fail", "no-groups")


def test_close_group_can_differ_from_the_worst():
    gate = evaluate_regional_gate({"Large": (700, 300, 5, 95), "Small": (4, 1, 1, 9)}, min=0.6)
    assert (gate["worst"], gate["close_group"], gate["close_figure"]["value"]) == ("Large", "Small", 0.8)


def test_group_with_constant_predictions_fails_mcc():
    gate = evaluate_regional_gate(REGIONS | {"West": (0, 100, 0, 100)}, metric="mcc", min=0.1)
    assert (gate["failed"], gate["not_judged"]) == (["West"], ["Isle"])


@pytest.mark.parametrize(
    ("gate", "failed"), [({"metric": "cases", "min": 11}, ["Isle", "Tiny"]), ({"metric": "cost", "max": 305}, ["East"])]
)
def test_cases_and_cost_of_each_group(gate, failed):
    assert evaluate_regional_gate(**gate)["failed"] == failed


def test_each_class_with_min_cases():
    gates = [{"metric": "recall", "each": "class", "min": 0.5, "min_cases": 10}]
    (gate,) = evaluate_results({}, make_grouped_frame({"a": (1, 8, 2, 98)}), average="macro", gates=gates)["gates"]
    assert (gate["status"], gate["too_few_cases"]) == ("pass", ["fraud"])


@pytest.mark.parametrize(
    ("gate", "status", "group"),
    [
        ({"min": 0.8}, "fail", "2026-03"),
        ({"min": 0.8, "min_cases": 21}, "not_judged", "2026-03"),
        ({"min": 0.6, "significant": True}, "pass", "2026-03"),
        ({"metric": "cases", "min": 1, "period": None, "each": "period"}, "fail", "2026-02"),
    ],
)
def test_gates_on_periods(gate, status, group):
    gates = [{"metric": "recall", "period": "latest"} | gate]
    (result,) = evaluate_results({}, make_grouped_frame(MONTHS, "day"), period={"column": "day"}, gates=gates)["gates"]
    assert (result["status"], result["worst"]) == (status, group)


@pytest.mark.parametrize("minimum", [1, 1000])
def test_warn_gate_does_not_pass_a_run_whose_other_gates_were_not_judged(minimum):
    gates = [{"metric": "recall", "min": 0.9, "min_cases": 50}, {"metric": "cases", "min": minimum, "severity": "warn"}]
    assert evaluate_results(make_counts_source(8, 2), gates=gates)["verdict"] is None


def test_config_with_only_warn_gates_passes():
    gates = [{"metric": "cases", "min": 1000, "severity": "warn"}]
    assert evaluate_results(make_counts_source(8, 2), gates=gates)["verdict"] == "pass"


@pytest.mark.parametrize(("min_cases", "status"), [(503, "pass"), (504, "not_judged")])
@pytest.mark.parametrize(
    "metric", ["roc_auc", "average_precision", "balanced_accuracy", "mcc", "kappa", "positive_likelihood_ratio"]
)
def test_min_cases_counts_all_cases_for_a_metric_that_is_no_proportion(metric, min_cases, status):
    frame = make_grouped_frame({"a": (2, 0, 1, 500)})
    frame["score"] = (frame.predicted == "fraud") * 0.9
    gates = [{"metric": metric, "min": 0.5, "min_cases": min_cases}]
    assert evaluate_results({"score": "score"}, frame, gates=gates)["gates"][0]["status"] == status


@pytest.mark.parametrize(("min_cases", "failed"), [(0, ["fraud"]), (5, ["fraud"]), (6, [])])
def test_class_that_is_never_predicted_fails_precision(min_cases, failed):
    gates = [{"metric": "precision", "each": "class", "min": 0.9, "min_cases": min_cases}]
    (gate,) = evaluate_results({}, make_grouped_frame({"a": (0, 5, 0, 95)}), average="macro", gates=gates)["gates"]
    assert gate["failed"] == failed


def test_segment_value_without_a_flag_is_not_judged_on_precision():
    gate = evaluate_regional_gate({"a": (9, 1, 1, 9), "b": (0, 5, 0, 5)}, metric="precision", min=0.5)
    assert (gate["status"], gate["not_judged"]) == ("pass", ["b"])
