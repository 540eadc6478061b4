import numpy as np
import pytest
from helpers import write_file
from sklearn import metrics as sk
from synthetic_cases import evaluate_pair, get_interval
from synthetic_scores import make_scored_frame

from cmreport.metrics.scores.rank_metrics import AveragePrecision
from cmreport.metrics.scores.ranking import Ranking, SortedScores


def compare_columns(frame, metric, old_keys=frozendict(), **keys):
    write_file("data.csv", frame.to_csv(index=False))
    source = {"path": "data.csv", "score": "score", "threshold": 0.5}
    results = evaluate_pair(source, source | {"score": "old", **old_keys}, metric=metric, **keys)
    return results["comparisons"]["old"]["difference"]


def compute_wins(frame, column):
    positives, negatives = (frame[column][frame.is_positive == side].to_numpy() for side in (True, False))
    return (np.sign(positives[:, None] - negatives) + 1) / 2


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_auc_difference_uses_delongs_covariance(seed):
    frame = make_scored_frame(seed, 1000)
    gains = compute_wins(frame, "score") - compute_wins(frame, "old")
    variance = sum(means.var(ddof=1) / len(means) for means in (gains.mean(0), gains.mean(1)))
    half_width = 1.959964 * np.sqrt(variance + (0.5 / min(gains.shape)) ** 2)
    expected = gains.mean() - half_width, gains.mean() + half_width
    assert get_interval(compare_columns(frame, "roc_auc")) == pytest.approx(expected, abs=1e-8)


def test_brier_difference_is_close_to_a_paired_t_interval():
    frame = make_scored_frame(2, 5000)
    gains = (frame.is_positive - frame.score) ** 2 - (frame.is_positive - frame.old) ** 2
    expected = gains.mean() - 1.96 * gains.sem(), gains.mean() + 1.96 * gains.sem()
    assert get_interval(compare_columns(frame, "brier")) == pytest.approx(expected, abs=1e-4)


def test_difference_covers_only_the_shared_cases():
    frame = make_scored_frame(2)
    shared = frame[100:]
    first, second = (sk.average_precision_score(shared.is_positive, shared[column]) for column in ("score", "old"))
    frame.loc[:99, "old"] = np.nan
    assert compare_columns(frame, "average_precision", missing="drop")["value"] == pytest.approx(first - second)


def test_score_of_applies_to_the_other_source():
    frame = make_scored_frame(2)
    frame = frame.assign(label=np.where(frame.old >= 0.5, "fraud", "legit"), top=np.maximum(frame.old, 1 - frame.old))
    confidence_keys = {"threshold": None, "predicted": "label", "score": "top", "score_of": "predicted"}
    assert compare_columns(frame, "roc_auc", confidence_keys) == pytest.approx(compare_columns(frame, "roc_auc"))


def test_loss_difference_is_undefined_against_logits():
    frame = make_scored_frame(2)
    assert compare_columns(frame.assign(old=frame.old * 4 - 2), "log_loss")["value"] is None


def test_average_precision_influence_is_the_derivative_by_a_case_weight():
    frame = make_scored_frame(0, 400)
    is_positive, scores = frame.is_positive.to_numpy(), frame.score.to_numpy()
    ranking = Ranking(*(SortedScores(np.sort(scores[is_positive == side])) for side in (True, False)))
    value = sk.average_precision_score(is_positive, scores)
    expected = [
        (sk.average_precision_score(is_positive, scores, sample_weight=1 + 1e-4 * row) - value) / 1e-4
        for row in np.eye(400)[:20]
    ]
    influences = AveragePrecision().make_influence_function(ranking)(scores, is_positive)
    assert influences[:20] == pytest.approx(expected, rel=0.01)
