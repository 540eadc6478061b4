import pandas as pd
import pytest
from helpers import evaluate_subject
from scipy.stats import fisher_exact
from sklearn.metrics import f1_score
from statsmodels.stats.multitest import multipletests
from synthetic_cases import make_grouped_frame, make_random_frame


def get_flags(groups):
    return {name: group["flagged_on"] for name, group in groups.items() if group["flagged"]}


@pytest.mark.parametrize("task", [{"positive_class": "fraud"}, {"average": "macro"}])
def test_plain_binned_and_crossed_segments_match_sklearn(task):
    frame = make_random_frame()
    segments = ["region", {"column": "age", "bins": [30, 60]}, ["region", "web"]]
    results = evaluate_subject({}, frame, segments=segments, **task)["segments"]
    assert list(results["age"]) == ["<30", "30 to <60", ">=60"]
    for group, rows in (
        (results["region"]["West"], frame[frame.region == "West"]),
        (results["age"]["30 to <60"], frame[frame.age.between(30, 59)]),
        (results["region × web"]["East × true"], frame[(frame.region == "East") & frame.web]),
    ):
        expected = f1_score(rows.actual == "fraud", rows.predicted == "fraud", average=task.get("average", "binary"))
        assert group["cases"] == len(rows)
        assert group["metrics"]["f1"]["value"] == pytest.approx(expected)


def test_p_values_are_fishers_with_holm_over_both_rates():
    frame = make_random_frame()
    groups = evaluate_subject({}, frame, segments=["region"])["segments"]["region"]
    p_values = [
        fisher_exact(pd.crosstab(rows.region != region, rows.predicted != rows.actual), alternative="less").pvalue
        for region in groups
        for _, rows in frame.groupby("actual")
    ]
    expected = multipletests(p_values, method="holm")[1].reshape(-1, 2).min(1)
    assert [group["p_value"] for group in groups.values()] == pytest.approx(expected, rel=1e-6, abs=0)
    assert get_flags(groups) == {"West": ["recall", "false_positive_rate"]}


@pytest.mark.parametrize("metric", ["precision", "f1", "accuracy"])
def test_prevalence_alone_flags_no_group(metric):
    frame = make_grouped_frame({"low": (70, 30, 95, 1805), "high": (700, 300, 50, 950)})
    assert get_flags(evaluate_subject({}, frame, metric=metric, segments=["region"])["segments"]["region"]) == {}


def test_flag_names_the_worse_rate_and_its_value_elsewhere():
    frame = make_grouped_frame({"a": (90, 10, 200, 800), "b": (90, 10, 100, 900)})
    groups = evaluate_subject({}, frame, segments=["region"])["segments"]["region"]
    assert get_flags(groups) == {"a": ["false_positive_rate"]}
    assert groups["a"]["other_rows"] == {"recall": 0.9, "false_positive_rate": 0.1}


@pytest.mark.parametrize(("counts", "expected"), [((600, 400, 5, 95), {}), ((450, 550, 5, 95), {"b": ["accuracy"]})])
def test_multiclass_flag_ignores_the_class_mix(counts, expected):
    frame = make_grouped_frame({"a": (60, 40, 50, 950), "b": counts})
    assert (
        get_flags(evaluate_subject({}, frame, average="macro", segments=["region"])["segments"]["region"]) == expected
    )


@pytest.mark.parametrize(("collapsed_month", "expected"), [(4, {"2026-04": ["recall"]}), (2, {})])
def test_only_the_latest_period_is_tested(collapsed_month, expected):
    months = {f"2026-0{month}-15": (90, 10, 5, 95) for month in (1, 2, 4)}
    months[f"2026-0{collapsed_month}-15"] = (40, 60, 5, 95)
    source = evaluate_subject({}, make_grouped_frame(months, "day"), period={"column": "day"})
    assert source["latest_period"] == "2026-04"
    assert get_flags(source["periods"]) == expected
