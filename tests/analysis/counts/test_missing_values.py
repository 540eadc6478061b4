import json

import pandas as pd
import pytest
from helpers import capture_error, evaluate_results, evaluate_subject
from label_rows import make_frame
from sklearn.metrics import fbeta_score

BINARY = ["fraud/fraud", "legit/legit"]


@pytest.mark.parametrize(
    ("missing", "counts", "used"),
    [
        ("drop", {"tp": 1, "fn": 0, "fp": 0, "tn": 1}, 2),
        ({"actual": "drop", "predicted": "wrong"}, {"tp": 1, "fn": 1, "fp": 1, "tn": 1}, 4),
    ],
)
def test_rows_read_are_used_or_excluded(missing, counts, used):
    source = evaluate_subject({}, make_frame(*BINARY, "fraud/NA", "legit/null", "NaN/fraud"), missing=missing)
    assert source["counts"] == counts
    assert source["rows"] == {"read": 5, "used": used, "excluded": 5 - used}
    assert source["metrics"]["coverage"]["value"] == used / 5


@pytest.mark.parametrize(
    ("row", "code"),
    [("#REF!/fraud", "missing-actual"), (r"\N/fraud", "missing-actual"), (r"fraud/\N", "missing-predicted")],
)
def test_missing_label_is_an_error_by_default(row, code):
    assert capture_error(evaluate_subject, {}, make_frame(*BINARY, row)).code == code


def test_blank_beside_only_positives_is_not_advised_to_drop():
    frame = make_frame("fraud/fraud", "/fraud", "/0")
    assert "drop" not in capture_error(evaluate_subject, {}, frame).text
    assert evaluate_subject({"relabel": {"actual": {"": "0"}}}, frame)["counts"] == {"tp": 1, "fn": 0, "fp": 1, "tn": 1}


def test_dropping_every_row_is_an_error():
    assert capture_error(evaluate_subject, {}, make_frame("fraud/", "/fraud"), missing="drop").code == "no-usable-rows"


def test_exclusions_are_counted_by_actual_class():
    source = evaluate_subject({}, make_frame(*BINARY, "fraud/", "Fraud/NA", "/legit"), missing="drop")
    assert source["excluded_by_class"] == {"fraud": {"read": 3, "excluded": 2}}


def test_positive_class_has_the_headline_precision():
    source = evaluate_subject({}, make_frame("fraud/fraud", "legit/"), missing={"predicted": "wrong"})
    assert source["per_class"]["fraud"]["metrics"]["precision"]["value"] == 0.5
    assert source["metrics"]["precision"]["value"] == 0.5


@pytest.mark.parametrize(
    ("unknown", "counts"),
    [("wrong", {"tp": 1, "fn": 1, "fp": 1, "tn": 1}), ("drop", {"tp": 1, "fn": 0, "fp": 0, "tn": 1})],
)
def test_unknown_prediction_is_a_missing_prediction(unknown, counts):
    source = evaluate_subject({}, make_frame(*BINARY, "fraud/unsure", "legit/None"), unknown=unknown)
    assert source["counts"] == counts
    assert source["unknown_predictions"] == 2


@pytest.mark.parametrize("classes", [[], ["a", "b", "c"]])
def test_unknown_text_is_not_stored(classes):
    frame = make_frame("a/a", "b/B", "c/a", "a/Secret", "b/secret", "c/secret.")
    results = evaluate_results({}, frame, average="macro", unknown="wrong", classes=classes)
    expected = fbeta_score(frame.actual, frame.predicted.str.lower(), beta=2, labels=[*"abc"], average="macro")
    assert results["sources"]["model"]["metrics"]["f2"]["value"] == pytest.approx(expected)
    assert "secret" not in json.dumps(results).lower()


def test_unknown_text_does_not_change_the_input_hash():
    first, second = (
        evaluate_results({}, make_frame(*BINARY, f"legit/{text}"), unknown="wrong")["provenance"]["inputs"]
        for text in ("one answer", "another answer")
    )
    assert first == second


def test_unknown_predictions_do_not_count_toward_the_class_limit():
    answers = ["fraud", "legit", *(f"answer {index}" for index in range(120_000))]
    frame = pd.DataFrame({"actual": ["fraud", "legit"] * 60_001, "predicted": answers})
    assert evaluate_subject({}, frame, unknown="wrong")["counts"] == {"tp": 1, "fn": 60_000, "fp": 60_000, "tn": 1}


@pytest.mark.parametrize(
    ("rows", "keys", "code"),
    [
        (["fraud/fraud", "fraud/legit"], {"unknown": "drop"}, "unknown-drop-needs-classes"),
        (["a/a", "b/b", "b/c"], {"unknown": "drop", "average": "macro"}, "unknown-drop-needs-classes"),
        (["fraud/1", "legit/0"], {"unknown": "wrong"}, "all-predictions-unknown"),
        ([*BINARY, "fraud/"], {"unknown": "wrong"}, "missing-predicted"),
    ],
)
def test_unknown_does_not_hide_other_faults(rows, keys, code):
    assert capture_error(evaluate_subject, {}, make_frame(*rows), **keys).code == code


def test_extract_without_a_match_is_an_error_by_default():
    frame = make_frame("fraud/Label: fraud", "legit/Label: legit", "legit/No idea")
    assert capture_error(evaluate_subject, {"extract": r"Label: (\w+)"}, frame).code == "missing-unknown"


def test_case_without_a_first_prediction_is_not_in_the_top_k():
    frame = make_frame("a/a/b", "b/a/b", "b//b", "a/b/b", columns=["actual", "first", "second"])
    keys = {"average": "macro", "top_k": [2], "missing": {"predicted": "wrong"}}
    source = evaluate_subject({"predicted": ["first", "second"]}, frame, **keys)
    assert source["metrics"]["top2_accuracy"]["value"] == 0.5
