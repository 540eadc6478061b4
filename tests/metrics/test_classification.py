"""Count-based metrics against scikit-learn and statsmodels, on seeded random tables."""

import numpy as np
import pandas as pd
import pytest
from helpers import SEVEN, evaluate_results, evaluate_subject, flatten_results
from sklearn import metrics as sk
from statsmodels.stats import proportion
from synthetic_cases import get_interval, make_counts_source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BETAS = {"f0.5": 0.5, "f1": 1, "f2": 2}


def make_predictions(seed, class_count):
    """Return a frame and its source config. An odd `seed` gives weights."""
    rng = np.random.default_rng(seed)
    row_count, shares = int(rng.integers(30, 400)), rng.dirichlet(np.ones(class_count))
    actual = np.concatenate([[0, 1], rng.choice(class_count, row_count, p=shares)])
    predicted = np.where(rng.random(len(actual)) < rng.random(), actual, rng.choice(class_count, len(actual)))
    predicted[:2] = 0, 1
    weight = rng.lognormal(0, 1, len(actual)) if seed % 2 else np.ones(len(actual))
    frame = pd.DataFrame({"actual": actual, "predicted": predicted, "weight": weight})
    return frame, {"weight": "weight"} if seed % 2 else {}


def evaluate_predictions(frame, source, **keys):
    return evaluate_subject(source, frame, classes=[*map(str, sorted({*frame.actual, *frame.predicted}))], **keys)


def get_values(metrics, names):
    return {name: metrics[name]["value"] for name in names}


def compute_expected_rates(actual, predicted, weight, **averaging):
    options = {"sample_weight": weight, "zero_division": 0} | averaging
    return {
        "precision": sk.precision_score(actual, predicted, **options),
        "recall": sk.recall_score(actual, predicted, **options),
        **{name: sk.fbeta_score(actual, predicted, beta=beta, **options) for name, beta in BETAS.items()},
    }


def compute_expected_overall(actual, predicted, weight):
    functions = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "kappa": sk.cohen_kappa_score,
    }
    return {name: function(actual, predicted, sample_weight=weight) for name, function in functions.items()}


def test_textbook_example():
    metrics = evaluate_subject({"counts": SEVEN})["metrics"]
    expected = {"accuracy": 4 / 7, "precision": 0.6, "recall": 0.75, "f0.5": 0.625, "f1": 2 / 3, "f2": 5 / 7}
    assert get_values(metrics, expected) == pytest.approx(expected)
    assert (metrics["f2"]["numerator"], metrics["f2"]["denominator"]) == (15, 21)


@pytest.mark.parametrize("seed", range(20))
def test_binary_metrics_equal_scikit_learn(seed):
    frame, source = make_predictions(seed, 2 + seed % 3)
    metrics = evaluate_predictions(frame, source, positive_class="1", metric="f3.5")["metrics"]
    labels, weight = (frame.actual == 1, frame.predicted == 1), frame.weight
    expected = compute_expected_rates(*labels, weight) | compute_expected_overall(*labels, weight)
    expected |= {
        "f3.5": sk.fbeta_score(*labels, beta=3.5, sample_weight=weight),
        "specificity": sk.recall_score(*labels, pos_label=False, sample_weight=weight),
        "npv": sk.precision_score(*labels, pos_label=False, sample_weight=weight),
        "selection_rate": np.average(labels[1], weights=weight),
        "false_discovery_rate": 1 - expected["precision"],
    }
    ratios = sk.class_likelihood_ratios(*labels, sample_weight=weight)
    for name, ratio in zip(("positive_likelihood_ratio", "negative_likelihood_ratio"), ratios, strict=True):
        expected[name] = None if np.isnan(ratio) else ratio
    assert get_values(metrics, expected) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", range(24))
def test_multiclass_metrics_equal_scikit_learn(seed):
    (frame, source), average = make_predictions(seed, 3 + seed), ("macro", "weighted", "micro")[seed % 3]
    subject, labels = evaluate_predictions(frame, source, average=average), (frame.actual, frame.predicted)
    expected = compute_expected_rates(*labels, frame.weight, average=average)
    expected |= compute_expected_overall(*labels, frame.weight)
    assert get_values(subject["metrics"], expected) == pytest.approx(expected, abs=1e-12)
    recalls = [results["metrics"]["recall"]["value"] for results in subject["per_class"].values()]
    expected_recalls = sk.recall_score(*labels, average=None, sample_weight=frame.weight, zero_division=np.nan)
    assert np.array(recalls, float) == pytest.approx(expected_recalls, nan_ok=True)
    matrix = sk.confusion_matrix(*labels, sample_weight=frame.weight)
    assert [cell["count"] for cell in subject["matrix"]] == pytest.approx(matrix[matrix > 0])


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_excluded_class_still_counts_as_errors(average):
    frame, source = make_predictions(3, 5)
    expected = compute_expected_rates(frame.actual, frame.predicted, frame.weight, average=average, labels=[1, 2, 3, 4])
    metrics = evaluate_predictions(frame, source, average=average, exclude_from_average=["0"])["metrics"]
    assert get_values(metrics, expected) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_proportions_have_wilson_intervals(seed):
    rng = np.random.default_rng(seed)
    tp, fn, fp, tn = rng.integers(1, 10 ** rng.integers(1, 7), 4).tolist()
    confidence = float(rng.choice([0.8, 0.95, 0.999]))
    metrics = evaluate_subject(make_counts_source(tp, fn, fp, tn), confidence=confidence)["metrics"]
    for name, successes, failures in (("recall", tp, fn), ("precision", tp, fp), ("accuracy", tp + tn, fp + fn)):
        expected = proportion.proportion_confint(successes, successes + failures, 1 - confidence, "wilson")
        assert get_interval(metrics[name]) == pytest.approx(expected)


@pytest.mark.parametrize("task", [{"positive_class": "1"}, {"average": "macro"}])
def test_metrics_are_invariant_to_the_scale_of_the_weights(task):
    frame, source = make_predictions(5, 4)
    expected, scaled = (
        evaluate_predictions(frame.assign(weight=frame.weight * factor), source, **task)["metrics"]
        for factor in (1, 1000)
    )
    for name, result in expected.items():
        assert scaled[name]["value"] == pytest.approx(result["value"])
        assert get_interval(scaled[name]) == pytest.approx(get_interval(result))


def test_frequency_equals_repeated_rows():
    frame, _ = make_predictions(2, 4)
    aggregated = frame.value_counts(["actual", "predicted"]).reset_index()
    expected = evaluate_predictions(frame, {}, average="macro")["metrics"]
    metrics = evaluate_predictions(aggregated, {"frequency": "count"}, average="macro")["metrics"]
    del expected["coverage"], metrics["coverage"]
    assert flatten_results(metrics) == pytest.approx(flatten_results(expected))


def test_undefined_metric_is_null_with_a_reason_and_fails_a_gate():
    results = evaluate_results(make_counts_source(0, 4, 0, 9), gates=[{"metric": "precision", "min": 0}])
    precision = results["sources"]["model"]["metrics"]["precision"]
    assert (precision["value"], precision["low"], precision["reason_code"]) == (None, None, "no-predicted-positives")
    assert results["verdict"] == "fail"


def test_top_k_accuracy_equals_scikit_learn_with_a_wilson_interval():
    rng = np.random.default_rng(0)
    scores, actual = rng.dirichlet(np.ones(5), 200), rng.integers(5, size=200)
    frame = pd.DataFrame(scores, columns=[*"abcde"]).assign(actual=np.array([*"abcde"])[actual])
    source = {"score": {label: label for label in "abcde"}}
    result = evaluate_subject(source, frame, average="macro", top_k=[2, 3])["metrics"]["top2_accuracy"]
    hit_count = sk.top_k_accuracy_score(actual, scores, k=2, normalize=False)
    assert result["value"] == pytest.approx(hit_count / 200)
    assert get_interval(result) == pytest.approx(proportion.proportion_confint(hit_count, 200, method="wilson"))


def test_value_recall_is_recall_weighted_by_value():
    frame, source = make_predictions(1, 2)
    frame["amount"] = np.random.default_rng(0).lognormal(3, 1, len(frame)).round()
    metrics = evaluate_subject(source | {"value": "amount"}, frame, positive_class="1")["metrics"]
    expected = sk.recall_score(frame.actual, frame.predicted, sample_weight=frame.weight * frame.amount)
    assert metrics["value_recall"]["value"] == pytest.approx(expected)
