import pytest
from helpers import evaluate_results, evaluate_subject
from synthetic_cases import make_counts_source


def test_predictive_values_at_the_observed_prevalence_are_the_observed_ones():
    source = evaluate_subject(make_counts_source(231, 27, 32, 54), prevalence=[258 / 344])
    (adjusted,) = source["at_prevalence"]
    assert (adjusted["precision"]["value"], adjusted["npv"]["value"]) == pytest.approx((231 / 263, 54 / 81))


def test_alias_is_kept_beside_the_canonical_name():
    results = evaluate_results(make_counts_source(3, 1), metric="Sensitivity")
    assert (results["metric"], results["metric_alias"]) == ("recall", "sensitivity")
