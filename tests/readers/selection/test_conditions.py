from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import capture_error, evaluate_results, evaluate_subject, get_finding_codes, make_config, write_file
from input_writers import write_duckdb, write_mariadb, write_parquet, write_postgres

import cmreport
from cmreport.parsing.labels.text import normalize_label
from cmreport.readers.base import Batch
from cmreport.readers.selection.conditions import ValueFilter

REGIONS = {"region": ["West", " west ", "Süd", "Sud", None, "NA", "O'Hare :x %"]}


@pytest.mark.parametrize(
    ("columns", "condition", "expected"),
    [
        (REGIONS, ["WEST", "süd", "O'Hare :x %"], [0, 1, 2, 6]),
        (REGIONS, {"not": ["west", "NA"]}, [2, 3, 4, 6]),
        ({"flag": [1, 0, None]}, True, [0]),
        ({"flag": [True, False]}, {"not": 0}, [0]),
        ({"amount": [9.99, 10, 500, 500.01, None]}, {"min": 10, "max": 500}, [1, 2]),
        ({"amount": ["9", "10", "1e3", "NA"]}, {"min": 10}, [1, 2]),
    ],
    ids=["spellings", "not", "integer flag", "boolean flag", "range", "numbers as text"],
)
def test_where_keeps_matching_rows(select_rows, columns, condition, expected):
    assert select_rows(columns, where=dict.fromkeys(columns, condition)) == expected


@pytest.mark.parametrize("write_source", [write_parquet, write_duckdb, write_postgres, write_mariadb], indirect=True)
def test_limits_are_compared_in_the_precision_of_the_column(select_rows):
    columns = {"score": np.array([0.7, 0.69, 0.8, 0.81], "float32")}
    assert select_rows(columns, where={"score": {"min": 0.7, "max": 0.8}}) == [0, 2]


def test_where_without_rows_names_the_unseen_value(select_rows):
    error = capture_error(select_rows, REGIONS, where={"region": "x' OR '1'='1"})
    assert (error.code, error.parameters["unseen"]) == ("where-empty", ["x' OR '1'='1"])


@pytest.mark.parametrize("value", ["1", "0", "true", "e", "1e", "01", "e-1"])
def test_matches_equal_those_of_normalize_label(value):
    parts = ["1", "0", "e", "E", ".", "-", "+", " ", "TRUE", "false", "１"]
    texts = ["".join(combination) for length in range(1, 5) for combination in product(parts, repeat=length)]
    matches = ValueFilter("x", (value,), True).find_matches(Batch({"x": pa.array(texts)}, len(texts), str))
    assert matches.tolist() == [normalize_label(text) == normalize_label(value) for text in texts]


def test_removed_rows_need_no_valid_values():
    write_file("data.csv", "actual,predicted,kind,amount\nfraud,fraud,live,1\n,junk,test,abc\n")
    subject = evaluate_subject({"path": "data.csv", "where": {"amount": {"min": 0}, "kind": "live"}})
    assert subject["classes"][-1:] == ["fraud"]
    assert subject["selection"]["filtered"] == 1


def test_error_after_a_removed_row_has_its_own_line():
    write_file("data.csv", "actual,predicted,kind\nfraud,fraud,test\nfraud,fraud,live\n,fraud,live\n")
    assert capture_error(evaluate_subject, {"path": "data.csv", "where": {"kind": "live"}}).location == "data.csv:4"


def test_unused_category_is_an_unseen_value():
    regions = pd.Categorical(["West"], ["West", "Test"])
    frame = pd.DataFrame({"actual": "fraud", "predicted": "fraud", "region": regions})
    results = evaluate_results({"where": {"region": {"not": "Test"}}}, frame)
    assert results["sources"]["model"]["selection"]["unseen_values"] == {"region": ["Test"]}
    assert "filter-value-unseen" in get_finding_codes(results)


@pytest.mark.parametrize("condition", [1, {"not": 2}, {"max": 1}])
def test_partition_that_cannot_match_is_not_opened(condition):
    write_file("log/tier=1/part.csv", "actual,predicted\nfraud,fraud\n")
    write_file("log/tier=2/part.csv", 'actual,predicted\nfraud,"still being writ')
    selection = evaluate_subject({"path": "log", "where": {"tier": condition}})["selection"]
    assert (selection["filtered"], selection["unseen_values"]) == (0, {})


@pytest.mark.parametrize("condition", [[3, 4], {"not": [0, 1, 2]}, {"min": 2.5}])
@pytest.mark.parametrize("row_group_size", [1, 2])
def test_pruned_row_groups_count_as_filtered(condition, row_group_size):
    table = pd.DataFrame({"actual": "fraud", "predicted": "fraud", "tier": range(5)})
    table.to_parquet("data.parquet", row_group_size=row_group_size)
    subject = evaluate_subject({"path": "data.parquet", "where": {"tier": condition}})
    assert (subject["rows"]["read"], subject["selection"]["filtered"]) == (2, 3)


def test_different_selections_of_one_input_are_not_paired():
    write_file("data.csv", "actual,predicted,model\nfraud,fraud,new\nfraud,legit,old\nlegit,legit,old\n")
    sources = {name: {"path": "data.csv", "where": {"model": name}} for name in ("new", "old")}
    results = cmreport.evaluate(make_config(subject="new", sources=sources)).to_dict()
    assert results["sources"]["old"]["rows"]["read"] == 2
    assert not results["comparisons"]["old"]["paired"]
