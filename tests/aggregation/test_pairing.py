import numpy as np
import pytest
from helpers import capture_error, flatten_results
from synthetic_cases import evaluate_pair, make_random_frame

GATES = [{"metric": "roc_auc", "no_worse_than": "old"}, {"metric": "recall", "no_worse_than": "old", "each": "region"}]


@pytest.fixture
def frame():
    frame, rng = make_random_frame(600), np.random.default_rng(1)
    return frame.assign(p=rng.random(600), q=rng.random(600), patient=frame.id // 6)


@pytest.mark.parametrize("cluster", [{}, {"cluster": "patient"}])
def test_pairing_by_id_equals_one_input(frame, cluster):
    model, old = {"id": "id", "score": "p"} | cluster, {"id": "id", "predicted": "old", "score": "q"} | cluster
    by_id, one_input = (
        evaluate_pair(model, old, {"model": frame, "old": other}, segments=["region"], gates=GATES)
        for other in (frame.sample(frac=1, random_state=0), frame)
    )
    assert by_id["comparisons"]["old"]["paired"]
    assert flatten_results(by_id["gates"]) == pytest.approx(flatten_results(one_input["gates"]))


def test_sources_that_share_a_truth_by_position_are_paired(frame):
    for name in ("actual", "predicted", "old"):
        frame[[name]].to_csv(f"{name}.csv", index=False)
    truth = {"path": "actual.csv", "by_position": True}
    results = evaluate_pair(
        {"path": "predicted.csv", "truth": truth}, {"path": "old.csv", "predicted": "old", "truth": truth}
    )
    expected = evaluate_pair({}, {"predicted": "old"}, {"model": frame, "old": frame})
    assert results["comparisons"] == expected["comparisons"]


def test_ids_that_overlap_in_part_are_an_error(frame):
    error = capture_error(evaluate_pair, {"id": "id"}, {"id": "id"}, {"model": frame, "old": frame[1:]})
    assert error.code == "pair-ids-differ"


def test_paired_needs_a_shared_input_or_ids(frame):
    error = capture_error(evaluate_pair, {}, {"paired": True}, {"model": frame, "old": frame.copy()})
    assert error.code == "pair-impossible"


def test_a_pair_needs_the_same_weights(frame):
    error = capture_error(evaluate_pair, {}, {"weight": "p"}, {"model": frame, "old": frame})
    assert error.code == "pair-weights-differ"


def test_a_pair_needs_the_same_value(frame):
    error = capture_error(evaluate_pair, {"value": "p"}, {"value": "q"}, {"model": frame, "old": frame})
    assert error.code == "pair-weights-differ"


def test_a_validation_source_is_shown_at_the_selected_threshold(frame):
    model = {"score": "p", "threshold": {"select_on": "old", "maximize": "f1"}}
    sources = evaluate_pair(model, {"score": "p", "threshold": 2}, {"model": frame[:300], "old": frame[300:]})[
        "sources"
    ]
    assert sources["old"]["threshold"] == sources["model"]["threshold"]


@pytest.mark.parametrize("source", [{}, {"id": "id"}])
def test_a_threshold_cannot_be_selected_on_the_subjects_rows(frame, source):
    model = source | {"score": "p", "threshold": {"select_on": "old", "maximize": "f1"}}
    data = {"model": frame, "old": frame.copy() if source else frame}
    assert capture_error(evaluate_pair, model, source | {"score": "p"}, data).code == "threshold-selected-on-subject"
