import pytest
from helpers import capture_error, write_file
from synthetic_cases import evaluate_pair, make_counts_source, make_grouped_frame


@pytest.mark.parametrize(
    ("true_positives", "gate", "status", "close"),
    [
        (70, {"margin": 0.1}, "pass", True),
        (69, {"margin": 0.1}, "fail", True),
        (90, {"metric": "false_negative_rate"}, "pass", False),
        (50, {"metric": "false_negative_rate"}, "fail", False),
        (82, {"confident": True}, "fail", True),
        (78, {"significant": True}, "pass", True),
        (60, {"significant": True}, "fail", False),
        (60, {"min_cases": 101}, "not_judged", False),
    ],
)
def test_status_against_an_independent_source(true_positives, gate, status, close):
    sources = make_counts_source(true_positives, 100 - true_positives), make_counts_source(800, 200)
    (result,) = evaluate_pair(*sources, gates=[{"metric": "recall", "no_worse_than": "old"} | gate])["gates"]
    assert (result["status"], result["close"]) == (status, close)


@pytest.mark.parametrize(("metric", "expected"), [("recall", 0.5), ("cost", 80)])
def test_paired_sources_are_compared_on_their_shared_cases(metric, expected):
    rows = "fraud,fraud,fraud\nfraud,legit,fraud\n" * 40 + "fraud,fraud,\n" * 900 + "fraud,legit,\n"
    write_file("data.csv", "actual,predicted,old\n" + rows)
    keys = {"missing": "drop", "costs": {"false_positive": 1, "false_negative": 2}}
    gates = [{"metric": metric, "no_worse_than": "old", "margin": 0.1}]
    (gate,) = evaluate_pair({"path": "data.csv"}, {"path": "data.csv", "predicted": "old"}, gates=gates, **keys)[
        "gates"
    ]
    assert (gate["status"], gate["figure"]["value"], gate["shared_cases"]) == ("fail", expected, 80)


def test_each_group_is_compared_with_the_same_group():
    data = {
        "model": make_grouped_frame({"East": (60, 40, 5, 95), "New": (1, 9, 5, 95), "West": (80, 20, 5, 95)}),
        "old": make_grouped_frame({"EAST": (50, 50, 5, 95), "west": (90, 10, 5, 95)}),
    }
    gates = [{"metric": "recall", "no_worse_than": "old", "each": "region"}]
    (gate,) = evaluate_pair({}, {}, data, segments=["region"], gates=gates)["gates"]
    assert (gate["failed"], gate["not_judged"], gate["reference"]) == (["West"], ["New"], 0.9)


@pytest.mark.parametrize(
    ("keys", "scope", "group"),
    [
        ({"segments": ["region"]}, {"each": "region"}, "West"),
        ({"period": {"column": "day"}}, {"period": "latest"}, "2026-02"),
        ({"average": "macro"}, {"each": "class"}, "fraud"),
    ],
)
def test_groups_of_paired_sources_get_a_paired_interval(keys, scope, group):
    rows = (
        "fraud,fraud,fraud\n" * 200 + "fraud,legit,legit\n" * 200 + "fraud,legit,fraud\n" * 16 + "legit,legit,legit\n"
    )
    east_rows = "legit,legit,legit,East,2026-01-15\n" * 20
    write_file("data.csv", "actual,predicted,old,region,day\n" + rows.replace("\n", ",West,2026-02-15\n") + east_rows)
    sources = {"path": "data.csv"}, {"path": "data.csv", "predicted": "old"}
    gate = {"metric": "recall", "no_worse_than": "old", "significant": True}
    (result,) = evaluate_pair(*sources, gates=[gate | scope], **keys)["gates"]
    (whole,) = evaluate_pair(*sources, gates=[gate])["gates"]
    assert result["failed"] == [group]
    assert result["difference"] == pytest.approx(whole["difference"])


def test_paired_interval_of_a_group_allows_for_clusters():
    rows = [f"fraud,{'legit' if index < 24 else 'fraud'},fraud,West,{index // 8}\n" for index in range(400)]
    write_file("data.csv", "actual,predicted,old,region,card\n" + "".join(rows))
    gate = {"metric": "recall", "no_worse_than": "old", "significant": True}

    def evaluate_gates(**keys):
        sources = {"path": "data.csv", **keys}, {"path": "data.csv", "predicted": "old", **keys}
        return evaluate_pair(*sources, segments=["region"], gates=[gate, gate | {"each": "region"}])["gates"]

    whole, by_region = evaluate_gates(cluster="card")
    assert by_region["difference"] == pytest.approx(whole["difference"])
    assert (by_region["status"], evaluate_gates()[1]["status"]) == ("pass", "fail")


UNIT_COSTS = {"false_positive": 1, "false_negative": 1}


@pytest.mark.parametrize(("miss_count", "status"), [(10, "pass"), (11, "fail")])
def test_cost_of_an_independent_source_is_scaled_to_the_subject(miss_count, status):
    sources = make_counts_source(50 - miss_count, miss_count, 0, 50), make_counts_source(400, 100, 0, 500)
    (gate,) = evaluate_pair(*sources, gates=[{"metric": "cost", "no_worse_than": "old"}], costs=UNIT_COSTS)["gates"]
    assert (gate["status"], gate["reference"], gate["reference_scale"]) == (status, 10, 0.1)


def test_cost_of_a_group_is_scaled_by_its_weight():
    data = {
        "model": make_grouped_frame({"East": (4, 1, 0, 5), "West": (3, 2, 0, 5)}).assign(weight=2),
        "old": make_grouped_frame({"East": (40, 10, 0, 50), "West": (20, 5, 0, 25)}).assign(weight=3),
    }
    gates, source = [{"metric": "cost", "no_worse_than": "old", "each": "region"}], {"weight": "weight"}
    (gate,) = evaluate_pair(source, source, data, segments=["region"], gates=gates, costs=UNIT_COSTS)["gates"]
    assert (gate["failed"], gate["figure"]["value"], gate["reference"]) == (["West"], 4, 2)


@pytest.mark.parametrize(("min_cases", "status"), [(3, "pass"), (4, "not_judged")])
@pytest.mark.parametrize(
    ("keys", "scope"),
    [({}, {}), ({"segments": ["region"]}, {"each": "region"}), ({"average": "macro"}, {"each": "class"})],
)
def test_min_cases_counts_the_shared_cases(keys, scope, min_cases, status):
    rows = "fraud,fraud,\nfraud,,fraud\n" * 50 + "fraud,fraud,fraud\n" * 3 + "legit,legit,legit\n" * 2
    write_file("data.csv", "actual,predicted,old,region\n" + rows.replace("\n", ",West\n"))
    sources = {"path": "data.csv"}, {"path": "data.csv", "predicted": "old"}
    gates = [{"metric": "recall", "no_worse_than": "old", "min_cases": min_cases} | scope]
    assert evaluate_pair(*sources, gates=gates, missing="drop", **keys)["gates"][0]["status"] == status


def test_paired_hamming_losses_have_the_same_labels():
    write_file("data.csv", "actual,predicted,old\n" + "a,a,a\nb,b,b\n" * 4 + "a,a|c,b\nb,b|c,b\n")
    source = {"path": "data.csv", "label_separator": "|"}
    keys = {"task": "multilabel", "average": "micro", "gates": [{"metric": "hamming_loss", "no_worse_than": "old"}]}
    (gate,) = evaluate_pair(source, source | {"predicted": "old"}, **keys)["gates"]
    assert (gate["figure"]["value"], gate["reference"], gate["joint_labels"]) == pytest.approx((2 / 30, 2 / 30, 3))


@pytest.mark.parametrize("metric", ["selection_rate", "prevalence"])
def test_metric_without_a_direction_cannot_be_no_worse(metric):
    sources, gates = [make_counts_source(8, 2)] * 2, [{"metric": metric, "no_worse_than": "old"}]
    assert [error.code for error in capture_error(evaluate_pair, *sources, gates=gates).errors] == ["key-unsupported"]
