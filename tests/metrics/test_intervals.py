"""Derived intervals against statsmodels, and a reduced run of the coverage simulation."""

import runpy

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, evaluate_results, evaluate_subject
from statsmodels.stats.proportion import confint_proportions_2indep
from synthetic_cases import make_counts_source

from cmreport.metrics.intervals import (
    compute_z_score,
    estimate_at_prevalence,
    estimate_independent_difference,
    estimate_independent_ratio,
    estimate_proportion,
)

Z = compute_z_score(0.95)
SIMULATIONS = runpy.run_path(ROOT / "benchmarks/intervals.py")["SIMULATIONS"]


def estimate_rate(successes, trials):
    return estimate_proportion([successes], [trials], Z)


def get_ends(estimate):
    return estimate.low[0], estimate.high[0]


@pytest.mark.parametrize("counts", [(56, 70, 48, 80), (9, 10, 3, 10), (0, 10, 0, 20)])
def test_independent_difference_equals_newcombe(counts):
    difference = estimate_independent_difference(estimate_rate(*counts[:2]), estimate_rate(*counts[2:]))
    assert get_ends(difference) == pytest.approx(confint_proportions_2indep(*counts, method="newcomb"))


@pytest.mark.parametrize("counts", [(231, 258, 32, 86), (220, 1000, 420, 1000)])
def test_independent_ratio_is_close_to_the_score_interval(counts):
    ratio = estimate_independent_ratio(estimate_rate(*counts[:2]), estimate_rate(*counts[2:]))
    expected = confint_proportions_2indep(*counts, method="score", compare="ratio")
    assert get_ends(ratio) == pytest.approx(expected, rel=0.01)


def test_ratio_with_a_zero_numerator_starts_at_zero():
    low, high = get_ends(estimate_independent_ratio(estimate_rate(0, 20), estimate_rate(10, 20)))
    assert low == 0
    assert 0.2 < high < 0.5


def test_precision_at_prevalence_without_false_positives_has_an_interval():
    precision = estimate_at_prevalence(estimate_rate(40, 50), estimate_rate(100, 100), 0.01)["precision"]
    assert (precision.value[0], precision.high[0]) == (1, 1)
    assert 0.1 < precision.low[0] < 0.25


@pytest.mark.parametrize(
    "title",
    [
        "F0.5, F1 and F2",
        "MCC, kappa and balanced accuracy",
        "Likelihood ratios",
        "With weights",
        "Paired difference in MCC and balanced accuracy",
        "Paired difference in a likelihood ratio",
        "Independent ratio",
    ],
)
def test_simulated_coverage_is_at_least_92_percent(title):
    assert min(SIMULATIONS[title](np.random.default_rng(0))) >= 0.92


def list_jackknife_margins(factor):
    subject = evaluate_subject(make_counts_source(*(count * factor for count in (891, 209, 363, 9537))))
    results = subject["metrics"]["mcc"], subject["metrics"]["kappa"], subject["averages"]["macro"]["f1"]
    return [abs(result[end] - result["value"]) * factor**0.5 for result in results for end in ("low", "high")]


@pytest.mark.parametrize("factor", [3700, 10**5, 10**7])
def test_jackknife_margins_shrink_with_the_square_root_of_the_case_count(factor):
    assert list_jackknife_margins(factor) == pytest.approx(list_jackknife_margins(50), rel=0.02)


def evaluate_macro_f1(actual, predicted):
    frame = pd.DataFrame({"actual": actual, "predicted": predicted})
    gates = [{"metric": "f1", "min": 0.01, "confident": True}]
    results = evaluate_results({}, frame, average="macro", gates=gates)
    return results["sources"]["model"]["metrics"]["f1"], results["verdict"]


def test_long_tailed_macro_interval_covers():
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 301)
    shares /= shares.sum()
    expected = np.mean(0.7 + 0.3 * shares)
    for _ in range(10):
        actual, guessed = rng.choice(300, (2, 3000), p=shares)
        f1, _ = evaluate_macro_f1(actual, np.where(rng.random(3000) < 0.7, actual, guessed))
        assert f1["low"] < expected < f1["high"]


def test_macro_interval_is_withheld_where_most_classes_have_one_case():
    labels = [*range(20), *[20, 21] * 50]
    f1, verdict = evaluate_macro_f1(labels, labels)
    assert (f1["value"], f1["low"], f1["high"], f1["interval_reason_code"]) == (1, None, None, "sparse-classes")
    assert verdict == "fail"
