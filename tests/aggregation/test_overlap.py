import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from helpers import capture_error, write_file
from synthetic_cases import evaluate_pair

HEADER = "actual,score,split,amount,day\n"
ROWS = "".join(
    f"{label},{score},{split},{amount},2026-{month}-15\n"
    for label, score in (("fraud", 0.8), ("legit", 0.3))
    for split in ("test", "validation")
    for amount in (5, 50)
    for month in (10, 11)
)
NOVEMBER = {"column": "day", "from": "2026-11-01", "to": "2026-11-30"}


def select_threshold(subject, validation):
    for name in ("data.csv", "copy.csv"):
        write_file(name, HEADER + ROWS)
    for name, score in (("first.csv", 0.9), ("second.csv", 0.7)):
        write_file(name, f"actual,score\nfraud,{score}\n")
    with pd.ExcelWriter("sheets.xlsx") as writer:
        for split, rows in pd.read_csv("data.csv").groupby("split"):
            rows.to_excel(writer, sheet_name=split, index=False)
    source, rule = {"path": "data.csv", "score": "score"}, {"select_on": "old", "maximize": "f1"}
    return evaluate_pair(source | {"threshold": rule} | subject, source | validation)["sources"]["model"]["threshold"]


@pytest.mark.parametrize(
    ("subject", "validation"),
    [
        ({}, {"path": "copy.csv"}),
        ({"where": {"split": "test"}}, {}),
        ({"where": {"split": "test"}}, {"where": {"split": ["Test", "validation"]}}),
        ({"where": {"amount": {"min": 10}}}, {"where": {"amount": {"max": 60}}}),
        ({"window": NOVEMBER}, {"window": NOVEMBER | {"from": "2026-10-01"}}),
        ({"where": {"amount": [5, 50]}}, {"where": {"amount": {"min": 50}}}),
        ({"where": {"split": "test"}}, {"where": {"amount": 5}}),
        ({"window": NOVEMBER}, {"where": {"split": "validation"}}),
        ({"path": ["data.csv", "first.csv"]}, {"path": ["data.csv", "second.csv"]}),
    ],
)
def test_selecting_on_overlapping_rows_is_an_error(subject, validation):
    assert capture_error(select_threshold, subject, validation).code == "threshold-selected-on-subject"


@pytest.mark.parametrize(
    ("subject", "validation"),
    [
        ({"where": {"split": "test"}}, {"where": {"split": "validation"}}),
        ({"where": {"split": "test"}}, {"where": {"split": {"not": "test"}}}),
        ({"where": {"amount": {"min": 10}}}, {"where": {"amount": {"max": 9}}}),
        ({"where": {"amount": {"min": 10}}}, {"where": {"amount": 5}}),
        ({"window": NOVEMBER}, {"window": NOVEMBER | {"from": "2026-10-01", "to": "2026-10-31"}}),
        ({"window": NOVEMBER}, {"where": {"day": "2026-10-15"}}),
        ({"path": "sheets.xlsx", "sheet": "test"}, {"path": "sheets.xlsx", "sheet": "validation"}),
    ],
)
def test_disjoint_selections_of_one_file_are_accepted(subject, validation):
    assert select_threshold(subject, validation) == 0.8


def test_a_file_and_a_database_are_different_inputs():
    with closing(sqlite3.connect("validation.db")) as connection:
        connection.executescript("CREATE TABLE cases AS SELECT 'fraud' actual, 0.7 score UNION SELECT 'legit', 0.2")
    validation = {"path": None, "sql": {"url": "sqlite:///validation.db", "table": "cases"}}
    assert select_threshold({}, validation) == 0.7


def test_selections_of_one_table_are_compared_by_their_rows():
    with closing(sqlite3.connect("cases.db")) as connection:
        pd.read_csv(write_file("data.csv", HEADER + ROWS)).to_sql("cases", connection)
    table = {"path": None, "sql": {"url": "sqlite:///cases.db", "table": "cases"}}
    subject = table | {"where": {"split": "test"}}
    assert select_threshold(subject, table | {"where": {"split": "validation"}}) == 0.8
    error = capture_error(select_threshold, subject, table | {"where": {"amount": 5}})
    assert error.code == "threshold-selected-on-subject"
