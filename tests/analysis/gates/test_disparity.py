import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference, demographic_parity_ratio
from helpers import evaluate_results
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from synthetic_cases import get_interval, make_grouped_frame, make_random_frame

from cmreport.analysis.fairness import estimate_extreme_disparity


def evaluate_gate(frame, **gate):
    gates = [{"metric": "selection_rate", "each": "region"} | gate]
    return evaluate_results({}, frame, segments=["region"], gates=gates)["gates"][0]


@pytest.mark.parametrize(
    ("key", "compute_expected"),
    [("min_ratio", demographic_parity_ratio), ("max_difference", demographic_parity_difference)],
)
def test_figure_matches_fairlearn(key, compute_expected):
    frame = make_random_frame()
    expected = compute_expected(frame.actual == "fraud", frame.predicted == "fraud", sensitive_features=frame.region)
    assert evaluate_gate(frame, **{key: 0.5})["figure"]["value"] == pytest.approx(expected)


def test_interval_of_two_groups_is_newcombes():
    gate = evaluate_gate(make_grouped_frame({"a": (30, 10, 12, 48), "b": (10, 20, 5, 65)}), max_difference=0.2)
    assert get_interval(gate["figure"]) == pytest.approx(confint_proportions_2indep(42, 100, 15, 100, method="newcomb"))
    assert (gate["status"], gate["extremes"]["lowest"]) == ("fail", {"group": "b", "value": 0.15})


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, "fail"),
        ({"min_cases": 30}, "pass"),
        ({"min_cases": 30, "confident": True}, "fail"),
        ({"significant": True}, "pass"),
        ({"min_cases": 101}, "not_judged"),
        ({"severity": "warn"}, "warn"),
    ],
)
def test_options_combine_with_min_ratio(options, status):
    frame = make_grouped_frame({"a": (30, 10, 10, 50), "b": (25, 10, 10, 55), "tiny": (0, 1, 0, 3)})
    assert evaluate_gate(frame, min_ratio=0.8, **options)["status"] == status


@pytest.mark.parametrize(("as_ratio", "parity"), [(True, 1), (False, 0)])
def test_interval_covers_parity_among_many_equal_groups(as_ratio, parity):
    rng, covered_count = np.random.default_rng(1), 0
    for successes in rng.binomial(200, 0.3, (300, 12)):
        columns = zip(successes / 200, *proportion_confint(successes, 200, method="wilson"), strict=True)
        figures = [{"value": value, "low": low, "high": high} for value, low, high in columns]
        low, high = get_interval(estimate_extreme_disparity(figures, as_ratio, 0.95))
        covered_count += low <= parity <= high
    assert covered_count >= 0.93 * 300
