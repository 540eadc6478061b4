import pandas as pd
import pytest
from helpers import write_file
from sklearn.metrics import precision_score, recall_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep
from synthetic_cases import evaluate_pair, get_interval, make_counts_source, make_random_frame


@pytest.mark.parametrize("other_path", ["data.csv", "shuffled.csv"])
def test_sources_with_the_same_cases_are_paired(other_path):
    frame = make_random_frame()
    write_file("data.csv", frame.to_csv())
    write_file("shuffled.csv", frame.sample(frac=1, random_state=0).to_csv())
    sources = {"path": "data.csv", "id": "id"}, {"path": other_path, "id": "id", "predicted": "old"}
    comparison = evaluate_pair(*sources, metric="recall")["comparisons"]["old"]
    table = pd.crosstab(frame.predicted == frame.actual, frame.old == frame.actual)
    assert (comparison["paired"], comparison["outcome"]) == (True, "better")
    assert comparison["mcnemar"]["p_value"] == pytest.approx(mcnemar(table, exact=True).pvalue)
    for name, compute_metric in {"recall": recall_score, "precision": precision_score}.items():
        new, old = (compute_metric(frame.actual, frame[column], pos_label="fraud") for column in ("predicted", "old"))
        assert comparison["differences"][name]["value"] == pytest.approx(new - old)


def test_independent_sources_get_newcombes_interval():
    results = evaluate_pair(make_counts_source(56, 14), make_counts_source(48, 32), metric="recall")
    expected = confint_proportions_2indep(56, 70, 48, 80, method="newcomb")
    assert get_interval(results["comparisons"]["old"]["difference"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("specificity", "better"),
        ("false_positive_rate", "better"),
        ("recall", "worse"),
        ("false_negative_rate", "worse"),
        ("selection_rate", "different"),
        ("accuracy", "unclear"),
    ],
)
def test_outcome_follows_the_direction_of_the_headline(metric, expected):
    results = evaluate_pair(make_counts_source(70, 30, 5, 95), make_counts_source(95, 5, 30, 70), metric=metric)
    assert results["comparisons"]["old"]["outcome"] == expected


def test_mcnemar_test_is_omitted_with_weights():
    write_file("data.csv", make_random_frame().to_csv())
    source = {"path": "data.csv", "weight": "age"}
    comparison = evaluate_pair(source, source | {"predicted": "old"})["comparisons"]["old"]
    assert (comparison["paired"], comparison["mcnemar"]) == (True, None)
