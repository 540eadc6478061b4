import json

import pandas as pd
import pytest
from helpers import capture_error, evaluate_results, evaluate_subject


def make_frame(answer):
    return pd.DataFrame({"actual": ["café", "thé"], "predicted": [answer, "Label: thé"]})


@pytest.mark.parametrize(
    ("pattern", "answer"),
    [
        (r"Label: (\w+)", "Well.\nLabel: café.\nLabel: thé"),
        (r"Label: ([\w ]+)", "Label: café"),
        (r"(?i)label: (\w+)(!)?", "LABEL: Café!"),
        (r"Label: (\w+)\b", "Label: café, I think"),
        (r"(?i)\b(thé|café)\b", "Écafé or CAFÉ"),
        (r"Label: ([^\W\d]+)", "Label: café2"),
        (r"^Label: (.*)$", "Label: café"),
        (r"^Label: (\w+)$", " Label: café\n"),
        (r"Label: ([\w-.]+)", "Label: café"),
        (r"Label: (\p{^Z}+)", "Label: café $"),
        (r"Label: (?:(thé)|(café))", "Label: café"),
        (r"(?:Label|Tag): (?P<label>\w+)(?<rest>.*)", "Tag: café!"),
        (r"\(?[(]?Label: ((c|t)\w+)", "(Label: café)"),
        (r"(?:\Q(a)\E)?Label: (\w+)", "(a)Label: café"),
    ],
)
def test_the_first_group_of_the_first_match_is_the_prediction(pattern, answer):
    assert evaluate_subject({"extract": pattern}, make_frame(answer), average="macro")["totals"]["right"] == 2


@pytest.mark.parametrize("distinct_count", [3, 300])
def test_repeated_and_distinct_answers_give_the_same_counts(distinct_count):
    answers = [f"{index % distinct_count}. Label: a" for index in range(300)] + ["Label: b", "no idea", " NA ", None]
    frame = pd.DataFrame({"actual": ["a"] * 300 + ["b"] * 4, "predicted": answers})
    keys = {"average": "macro", "unknown": "wrong", "missing": {"predicted": "drop"}}
    subject = evaluate_subject({"extract": r"Label: (\w+)"}, frame, **keys)
    assert (subject["totals"]["right"], subject["unknown_predictions"], subject["rows"]["excluded"]) == (301, 1, 2)


def test_text_without_a_match_is_stored_nowhere():
    source, frame = {"extract": r"Label: (\w+)"}, make_frame("mail me at secret@example.com")
    results = evaluate_results(source, frame, average="macro", unknown="wrong", segments=["predicted"])
    assert results["sources"]["model"]["unknown_predictions"] == 1
    assert "secret" not in json.dumps(results)


@pytest.mark.parametrize("pattern", ["Label: (", r"Label: \w+", r"(?<=: )(\w+)"])
def test_an_unusable_pattern_is_an_error(pattern):
    error = capture_error(evaluate_subject, {"extract": pattern}, make_frame("Label: café"), average="macro")
    assert "extract" in str(error.key) + str(error)
