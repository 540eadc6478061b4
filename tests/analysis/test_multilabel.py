import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_results, make_config
from label_matrices import MULTILABEL, SEPARATED, LabelMatrices, evaluate_multilabel
from sklearn import metrics

import cmreport
from cmreport.analysis.counts.consistency import find_inconsistent_breakdowns

DATA = LabelMatrices.generate(2, 400)
REGIONS = np.resize(["eu", "us", "asia"], 400)


def compute_expected(actual, predicted, average="macro", labels=None, weights=None):
    options = {"average": average, "labels": labels, "sample_weight": weights, "zero_division": 0}
    precision, recall, f2, _ = metrics.precision_recall_fscore_support(actual, predicted, beta=2, **options)
    return {
        "precision": precision,
        "recall": recall,
        "f2": f2,
        "subset_accuracy": metrics.accuracy_score(actual, predicted, sample_weight=weights),
        "hamming_loss": metrics.hamming_loss(actual, predicted, sample_weight=weights),
    }


def assert_values(results, expected):
    assert {name: results["metrics"][name]["value"] for name in expected} == pytest.approx(expected)


def evaluate_pair(frame, **keys):
    sources = {"model": SEPARATED, "other": SEPARATED | {"predicted": "other"}}
    config = make_config(**MULTILABEL | {"sources": sources, "subject": "model"} | keys)
    return cmreport.evaluate(config, {"model": frame, "other": frame}).to_dict()


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_scikit_learn(seed, average):
    """The smallest samples have labels without cases."""
    data = LabelMatrices.generate(seed, 3 * 3**seed, 3 + 2 * seed)
    weights = np.random.default_rng(seed).random(len(data.actual))
    frame, source = data.to_indicators(w=weights)
    assert_values(
        evaluate_multilabel(source, frame, average=average), compute_expected(data.actual, data.predicted, average)
    )
    results = evaluate_multilabel(source | {"weight": "w"}, frame, average=average, exclude_from_average=["tag0"])
    labels = range(1, len(data.labels))
    assert_values(results, compute_expected(data.actual, data.predicted, average, labels, weights))


def test_segments_and_periods_match_scikit_learn():
    days = np.resize(["2026-01-05", "2026-03-05"], 400)
    frame = DATA.to_text(region=REGIONS, day=days)
    source = evaluate_multilabel(SEPARATED, frame, segments=["region"], period={"column": "day"})
    for group, rows in (
        (source["segments"]["region"]["us"], REGIONS == "us"),
        (source["periods"]["2026-03"], days > "2026-02"),
    ):
        assert_values(group, compute_expected(DATA.actual[rows], DATA.predicted[rows]))
    assert source["periods"]["2026-02"]["metrics"]["f2"]["value"] is None


def test_frequency_equals_repeated_rows():
    frame = DATA.to_text(n=np.resize([0, 1, 3], 400))
    repeated = evaluate_multilabel(SEPARATED, frame.loc[frame.index.repeat(frame.n)])
    assert evaluate_multilabel(SEPARATED | {"frequency": "n"}, frame)["tally"] == repeated["tally"]


def test_missing_prediction_equals_the_complement_of_the_actual_labels():
    missing = {"predicted": np.arange(400) % 7 == 0, "other": np.arange(400) % 5 == 0}
    wrong = {name: np.where(rows[:, None], ~DATA.actual, getattr(DATA, name)) for name, rows in missing.items()}
    frame = DATA.to_text(region=REGIONS)
    frame = frame.assign(**{name: frame[name].mask(rows, "NA") for name, rows in missing.items()})
    keys = {"segments": ["region"], "exclude_from_average": ["tag1"], "missing": {"predicted": "wrong"}}
    expected = evaluate_pair(LabelMatrices(DATA.actual, **wrong).to_text(region=REGIONS), **keys)
    assert evaluate_pair(frame, **keys)["sources"]["other"]["tally"] == expected["sources"]["other"]["tally"]


def test_duplicated_labels_do_not_narrow_the_interval():
    copies = LabelMatrices(*(np.tile(matrix, 4) for matrix in vars(DATA).values()))
    for name in ("f2", "hamming_loss"):
        single, copied = (evaluate_multilabel(SEPARATED, data.to_text())["metrics"][name] for data in (DATA, copies))
        assert copied["high"] - copied["low"] == pytest.approx(single["high"] - single["low"], rel=0.1)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_interval_matches_a_bootstrap_of_rows(average):
    samples = np.random.default_rng(0).integers(400, size=(100, 400))
    scores = [metrics.f1_score(DATA.actual[rows], DATA.predicted[rows], average=average) for rows in samples]
    figure = evaluate_multilabel(SEPARATED, DATA.to_text(), average=average)["metrics"]["f1"]
    assert figure["high"] - figure["low"] == pytest.approx(2 * 1.96 * np.std(scores), rel=0.2)


def test_macro_interval_is_withheld_where_most_labels_are_rare():
    figure = evaluate_multilabel(SEPARATED, LabelMatrices.generate(0, 8, 30).to_text())["metrics"]["recall"]
    assert (figure["low"], figure["interval_reason_code"]) == (None, "labels-have-few-cases")


@pytest.mark.parametrize("metric", ["f2", "subset_accuracy", "hamming_loss"])
def test_paired_difference_is_the_difference_of_the_values(metric):
    comparison = evaluate_pair(DATA.to_text(), metric=metric)["comparisons"]["other"]
    first, second = (compute_expected(DATA.actual, predicted)[metric] for predicted in (DATA.predicted, DATA.other))
    assert comparison["paired"]
    assert comparison["difference"]["value"] == pytest.approx(first - second)
    assert comparison["difference"]["low"] < first - second < comparison["difference"]["high"]


def test_paired_gate_on_each_label_equals_that_of_a_binary_task():
    gate = {"metric": "recall", "no_worse_than": "other"}
    result = evaluate_pair(DATA.to_text(), gates=[gate | {"each": "class"}])["gates"][0]
    frame = pd.DataFrame({name: matrix[:, DATA.labels.index(result["worst"])] for name, matrix in vars(DATA).items()})
    sources = {"model": {}, "other": {"predicted": "other"}}
    config = make_config(sources=sources, subject="model", positive_class="true", gates=[gate])
    expected = cmreport.evaluate(config, dict.fromkeys(sources, frame)).to_dict()["gates"][0]
    assert result["difference"] == pytest.approx(expected["difference"])


def evaluate_pair_by_id(other_frame, **keys):
    DATA.to_text(region=REGIONS).to_csv("model.csv", index_label="id")
    other_frame.sample(frac=1, random_state=0).to_csv("other.csv", index_label="id")
    sources = {name: SEPARATED | {"path": f"{name}.csv", "id": "id"} for name in ("model", "other")}
    sources["other"]["predicted"] = "other"
    return evaluate_results(**MULTILABEL, sources=sources, subject="model", **keys)


def test_pairing_by_id_equals_pairing_in_one_input():
    frame = DATA.to_text(region=REGIONS)
    keys = {"segments": ["region"], "gates": [{"metric": "f2", "no_worse_than": "other", "each": "region"}]}
    by_id, in_one_input = evaluate_pair_by_id(frame, **keys), evaluate_pair(frame, **keys)
    assert by_id["sources"]["other"]["tally"] == in_one_input["sources"]["other"]["tally"]
    assert by_id["gates"] == in_one_input["gates"]


def test_paired_sources_need_the_same_actual_labels():
    frame = DATA.to_text()
    assert capture_error(evaluate_pair_by_id, frame.assign(actual=frame.predicted)).code == "paired-labels-differ"


def test_gate_on_each_label_names_the_weakest():
    gates = [{"metric": "f2", "each": "class", "min": 0.99, "min_cases": 5}]
    results = evaluate_results(SEPARATED, DATA.to_text(), **MULTILABEL, gates=gates)
    weakest = DATA.labels[metrics.fbeta_score(DATA.actual, DATA.predicted, beta=2, average=None).argmin()]
    assert results["gates"][0]["worst"] == weakest


def test_changed_label_cell_is_inconsistent():
    source = evaluate_multilabel(SEPARATED, DATA.to_text(region=REGIONS), segments=["region"])
    source["tally"]["segments"]["region"]["cells"]["labels"]["cases"][0] += 1
    assert find_inconsistent_breakdowns(source) == ['segment "region"']
