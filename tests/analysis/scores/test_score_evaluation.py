"""Score metrics against scikit-learn and against their definitions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    capture_error,
    evaluate_csv,
    evaluate_results,
    evaluate_subject,
    get_finding_codes,
    make_config,
    write_file,
)
from sklearn import metrics as sk
from synthetic_cases import get_interval
from synthetic_scores import SCORED_SOURCE, make_class_scores, make_scored_frame

import cmreport

REFERENCE_FUNCTIONS = {
    "roc_auc": sk.roc_auc_score,
    "average_precision": sk.average_precision_score,
    "brier": sk.brier_score_loss,
    "log_loss": sk.log_loss,
}
CLASS_SOURCE = {"score": {label: label for label in "abc"}}


@pytest.mark.parametrize(("seed", "row_count"), [*((seed, 300) for seed in range(12)), (0, 300_000), (2, 300_000)])
def test_metrics_equal_scikit_learn_with_ties_and_weights(seed, row_count):
    frame = make_scored_frame(seed, row_count)
    metrics = evaluate_subject(SCORED_SOURCE | ({"weight": "weight"} if seed % 2 else {}), frame)["metrics"]
    for name, compute_expected in REFERENCE_FUNCTIONS.items():
        expected = compute_expected(frame.is_positive, frame.score, sample_weight=frame.weight)
        assert metrics[name]["value"] == pytest.approx(expected, rel=1e-9)
        assert metrics[name]["low"] < expected < metrics[name]["high"]


@pytest.mark.parametrize("seed", [2, 5])
def test_calibration_error_follows_its_definition(seed):
    frame = make_scored_frame(seed)
    residuals = ((frame.is_positive - frame.score) * frame.weight).groupby((frame.score * 10).astype(int)).sum()
    metrics = evaluate_subject(SCORED_SOURCE | {"weight": "weight"}, frame)["metrics"]
    assert metrics["calibration_error"]["value"] == pytest.approx(residuals.abs().sum() / frame.weight.sum())


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_auc_standard_error_is_delongs(seed):
    frame = make_scored_frame(seed)
    positives, negatives = (frame.score[frame.is_positive == side].to_numpy() for side in (True, False))
    wins = (np.sign(positives[:, None] - negatives) + 1) / 2
    variance = sum(means.var(ddof=1) / len(means) for means in (wins.mean(0), wins.mean(1)))
    auc = evaluate_subject(SCORED_SOURCE, frame)["metrics"]["roc_auc"]
    assert auc["standard_error"] == pytest.approx(variance**0.5)


def test_intervals_are_invariant_to_the_scale_of_the_weights():
    frame, source = make_scored_frame(1), SCORED_SOURCE | {"weight": "weight"}
    expected, scaled = (
        evaluate_subject(source, frame.assign(weight=frame.weight * factor))["metrics"] for factor in (1, 1000)
    )
    for name in (*REFERENCE_FUNCTIONS, "calibration_error"):
        assert get_interval(scaled[name]) == pytest.approx(get_interval(expected[name]))


@pytest.mark.parametrize(
    ("row_count", "mean_score", "exponent", "expected"),
    [
        (20_000, 0.5, 1, "calibrated"),
        (100, 0.5, 1, "inconclusive"),
        (20_000, 0.5, 2, "too-high"),
        (20_000, 0.5, 0.5, "too-low"),
        (20_000, 0.02, 1.5, "too-high"),  # the gap is under 0.02, but the positives are far rarer than predicted
    ],
)
def test_calibration_verdict(row_count, mean_score, exponent, expected):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0, 2 * mean_score, row_count)
    frame = pd.DataFrame(
        {"actual": np.where(rng.random(row_count) < scores**exponent, "fraud", "legit"), "score": scores}
    )
    assert evaluate_subject(SCORED_SOURCE, frame)["scores"]["calibration_verdict"]["code"] == expected


def test_overconfident_scores_are_miscalibrated():
    frame = make_scored_frame(2, 5000)
    frame = frame.groupby("actual").head(frame.actual.value_counts().min())
    sharpened = frame.assign(score=frame.score**3 / (frame.score**3 + (1 - frame.score) ** 3))
    assert evaluate_subject(SCORED_SOURCE, sharpened)["scores"]["calibration_verdict"]["code"] == "miscalibrated"


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_class_scores_equal_scikit_learn(average):
    frame = make_class_scores()
    metrics, scores = evaluate_subject(CLASS_SOURCE, frame, average=average)["metrics"], frame[[*"abc"]]
    expected = {
        "accuracy": np.mean(frame.predicted == frame.actual),
        "roc_auc": sk.roc_auc_score(frame.actual, scores, multi_class="ovr", average=average),
        "average_precision": sk.average_precision_score(frame.actual, scores, average=average),
        "brier": sk.brier_score_loss(frame.actual, scores),
        "log_loss": sk.log_loss(frame.actual, scores),
    }
    assert {name: metrics[name]["value"] for name in expected} == pytest.approx(expected)
    assert [name for name in expected if metrics[name]["low"] is None] == ["average_precision"]


def test_brier_interval_is_withheld_for_unnormalized_class_scores():
    frame = make_class_scores()
    frame[[*"abc"]] **= 0.2
    brier = evaluate_subject(CLASS_SOURCE, frame, average="macro")["metrics"]["brier"]
    assert (brier["low"], brier["interval_reason_code"]) == (None, "scores-not-normalized")


@pytest.mark.parametrize("name", REFERENCE_FUNCTIONS)
def test_segments_and_periods_get_the_headline_score_metric(name):
    frame = make_scored_frame(1)
    source, keys = SCORED_SOURCE | {"weight": "weight"}, {"segments": ["region"], "period": {"column": "day"}}
    subject = evaluate_subject(source, frame, metric=name, **keys)
    for column, groups in (("region", subject["segments"]["region"]), ("day", subject["periods"])):
        expected = [
            REFERENCE_FUNCTIONS[name](rows.is_positive, rows.score, sample_weight=rows.weight)
            for _, rows in frame.groupby(column)
        ]
        assert [group["metrics"][name]["value"] for group in groups.values()] == pytest.approx(expected)


def test_segments_get_the_average_auc_of_class_scores():
    frame = make_class_scores()
    subject = evaluate_subject(CLASS_SOURCE, frame, average="macro", metric="roc_auc", segments=["region"])
    expected = [sk.roc_auc_score(rows.actual, rows[[*"abc"]], multi_class="ovr") for _, rows in frame.groupby("region")]
    groups = subject["segments"]["region"].values()
    assert [group["metrics"]["roc_auc"]["value"] for group in groups] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_best_thresholds_equal_an_exhaustive_search(seed):
    frame = make_scored_frame(seed)
    subject = evaluate_subject(SCORED_SOURCE, frame, costs={"false_positive": 2, "false_negative": 7})
    thresholds, is_positive = np.unique(frame.score)[::-1], frame.is_positive.to_numpy()
    is_flagged = frame.score.to_numpy() >= thresholds[:, None]
    tp, fp = (is_flagged & is_positive).sum(1), (is_flagged & ~is_positive).sum(1)
    fn = is_positive.sum() - tp
    f2, cost = 5 * tp / (5 * tp + 4 * fn + fp), 2 * fp + 7 * fn
    best = {goal: (entry["threshold"], entry["value"]) for goal, entry in subject["best_threshold"].items()}
    assert best["metric"] == pytest.approx((thresholds[f2.argmax()], f2.max()))
    assert best["cost"] == (thresholds[cost.argmin()], cost.min())
    for point in subject["scores"]["operating_points"]:
        assert evaluate_subject(SCORED_SOURCE | {"threshold": point["typed"]}, frame)["counts"] == point["counts"]


def test_float32_score_meets_an_equal_threshold():
    frame = pd.DataFrame({"actual": ["fraud", "legit"], "score": np.float32([0.7, 0.1])})
    assert evaluate_subject(SCORED_SOURCE | {"threshold": 0.7}, frame)["counts"]["tp"] == 1


def test_reversed_scores_are_reported_and_not_inverted():
    frame = make_scored_frame(0)
    results = evaluate_results(SCORED_SOURCE, frame.assign(score=1 - frame.score))
    assert "scores-reversed" in get_finding_codes(results)
    auc = results["sources"]["model"]["metrics"]["roc_auc"]["value"]
    assert auc == pytest.approx(1 - sk.roc_auc_score(frame.is_positive, frame.score))


def test_logits_have_no_probability_metrics():
    frame = make_scored_frame(0)
    subject = evaluate_subject(SCORED_SOURCE, frame.assign(score=frame.score * 4 - 2))
    assert subject["metrics"]["brier"]["reason_code"] == "not-probabilities"
    assert subject["scores"]["calibration"] == []


def test_rounding_error_outside_the_unit_interval_is_clipped():
    metrics = evaluate_csv("actual,score\nfraud,1.00001\nfraud,0.5\nlegit,-0.00001\nlegit,0.5\n", SCORED_SOURCE)[
        "metrics"
    ]
    assert (metrics["brier"]["value"], metrics["log_loss"]["value"]) == pytest.approx((0.125, np.log(2) / 2))


@pytest.mark.parametrize("rows", ["fraud,0.9\nfraud,0.2\n", "legit,0.9\nlegit,0.2\n"])
def test_auc_of_a_single_class_is_undefined(rows):
    metrics = evaluate_csv("actual,score\n" + rows, SCORED_SOURCE, classes=["legit", "fraud"])["metrics"]
    assert metrics["roc_auc"]["reason_code"] == "single-class-scores"


def test_precision_has_no_best_threshold():
    assert evaluate_subject(SCORED_SOURCE, make_scored_frame(0), metric="precision")["best_threshold"]["metric"] is None


@pytest.mark.parametrize("cell", ["", "high", "inf"])
def test_invalid_score_is_an_error_at_its_line(cell):
    error = capture_error(evaluate_csv, f"actual,score\nfraud,0.9\nlegit,{cell}\n", SCORED_SOURCE)
    assert str(error).startswith("data.csv:3:")


def test_score_without_threshold_or_predictions_is_an_error():
    assert "threshold" in str(capture_error(evaluate_csv, "actual,score\nfraud,0.9\nlegit,0.2\n", {"score": "score"}))


def test_threshold_that_costs_more_than_the_current_one_is_marked():
    text, costs = "actual,score\nlegit,0.9\nfraud,0.3\n", {"false_positive": 10, "false_negative": 1}
    points = evaluate_csv(text, SCORED_SOURCE | {"threshold": 0.95}, costs=costs)["scores"]["operating_points"]
    assert [point["goal"] for point in points if not point["beats_today"]] == ["cost"]


def test_costs_need_no_scores():
    counts = {"tp": 3, "fn": 1, "fp": 2, "tn": 1}
    subject = evaluate_subject({"counts": counts}, costs={"false_positive": 5, "false_negative": 200})
    assert (subject["cost"], subject["cost_of_flagging"]) == (210, {"nothing": 800, "everything": 15})


def test_report_describes_a_threshold_that_adds_no_false_positive():
    write_file("data.csv", "actual,score\nlegit,0.1\nfraud,0.3\nfraud,0.4\nfraud,0.9\n")
    cmreport.build(make_config({"path": "data.csv"} | SCORED_SOURCE, output={"name": "a", "formats": "html"}))
    assert "would catch 2 more, with no change in false alarms" in Path("reports/a.html").read_text("utf-8")
