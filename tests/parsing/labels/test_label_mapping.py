import pytest
from helpers import capture_error, evaluate_results, evaluate_subject, get_finding_codes
from label_rows import make_frame


@pytest.mark.parametrize(
    ("rows", "classes", "is_merged"),
    [
        (["Cat/cat", "Dog/DOG"], ["Cat", "Dog"], True),
        (["1/1.0", "0/0.0"], ["0", "1"], True),
        (["1/1.000000000000000000e+00", "0/0E+00"], ["0", "1"], True),
        (["+1/1", "-1/-1", "ab/ａｂ"], ["-1", "+1", "ab"], True),
        (["true/1", "false/0"], ["false", "true"], True),
        (["a/ a ", "\u00e9/e\u0301"], ["a", "\u00e9"], False),
        (["007/007", "7/7"], ["007", "7"], False),
        (["1.10/1.10", "1.1/1.1"], ["1.1", "1.10"], False),
        (["10/10", "2/2", "None/None"], ["2", "10", "None"], False),
    ],
)
def test_spellings_of_one_label_are_merged(rows, classes, is_merged):
    results = evaluate_results({}, make_frame(*rows), average="macro")
    source = results["sources"]["model"]
    assert source["classes"] == classes
    assert source["metrics"]["accuracy"]["value"] == 1
    assert ("labels-merged" in get_finding_codes(results)) == is_merged


def test_classes_resolves_ambiguous_spellings():
    frame = make_frame("a/a", "A/A", "a/A", "b/b")
    assert capture_error(evaluate_subject, {}, frame, average="macro").code == "ambiguous-spellings"
    assert evaluate_subject({}, frame, average="macro", classes=["a", "A", "b"])["totals"]["wrong"] == 1
    assert evaluate_subject({}, frame, average="macro", classes=["a", "b"])["totals"]["wrong"] == 0


def test_relabel_is_applied_once():
    source = evaluate_subject({}, make_frame("a/a", "a/a", "b/b"), average="macro", relabel={"a": "b", "b": "c"})
    assert {label: results["support"] for label, results in source["per_class"].items()} == {"b": 2, "c": 1}


def test_column_relabel_replaces_the_top_level_map_for_that_column_only():
    frame = make_frame("1/-1", "1/-1", "1/1", "0/-1", "0/1")
    source = {"relabel": {"predicted": {"-1": "fraud", "1": "legit"}}}
    counts = evaluate_subject(source, frame, relabel={"1": "fraud", "0": "legit"})["counts"]
    assert counts == {"tp": 2, "fn": 1, "fp": 1, "tn": 1}


def test_missing_word_is_a_class_where_the_config_names_it():
    source = evaluate_subject({}, make_frame("NA/NA", "EU/EU"), average="macro", classes=["EU", "NA"])
    assert source["rows"]["used"] == 2
