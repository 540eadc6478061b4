import json

import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_results, evaluate_subject, flatten_results, get_finding_codes
from scipy import stats
from statsmodels.stats.proportion import proportion_confint
from synthetic_cases import evaluate_pair, get_interval, make_random_frame

CLUSTER = {"cluster": "patient"}
KEYS = {
    "segments": [{"column": "region", "fairness": True}],
    "period": {"column": "day"},
    "prevalence": [0.1],
    "gates": [
        {"metric": "roc_auc", "no_worse_than": "old"},
        {"metric": "roc_auc", "min": 0.1, "each": "region"},
        {"metric": "recall", "no_worse_than": "old", "each": "region"},
    ],
}


def make_patients(patient_count):
    frame, rng = make_random_frame(patient_count), np.random.default_rng(1)
    scores = (rng.random((2, patient_count)) + 0.5 * (frame.actual == "fraud").to_numpy()) / 1.5
    days = rng.choice(["2026-01-05", "2026-02-05"], patient_count)
    return frame.assign(patient=[f"MRN-{index}" for index in frame.id], p=scores[0], q=scores[1], day=days, n=8)


def evaluate_models(frame, source):
    model, old = source | {"score": "p", "value": "age"}, source | {"predicted": "old", "score": "q"}
    return evaluate_pair(model, old, {"model": frame, "old": frame}, **KEYS)


def get_ends(results):
    leaves = flatten_results(results).items()
    return {path: end for path, end in leaves if path.endswith(("/low", "/high")) and "/clustered" not in path}


def get_values(results):
    return {path: value for path, value in flatten_results(results).items() if path.endswith("/value")}


def test_copies_of_a_case_add_no_precision_to_any_interval():
    patients = make_patients(1500)
    copies = patients.loc[patients.index.repeat(8)]
    expected, clustered = get_ends(evaluate_models(patients, {})), evaluate_models(copies, CLUSTER)
    ends = {path: end for path, end in get_ends(clustered).items() if end is not None}
    assert len(ends) > 500
    assert ends == pytest.approx({path: expected[path] for path in ends}, rel=0.04, abs=0.015)


def test_clusters_change_no_value_and_store_no_id():
    frame = make_patients(400).assign(patient=lambda frame: "MRN-" + (frame.id // 4).astype(str))
    clustered = evaluate_models(frame, CLUSTER)
    assert get_values(clustered) == get_values(evaluate_models(frame, {}))
    assert clustered["sources"]["old"]["clusters"] == 100
    assert "MRN-" not in json.dumps(clustered)


def test_frequency_equals_repeated_rows():
    patients = make_patients(200)
    repeated = evaluate_models(patients.loc[patients.index.repeat(8)], CLUSTER)
    counted = evaluate_models(patients, CLUSTER | {"frequency": "n"})
    assert get_ends(counted) == pytest.approx(get_ends(repeated))


def test_a_proportion_without_failures_has_wilsons_interval_for_its_clusters():
    frame = pd.DataFrame({"actual": "fraud", "predicted": "fraud", "patient": np.arange(240) // 8})
    alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, 29))
    expected = proportion_confint(30, 30, alpha, "wilson")
    assert get_interval(evaluate_subject(CLUSTER, frame)["metrics"]["recall"]) == pytest.approx(expected, abs=1e-4)


def test_results_do_not_grow_with_the_clusters():
    sizes = [
        len(flatten_results(evaluate_results(CLUSTER, make_patients(count), segments=["web"]))) for count in (300, 3000)
    ]
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(("patient_count", "is_flagged"), [(60, False), (3000, True)])
def test_a_flag_needs_enough_clusters(patient_count, is_flagged):
    patients = make_patients(patient_count).assign(n=100)
    unclustered, clustered = (
        get_finding_codes(evaluate_results(source | {"frequency": "n"}, patients, segments=["region"]))
        for source in ({}, CLUSTER)
    )
    assert "segment-flagged" in unclustered
    assert ("segment-flagged" in clustered) == is_flagged


def test_mcnemars_test_counts_clusters():
    frame = make_patients(40).assign(n=100)
    model, data = {"frequency": "n"}, {"model": frame, "old": frame}
    unclustered, clustered = (
        evaluate_pair(model | source, model | {"predicted": "old"}, data)["comparisons"]["old"]["mcnemar"]["p_value"]
        for source in ({}, CLUSTER)
    )
    assert unclustered < 1e-6
    assert clustered > 0.05


def test_a_group_of_one_cluster_has_no_interval_and_no_test():
    west = evaluate_subject({"cluster": "region"}, make_patients(900), segments=["region"])["segments"]["region"][
        "West"
    ]
    assert west["metrics"]["recall"]["interval_reason_code"] == "too-few-clusters"
    assert west["p_value"] is None


def test_averaged_scores_have_no_clustered_interval():
    frame = make_patients(100).assign(q=lambda frame: 1 - frame.p)
    result = evaluate_subject(CLUSTER | {"score": {"fraud": "p", "legit": "q"}}, frame, average="macro")
    assert result["metrics"]["log_loss"]["interval_reason_code"] == "no-clustered-interval"
    assert result["per_class"]["fraud"]["metrics"]["roc_auc"]["low"] is None


def test_a_blank_cluster_is_an_error():
    frame = make_patients(10).assign(patient=["a"] * 9 + [None])
    assert capture_error(evaluate_subject, CLUSTER, frame).code == "id-blank"
