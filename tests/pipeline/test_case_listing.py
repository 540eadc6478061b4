import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import capture_error, evaluate_subject, make_config, write_file

from cmreport.config import load_config
from cmreport.pipeline.case_csv import escape_cell, iter_csv_chunks
from cmreport.pipeline.cases import CaseQuery, iter_case_tables

ROWS = """id,actual,predicted,old,score,text
1,fraud,fraud,legit,0.9,a
2,Fraud,legit,fraud,0.2,=1+1
3,fraud,LEGIT,legit,0.1,c
4,legit,fraud,legit,0.7,d
5,legit,legit,legit,0.3,e
"""
SOURCE = {"path": "data.csv", "id": "id"}


def list_cases(config, frames=None, **query):
    text = "".join(iter_csv_chunks(iter_case_tables(load_config(config), frames or {}, CaseQuery(**query))))
    return [*csv.DictReader(io.StringIO(text))]


def list_ids(config, **query):
    return [row["id"] for row in list_cases(config, **query)]


@pytest.fixture(autouse=True)
def data_file():
    write_file("data.csv", ROWS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["2", "3", "4"]),
        ({"kind": "false_negative"}, ["2", "3"]),
        ({"kind": "false_positive"}, ["4"]),
        ({"limit": 2}, ["2", "3"]),
        ({"limit": 0}, []),
    ],
)
def test_query_selects_rows(query, expected):
    assert list_ids(make_config(SOURCE), **query) == expected


def test_row_has_labels_score_and_named_columns():
    config = make_config(SOURCE | {"score": "score", "threshold": 0.5})
    assert list_cases(config, columns=("text", "actual"))[0] == {
        "id": "2",
        "actual": "fraud",
        "predicted": "legit",
        "score": "0.2",
        "text": "'=1+1",
        "actual (input)": "Fraud",
    }


@pytest.mark.parametrize("form", ["same input", "id", "position"])
def test_correct_in_keeps_regressions(form):
    frame = pd.read_csv("data.csv")
    (frame[::-1] if form == "id" else frame).to_csv("old.csv", index=False)
    shared = {"truth": {"path": "data.csv", "by_position": True}} if form == "position" else {"id": "id"}
    old = shared | {"path": "data.csv" if form == "same input" else "old.csv", "predicted": "old"}
    config = make_config(sources={"new": shared | {"path": "data.csv"}, "old": old}, subject="new")
    assert [row["text"] for row in list_cases(config, correct_in="old", columns=("text",))] == ["'=1+1", "d"]


def test_unknown_prediction_shows_its_text_and_dropped_rows_are_not_listed():
    write_file("data.csv", ROWS + "6,legit,No idea,,,\n7,,fraud,,,\n8,fraud,legit,,,test\n")
    config = make_config(SOURCE | {"where": {"text": {"not": "test"}}}, unknown="wrong", missing="drop")
    assert [(row["id"], row["predicted"]) for row in list_cases(config)][2:] == [("4", "fraud"), ("6", "No idea")]


def test_case_that_only_the_truth_has_is_listed_by_its_id():
    write_file("truth.csv", ROWS + "6,fraud,,,,\n")
    config = make_config(SOURCE | {"truth": {"path": "truth.csv"}}, missing={"predicted": "wrong"})
    assert list_cases(config)[-1] == {"id": "6", "actual": "fraud", "predicted": ""}


@pytest.mark.parametrize("limit", [None, 200_001])
def test_row_count_over_many_batches_equals_the_errors_of_a_build(limit):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(400_000, 2)), columns=["actual", "predicted"])
    tables = iter_case_tables(load_config(make_config({}, average="macro")), {"model": frame}, CaseQuery(limit=limit))
    assert sum(map(len, tables)) == (limit or evaluate_subject({}, frame, average="macro")["totals"]["wrong"])


def test_multiclass_score_is_the_predicted_class_score():
    frame = pa.table({"actual": ["a", "b"], "a": np.float32([0.3, 0.1]), "b": np.float32([0.7, 0.9])})
    config = make_config({"score": {"a": "a", "b": "b"}}, average="macro")
    assert list_cases(config, {"model": frame}) == [{"actual": "a", "predicted": "b", "score": "0.7"}]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("wrong", [("a|b", "a"), ("", "b")]), ("false_negative", [("a|b", "a")]), ("false_positive", [("", "b")])],
)
def test_multilabel_rows(kind, expected):
    frame = pa.table({"actual": [["a"], ["b", "a"], []], "predicted": [["a"], ["A"], ["b"]]})
    rows = list_cases(make_config({}, task="multilabel", average="macro"), {"model": frame}, kind=kind)
    assert [(row["actual"], row["predicted"]) for row in rows] == expected


def test_multilabel_row_with_an_unknown_label_shows_its_text():
    frame = pa.table({"actual": ["a", "b"], "predicted": ["a|z", "b|a"]})
    config = make_config({"label_separator": "|"}, task="multilabel", average="macro", unknown="wrong")
    assert [row["predicted"] for row in list_cases(config, {"model": frame}, limit=np.int64(5))] == ["a|z", "a|b"]


@pytest.mark.parametrize(
    ("config", "query", "code"),
    [
        (make_config(SOURCE), {"kind": "missed"}, "case-kind-invalid"),
        (make_config(SOURCE, average="macro"), {"kind": "false_negative"}, "case-kind-invalid"),
        (make_config(SOURCE), {"limit": -1}, "case-limit-invalid"),
        (make_config(SOURCE), {"correct_in": "model"}, "source-not-found"),
        (make_config(SOURCE), {"columns": ("absent",)}, "column-not-found"),
        (make_config({"counts": {"tp": 1, "fn": 1, "fp": 1, "tn": 1}}), {}, "cases-need-rows"),
        (
            make_config(sources={"new": SOURCE, "old": SOURCE | {"paired": False}}, subject="new"),
            {"correct_in": "old"},
            "sources-not-paired",
        ),
    ],
)
def test_invalid_query_is_rejected(config, query, code):
    assert capture_error(list_cases, config, **query).code == code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=A1", "'=A1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-1+2", "'-1+2"),
        ("-1", "-1"),
        ("+0.5e3", "+0.5e3"),
        ("a\x1b[2Jb\nc", "a\\x1b[2Jb\nc"),
    ],
)
def test_escape_cell(text, expected):
    assert escape_cell(text) == expected
