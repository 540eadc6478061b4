import re

import pytest
import yaml
from helpers import capture_error, evaluate_csv, evaluate_results, evaluate_subject, get_finding_codes
from label_rows import make_frame

BINARY = ["fraud/fraud", "legit/legit"]
ANIMALS = ["cat/cat", "dog/dog", "fox/fox"]
MACRO = {"average": "macro"}
THRESHOLD = {"score": "score", "threshold": 0.5}


def parse_advised_line(error, key):
    return yaml.safe_load(re.search(rf"{key}: (\[.*?\]|\{{.*?\}})", error.text)[0])


@pytest.mark.parametrize(
    ("rows", "keys", "code"),
    [
        (["fraude/fraude", "legit/legit"], {}, "positive-class-not-found"),
        (["1/1", "0/0"], {"positive_class": "1", "relabel": {"1": "fraud"}}, "positive-class-not-found"),
        (["legit/legit"], {"classes": ["legit", "other"]}, "positive-class-not-in-classes"),
        (["fraud/yes", "legit/no"], {}, "no-shared-label"),
        (["fraud/frd", "legit/legit"], {}, "positive-class-never-predicted"),
        (["fraud/fraud", "fraud./fraud"], {}, "stray-mark"),
        ([*ANIMALS, "cat/Cat."], MACRO, "stray-mark"),
        ([*ANIMALS, "cat/**cat**"], MACRO, "stray-mark"),
        (["fraud/0.93", "legit/0.12"], {}, "predictions-are-scores"),
        (["fraud/fraud", "legit/None"], {}, "ambiguous-none"),
        (["fraud/fraud", "legit/other"], {"classes": ["legit", "fraud"]}, "label-not-in-classes"),
        ([*BINARY, "legit/unsure"], {}, "third-predicted-label"),
        (["legit/fraud", "legit/legit", "legit/unsure"], {}, "third-predicted-label"),
        ([*ANIMALS, "cat/it is a cat"], MACRO, "free-text-prediction"),
        ([*ANIMALS, "cat/a", "cat/b", "cat/c", "cat/d"], MACRO, "too-many-predicted-labels"),
        (["0/0", "1/1", "-100/0"], MACRO, "ignore-index"),
    ],
)
def test_ambiguous_labels_are_rejected(rows, keys, code):
    assert capture_error(evaluate_subject, {}, make_frame(*rows), **keys).code == code


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        (["fraud/fraud", "fraud/legit"], {}),
        ([*BINARY, "review/review", "legit/other"], {}),
        ([*ANIMALS, "cat/a", "cat/b", "cat/big red owl"], MACRO),
        (["-1/-1", "0/0", "1/1"], MACRO),
        (["-1/1", "1/1"], MACRO),
    ],
)
def test_plausible_labels_are_accepted(rows, keys):
    assert evaluate_subject({}, make_frame(*rows), **keys)["rows"]["used"] == len(rows)


@pytest.mark.parametrize(
    ("rows", "keys"),
    [([*BINARY, 'legit/un"sure: no'], {}), ([*ANIMALS, "cat/Cat."], MACRO), (["0/0", "1/1", "-100/0"], MACRO)],
)
def test_advised_classes_line_resolves_the_error(rows, keys):
    error = capture_error(evaluate_subject, {}, make_frame(*rows), **keys)
    source = evaluate_subject({}, make_frame(*rows), **keys, **parse_advised_line(error, "classes"))
    assert source["rows"]["used"] == len(rows)


def test_advised_relabel_line_corrects_a_stray_mark():
    frame = make_frame(*ANIMALS, "cat/Cat.")
    line = parse_advised_line(capture_error(evaluate_subject, {}, frame, **MACRO), "relabel")
    assert evaluate_subject({}, frame, **MACRO, **line)["totals"]["wrong"] == 0


def test_threshold_rejects_a_second_negative_label_at_its_line():
    content = "actual,score\nfraud,0.9\nlegit,0.1\nlegit,0.2\npending,0.8\n"
    error = capture_error(evaluate_csv, content, THRESHOLD)
    assert (error.code, error.location) == ("several-negative-labels", "data.csv:5")
    source = evaluate_csv(content, THRESHOLD, **parse_advised_line(error, "relabel"), missing={"actual": "drop"})
    assert source["counts"] == {"tp": 1, "fn": 0, "fp": 0, "tn": 2}


def test_error_location_is_in_the_column_at_fault():
    error = capture_error(evaluate_csv, "actual,predicted\n0,0\n1,1\n-100,0\n", **MACRO)
    assert error.location == "data.csv:4"


def test_class_score_columns_need_no_actual_cases():
    frame = make_frame("a/1/0/0/0/0", "b/0/0/1/0/0", "b/0/0/0/1/0", "b/0/0/0/0/1", columns=["actual", *"abcde"])
    assert evaluate_subject({"score": {name: name for name in "abcde"}}, frame, **MACRO)["totals"]["wrong"] == 3


def test_negative_label_that_is_never_predicted_is_a_finding():
    results = evaluate_results({}, make_frame(*BINARY, "fruad/fraud"))
    assert "label-never-predicted" in get_finding_codes(results)
