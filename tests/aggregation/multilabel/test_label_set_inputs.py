import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import capture_error, evaluate_results, write_file
from label_matrices import MULTILABEL, SEPARATED, LabelMatrices, evaluate_multilabel
from sklearn.metrics import multilabel_confusion_matrix

DATA = LabelMatrices.generate(1)
EXPECTED = {
    label: {"tp": tp, "fn": fn, "fp": fp, "tn": tn}
    for label, ((tn, fp), (fn, tp)) in zip(
        DATA.labels, multilabel_confusion_matrix(DATA.actual, DATA.predicted).tolist(), strict=True
    )
}


def count_labels(source, frame=None, **keys):
    results = evaluate_multilabel(source, frame, **keys)
    return {label: label_results["counts"] for label, label_results in results["per_class"].items()}


def evaluate_rows(*rows, source=SEPARATED, **keys):
    write_file("data.csv", "\n".join(["actual,predicted", *rows, ""]))
    return evaluate_multilabel({"path": "data.csv"} | source, **keys)


@pytest.mark.parametrize(
    ("format_cell", "source"),
    [
        ("|".join, SEPARATED),
        (lambda labels: " | ".join(labels * 2).upper(), SEPARATED),
        (json.dumps, {}),
        (json.dumps, SEPARATED),
        (repr, {}),
        (lambda labels: str(np.array(labels)), {}),
        (lambda labels: repr(tuple(labels)), {}),
        (lambda labels: repr(set(labels)), SEPARATED),
        (lambda labels: f"[{', '.join(labels)}]", {"label_separator": ","}),
        (lambda labels: f"{{{','.join(labels)}}}".replace("tag1", '"tag1"'), {}),
    ],
    ids=[
        "separated",
        "repeated",
        "json",
        "json-with-separator",
        "python",
        "numpy",
        "tuple",
        "set",
        "spark",
        "postgresql",
    ],
)
def test_lists_as_text(format_cell, source):
    DATA.to_lists()[["actual", "predicted"]].map(format_cell).to_csv("data.csv", index=False)
    assert count_labels({"path": "data.csv"} | source, classes=DATA.labels) == EXPECTED


def test_array_columns():
    frame = DATA.to_lists()
    frame.to_parquet("data.parquet")
    frame.to_json("data.jsonl", orient="records", lines=True)
    assert count_labels({}, frame) == EXPECTED
    assert count_labels({"path": "data.parquet"}) == EXPECTED
    assert count_labels({"path": "data.jsonl"}) == EXPECTED


def test_indicator_columns():
    frame, source = DATA.to_indicators()
    assert count_labels(source, frame) == EXPECTED
    assert count_labels(source, frame.astype(bool)) == EXPECTED


@pytest.mark.parametrize("value", [2, -1])
def test_integer_other_than_0_or_1_is_rejected(value):
    frame, source = DATA.to_indicators(actual_tag1=value)
    assert capture_error(evaluate_multilabel, source, frame).code == "indicator-invalid"


def test_score_columns_use_each_label_threshold():
    thresholds = dict(zip(DATA.labels, [0.2, 0.3, 0.5, 0.7, 0.9], strict=True))
    scores = np.where(DATA.predicted, [*thresholds.values()], np.subtract([*thresholds.values()], 0.01))
    frame = DATA.to_text(**dict(zip(DATA.labels, scores.T, strict=True)))
    source = SEPARATED | {"score": {label: label for label in DATA.labels}, "threshold": thresholds}
    assert count_labels(source, frame) == EXPECTED


@pytest.mark.parametrize("form", ["text", "indicators"])
def test_truth_join_by_id(form):
    frame, source = (DATA.to_text(), SEPARATED) if form == "text" else DATA.to_indicators()
    frame.filter(like="actual").sample(frac=1, random_state=0).to_csv("truth.csv", index_label="id")
    frame.filter(like="predicted").to_csv("data.csv", index_label="id")
    assert count_labels({"path": "data.csv", "id": "id", "truth": {"path": "truth.csv"}} | source) == EXPECTED


def test_empty_cells_are_a_case_without_labels():
    source = evaluate_rows("a,a", ",", "[],", "a|,b")
    assert source["rows"]["used"] == 4
    assert source["metrics"]["subset_accuracy"]["value"] == 0.75


@pytest.mark.parametrize("cell", [None, ["a", None], ["NA"]])
def test_null_is_missing(cell):
    table = pa.table({"actual": [["a"], ["b"]], "predicted": [["a"], cell]})
    assert capture_error(evaluate_multilabel, {}, table).code == "missing-predicted"
    source = evaluate_multilabel({}, table, missing="drop")
    assert source["classes"] == ["a"]
    assert source["excluded_by_class"] == {"b": {"read": 1, "excluded": 1}}


def test_label_relabelled_to_blank_is_left_out():
    source = evaluate_rows("a|b,a", "none,", relabel={"b": "", "none": ""})
    assert source["metrics"]["subset_accuracy"]["value"] == 1


def test_labels_may_contain_spaces_and_brackets():
    labels = ["(b)", "[a]", "fiction", "science", "science fiction"]
    assert evaluate_rows(f"{'|'.join(labels)},[a]", "(b),science")["classes"] == labels


def test_spellings_are_merged_within_a_row():
    source = evaluate_rows("Cat|dog,cat|dog|CAT", "Cat,dog")
    assert source["per_class"]["Cat"]["counts"] == {"tp": 1, "fn": 1, "fp": 0, "tn": 0}


@pytest.mark.parametrize("classes", [[], ["a", "b"]])
def test_unknown_label_makes_the_prediction_missing(classes):
    source = evaluate_rows("a,a", "b,b", "a,a|secret", unknown="wrong", classes=classes)
    assert source["per_class"]["b"]["counts"] == {"tp": 1, "fn": 0, "fp": 1, "tn": 1}
    assert "secret" not in json.dumps(source)


@pytest.mark.parametrize(
    ("rows", "source", "code", "location"),
    [
        (["[],[]", "a|b,a"], {}, "label-list-invalid", "data.csv:3"),
        (["a,a", '"[""a"", ""b",a'], SEPARATED, "label-list-invalid", "data.csv:3"),
        (["a,a", "a;b,a"], SEPARATED, "label-separator-differs", "data.csv:3"),
        (["a,a", "a b,a"], SEPARATED, "label-separator-differs", "data.csv:3"),
        (["a;b,a;c"], SEPARATED, "label-separator-differs", "data.csv:2"),
        (["a,a", "None,None"], SEPARATED, "label-list-ambiguous", "data.csv:3"),
        (["a,a", "(a|b),a"], SEPARATED, "label-list-ambiguous", "data.csv:3"),
        (["[1. 0.],[1. 1.]"], {"label_separator": " "}, "indicator-lists", "data.csv"),
        (['"{""a"": 1}",[]'], {}, "label-list-invalid", "data.csv:2"),
        (["a,a", "b,b|a."], SEPARATED, "stray-mark", "data.csv:3"),
        (["a,a", "NA,a"], SEPARATED, "missing-actual", "data.csv:3"),
        (['"[0, 1]","[1, 1]"'], {}, "indicator-lists", "data.csv"),
        ([","], SEPARATED, "no-labels", "data.csv"),
        (
            ["1,1", "1,0.7"],
            {"actual": {"a": "actual"}, "predicted": {"a": "predicted"}},
            "indicator-invalid",
            "data.csv:3",
        ),
        (["a,1", "b,0"], SEPARATED | {"predicted": {"a": "predicted"}}, "label-without-column", "data.csv:3"),
    ],
)
def test_ambiguous_input_is_rejected(rows, source, code, location):
    error = capture_error(evaluate_rows, *rows, source=source)
    assert (error.code, error.location) == (code, location)


def test_stored_counts_do_not_grow_with_the_rows():
    small, large = (evaluate_multilabel(SEPARATED, pd.concat([DATA.to_text()] * count))["tally"] for count in (1, 20))
    assert large["whole"]["labels"]["cases"] == [20 * count for count in small["whole"]["labels"]["cases"]]


@pytest.mark.parametrize(("keys", "absent_value"), [({"classes": [*range(5)]}, 0), ({}, -1)])
def test_indicator_vectors_are_not_read_as_label_lists(keys, absent_value):
    actual, predicted = (np.where(matrix, 1, absent_value).tolist() for matrix in (DATA.actual, DATA.predicted))
    table = pa.table({"actual": actual, "predicted": predicted})
    assert capture_error(evaluate_multilabel, {}, table, **keys).code == "indicator-lists"


def test_0_and_1_can_be_labels():
    assert evaluate_rows("0|1,1", "0,0", classes=[0, 1])["metrics"]["hamming_loss"]["value"] == 0.25


@pytest.mark.parametrize("dtype", [int, float, bool])
def test_elements_of_vectors_that_numpy_printed(dtype):
    matrices = {"actual": DATA.actual, "predicted": DATA.predicted}
    pd.DataFrame({name: [*matrix.astype(dtype)] for name, matrix in matrices.items()}).to_csv("data.csv", index=False)
    source = {name: {label: f"{name}[{index}]" for index, label in enumerate(DATA.labels)} for name in matrices}
    assert count_labels({"path": "data.csv"} | source) == EXPECTED


@pytest.mark.parametrize("keys", [{"metric": "hamming_loss"}, {"gates": [{"metric": "hamming_loss", "max": 0.3}]}])
def test_invented_label_cannot_lower_a_hamming_loss_that_is_judged(keys):
    error = capture_error(evaluate_rows, "a,b", "b,b|invented", **keys)
    assert (error.code, error.location) == ("hamming-loss-needs-classes", "data.csv:3")
    assert evaluate_rows("a,b", "b,b|invented", unknown="wrong", **keys)["metrics"]["hamming_loss"]["value"] == 1


def test_one_label_that_is_never_actual_among_many_needs_no_classes():
    rows = [f"{label},{label}" for label in range(2, 22)]
    source = evaluate_rows(*rows, "2,2|99", metric="hamming_loss")
    assert source["metrics"]["hamming_loss"]["value"] == pytest.approx(1 / (21 * 21))


@pytest.mark.parametrize("format_cell", [list, repr, "|".join])
def test_cases_that_the_truth_omits_can_have_no_labels(format_cell):
    frame = DATA.to_lists().assign(id=range(len(DATA.actual)))
    frame[["id", "predicted"]].to_parquet("data.parquet")
    labelled = frame[frame.actual.map(bool)]
    labelled[["id"]].assign(actual=labelled.actual.map(format_cell)).to_parquet("truth.parquet")
    source = SEPARATED | {"path": "data.parquet", "id": "id", "truth": {"path": "truth.parquet", "absent": []}}
    assert len(labelled) < len(frame)
    assert count_labels(source) == EXPECTED


def test_indicator_columns_cannot_be_both_sides():
    error = capture_error(evaluate_rows, source={"actual": ["a", "b"], "predicted": ["a", "b"]})
    assert [each.code for each in error.errors] == ["sides-identical"]


@pytest.mark.parametrize("format_cell", [repr, json.dumps, lambda labels: str(np.array(labels))])
def test_lists_need_the_multilabel_task(format_cell):
    frame = DATA.to_lists()[["actual", "predicted"]].map(format_cell)
    assert capture_error(evaluate_results, frame=frame, average="macro").code == "label-is-list"


@pytest.mark.parametrize(("average", "expected"), [("macro", ["undefined-in-average"]), ("weighted", [])])
def test_label_without_any_case_is_a_finding_where_it_lowers_the_average(average, expected):
    keys = MULTILABEL | {"average": average, "classes": [*DATA.labels, "unused"]}
    findings = evaluate_results({}, DATA.to_lists(), **keys)["findings"]
    assert [finding["code"] for finding in findings] == expected
