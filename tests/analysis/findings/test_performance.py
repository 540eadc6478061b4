import pandas as pd
import pytest
from helpers import evaluate_results, get_finding_codes
from synthetic_cases import evaluate_pair, get_finding, make_counts_source


def list_warning_codes(results):
    return [finding["code"] for finding in results["findings"] if finding["severity"] == "warning"]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((100, 0, 900, 0), ["no-better-than-chance"]),
        ((0, 100, 0, 900), ["no-better-than-chance"]),
        ((1000, 0, 8800, 200), ["no-better-than-chance"]),
        ((52, 48, 49, 51), ["no-better-than-chance"]),
        ((100, 0, 0, 0), ["one-actual-class"]),
        ((30, 970, 1, 9000), []),
        ((80, 20, 20, 80), []),
    ],
)
def test_model_without_skill_gets_a_warning(counts, expected):
    assert list_warning_codes(evaluate_results(make_counts_source(*counts), metric="recall")) == expected


@pytest.mark.parametrize(("metric", "severity"), [("accuracy", "warning"), ("f1", "note")])
def test_accuracy_at_the_majority_share_is_a_warning_as_the_headline(metric, severity):
    results = evaluate_results(make_counts_source(20, 30, 20, 930), metric=metric)
    assert get_finding(results, "accuracy-misleading")["severity"] == severity


def test_few_cases_counts_the_cases_of_the_headline_under_its_alias():
    results = evaluate_results(make_counts_source(20, 9, 50, 900), metric="sensitivity")
    assert get_finding(results, "few-cases")["message"].startswith("Sensitivity rests on only 29 cases")


def test_reversed_scores_are_the_first_warning():
    frame = pd.DataFrame({"actual": ["fraud", "legit"] * 50, "score": [0.1, 0.9] * 50})
    assert list_warning_codes(evaluate_results({"score": "score", "threshold": 0.5}, frame))[0] == "scores-reversed"


@pytest.mark.parametrize(("predicted", "expected"), [("a|b|c", ["no-better-than-chance"]), (None, [])])
def test_multilabel_model_that_predicts_every_label_gets_a_warning(predicted, expected):
    frame = pd.DataFrame({"actual": ["a|b", "b", "c"] * 20}).assign(predicted=lambda rows: predicted or rows.actual)
    results = evaluate_results({"label_separator": "|"}, frame, task="multilabel", average="macro")
    assert list_warning_codes(results) == expected


@pytest.mark.parametrize(("metric", "expected"), [("f1", True), ("recall", False)])
def test_comparison_across_prevalences_is_noted_where_the_metric_depends_on_it(metric, expected):
    results = evaluate_pair(make_counts_source(90, 10, 90, 810), make_counts_source(450, 50, 50, 450), metric=metric)
    assert ("prevalence-differs" in get_finding_codes(results)) == expected


@pytest.mark.parametrize(("own_score", "expected"), [(0.1, True), (0.8, False)])
def test_reversed_class_scores_are_found_where_clusters_withhold_the_interval(own_score, expected):
    frame = pd.DataFrame({"actual": [*"abc"] * 40, "patient": range(120)})
    for label in "abc":
        frame[label] = [own_score if actual == label else (1 - own_score) / 2 for actual in frame.actual]
    source = {"score": {label: label for label in "abc"}, "cluster": "patient"}
    assert ("scores-reversed" in get_finding_codes(evaluate_results(source, frame, average="macro"))) == expected


def test_few_cases_counts_the_rarer_class():
    assert "few-cases" in get_finding_codes(evaluate_results(make_counts_source(2, 0, 3, 500), metric="mcc"))
