import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from helpers import capture_error, evaluate_subject
from sklearn.metrics import precision_score
from statsmodels.stats.proportion import confint_proportions_2indep
from synthetic_cases import get_interval, make_grouped_frame, make_random_frame

from cmreport.analysis.conversion import to_grouped_metric_results
from cmreport.analysis.fairness import add_disparities
from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.registry import FAIRNESS_METRICS, get_metric

GROUPS = {"a": (300, 100, 120, 480), "b": (150, 150, 70, 630), "tiny": (9, 0, 1, 0)}


def evaluate_disparities(groups=GROUPS, fairness=True):
    segments = [{"column": "region", "fairness": fairness}]
    results = evaluate_subject({}, make_grouped_frame(groups), segments=segments)["segments"]["region"]
    return {name: group["disparity"] for name, group in results.items()}


@pytest.mark.parametrize("weighted", [False, True])
def test_crossed_disparities_match_fairlearn(weighted):
    frame = make_random_frame()
    functions = {
        "selection_rate": selection_rate,
        "recall": true_positive_rate,
        "false_positive_rate": false_positive_rate,
        "precision": precision_score,
    }
    expected = MetricFrame(
        metrics=functions,
        y_true=(frame.actual == "fraud").astype(int),
        y_pred=(frame.predicted == "fraud").astype(int),
        sensitive_features=frame[["region", "web"]],
        sample_params={name: {"sample_weight": frame.age} for name in functions} if weighted else None,
    )
    segments = [{"column": ["region", "web"], "fairness": True}]
    groups = evaluate_subject({"weight": "age"} if weighted else {}, frame, segments=segments)["segments"][
        "region × web"
    ]
    for metric in functions:
        disparities = [group["disparity"][metric] for group in groups.values()]
        assert min(item["ratio"]["value"] for item in disparities) == pytest.approx(expected.ratio()[metric])
        assert -min(item["difference"]["value"] for item in disparities) == pytest.approx(expected.difference()[metric])


@pytest.mark.parametrize(
    ("name", "compare", "method"), [("ratio", "ratio", "score"), ("difference", "diff", "newcomb")]
)
def test_intervals_match_statsmodels(name, compare, method):
    expected = confint_proportions_2indep(220, 1000, 420, 1000, compare=compare, method=method)
    assert get_interval(evaluate_disparities()["b"]["selection_rate"][name]) == pytest.approx(expected, abs=0.002)


def test_default_reference_is_not_a_small_group():
    assert evaluate_disparities()["b"]["selection_rate"]["reference"] == "a"


def test_named_reference_is_matched_like_a_label():
    disparities = evaluate_disparities(fairness={"reference": "B"})
    assert disparities["a"]["false_positive_rate"]["ratio"]["value"] == pytest.approx(2)
    assert disparities["b"]["recall"]["ratio"] == {"value": 1, "low": 1, "high": 1}


def test_unknown_reference_is_an_error():
    assert capture_error(evaluate_disparities, fairness={"reference": "c"}).code == "fairness-reference-not-found"


def test_ratio_to_a_zero_rate_is_undefined():
    disparity = evaluate_disparities({"a": (5, 5, 2, 8), "b": (5, 5, 0, 10)}, {"reference": "b"})["a"]
    assert disparity["false_positive_rate"]["ratio"]["reason_code"] == "reference-zero"
    assert disparity["false_positive_rate"]["difference"]["value"] == 0.2


def test_large_gap_is_significant():
    disparities = evaluate_disparities()
    assert [name for name in GROUPS if disparities[name]["recall"]["significant"]] == ["b"]


@pytest.mark.parametrize(("group_count", "case_count"), [(2, 500), (8, 40), (8, 500)])
def test_equal_groups_are_rarely_significant(group_count, case_count):
    rng, false_alarm_count = np.random.default_rng(0), 0
    for sample in rng.multinomial(case_count, [0.24, 0.06, 0.1, 0.6], (200, group_count)):
        counts = BinaryCounts(*sample.T.astype(float))
        estimates = {name: get_metric(name).rate.estimate(counts, counts, 1.96) for name in FAIRNESS_METRICS}
        results = to_grouped_metric_results(estimates)
        groups = {str(index): {"cases": case_count, "metrics": metrics} for index, metrics in enumerate(results)}
        add_disparities(groups, "region", None, 0.95)
        false_alarm_count += any(
            item["significant"] for group in groups.values() for item in group["disparity"].values()
        )
    assert false_alarm_count <= 0.06 * 200
