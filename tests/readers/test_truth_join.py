from contextlib import ExitStack

import pandas as pd
import pytest
from helpers import SEVEN, SEVEN_ROWS, capture_error, evaluate_subject, make_config, write_file
from input_writers import SQL_WRITERS, write_csv

import cmreport
from cmreport.config import load_config
from cmreport.readers.base import ColumnSelection
from cmreport.readers.factory import ReaderFactory

BY_POSITION = {"path": "data.csv", "truth": {"path": "truth.csv", "by_position": True}}
DECEMBER = {"column": "day", "from": "2026-12-01", "to": "2026-12-31"}
LOG = pd.DataFrame(
    [
        ("november", "2026-11-03", False, "legit"),
        ("caught", "2026-12-03", False, "fraud"),
        ("missed", "2026-12-04", False, "legit"),
        ("test", "2026-12-04", True, "legit"),
        (None, "2026-12-04", True, "legit"),
        ("clean", "2026-12-31", False, "legit"),
    ],
    columns=["id", "day", "is_test", "predicted"],
)


def evaluate_join(predictions, labels, truth=None, **keys):
    write_file("data.csv", "\n".join(["id,predicted", *predictions.split()]))
    write_file("truth.csv", "\n".join(["id,actual", *labels.split()]))
    return evaluate_subject({"path": "data.csv", "id": "id", "truth": {"path": "truth.csv"} | (truth or {})}, **keys)


def test_ids_of_one_side_are_missing_values():
    subject = evaluate_join("1,fraud 2,legit 007,fraud", "2,legit 1,fraud 7,fraud", missing="drop")
    assert subject["rows"] == {"read": 4, "used": 2, "excluded": 2}
    assert subject["selection"] is None


def test_absent_labels_unlisted_cases():
    assert evaluate_join("1,fraud 2,fraud", "1.0,fraud", {"absent": "legit"})["counts"]["fp"] == 1


def test_unmatched_ignore_counts_the_ignored_ids():
    subject = evaluate_join("1,fraud 2,legit", "3,fraud 1,fraud 2,legit 3,fraud", {"unmatched": "ignore"})
    assert subject["rows"]["read"] == 2
    assert subject["selection"]["unmatched_truth"] == 2


def test_repeated_unscored_id_is_rejected():
    assert capture_error(evaluate_join, "1,fraud", "1,fraud 3,legit 3,legit", missing="drop").code == "id-repeated"


@pytest.mark.parametrize(
    ("predictions", "labels", "code", "location"),
    [
        ("1,fraud 2,legit 1,legit", "1,fraud 2,legit", "id-repeated", "data.csv:4"),
        ("1,fraud 3,legit 3.0,legit", "1,fraud", "id-repeated", "data.csv:4"),
        ("1,fraud 2,legit", "1,fraud 2,legit 2,legit", "id-repeated", "truth.csv:4"),
        ("1,fraud ,legit", "1,fraud 2,legit", "id-blank", "data.csv:3"),
        ("1,fraud 2,legit", "1,fraud 1.29403E+18,fraud", "id-rounded", "truth.csv:3"),
        ("1,fraud 2,legit", "3,fraud", "truth-no-match", None),
    ],
)
def test_invalid_ids_are_rejected_under_any_option(predictions, labels, code, location):
    error = capture_error(
        evaluate_join, predictions, labels, {"absent": "legit", "unmatched": "ignore"}, missing="drop"
    )
    assert (error.code, error.location) == (code, location)


@pytest.mark.parametrize(
    ("predictions", "labels", "location"),
    [("1,fraud 2,legit 3,legit", "1,fraud 2,legit", "data.csv:4"), ("1,fraud", "1,fraud 2,legit", "truth.csv:3")],
)
def test_id_of_one_side_is_located(predictions, labels, location):
    assert capture_error(evaluate_join, predictions, labels).location == location


def test_long_ids_match_across_types():
    table = pd.DataFrame(SEVEN_ROWS, columns=["actual", "predicted"]).assign(id=range(2**60, 2**60 + 7))
    table[["id", "predicted"]].to_parquet("data.parquet")
    table[["id", "actual"]][::-1].to_csv("truth.csv", index=False)
    assert evaluate_subject({"path": "data.parquet", "id": "id", "truth": {"path": "truth.csv"}})["counts"] == SEVEN


@pytest.mark.parametrize("write_source", [write_csv, *SQL_WRITERS])
@pytest.mark.parametrize(
    ("window", "unmatched", "miss_count", "ignored_count"),
    [(None, None, 3, 1), (DECEMBER, None, 1, 3), (DECEMBER, "missing", 2, 2)],
)
def test_selection_decides_which_truth_is_ignored(write_source, window, unmatched, miss_count, ignored_count, request):
    write_file("truth.csv", "id,actual\nnovember,fraud\ncaught,fraud\nmissed,fraud\ntest,fraud\nunscored,fraud\n")
    truth = {"path": "truth.csv", "absent": "legit", "unmatched": unmatched}
    source = write_source(LOG, request) | {"id": "id", "where": {"is_test": False}, "truth": truth}
    subject = evaluate_subject(source, window=window, missing={"predicted": "wrong"})
    assert subject["counts"] == {"tp": 1, "fn": miss_count, "fp": 0, "tn": 1}
    assert subject["selection"]["unmatched_truth"] == ignored_count


def test_where_ignores_the_ids_of_pruned_partitions():
    write_file("log/is_test=false/part.csv", "id,predicted\n1,fraud\n2,legit\n")
    write_file("log/is_test=true/part.csv", "id,predicted\n3,legit\n")
    write_file("truth.csv", "id,actual\n1,fraud\n2,legit\n3,fraud\n")
    source = {"path": "log", "id": "id", "where": {"is_test": False}, "truth": {"path": "truth.csv"}}
    assert evaluate_subject(source)["counts"] == {"tp": 1, "fn": 0, "fp": 0, "tn": 1}


def test_position_join_needs_equal_lengths():
    write_file("data.csv", "predicted\nfraud\nlegit\n")
    write_file("truth.csv", "actual\nfraud\n")
    assert capture_error(evaluate_subject, BY_POSITION).code == "truth-length-mismatch"


def test_position_join_precedes_the_selection():
    table = pd.DataFrame({"predicted": ["legit", "legit", "fraud", "fraud"], "part": [1, 1, 2, 2]})
    table.to_parquet("data.parquet", row_group_size=2)
    write_file("truth.csv", "actual\nlegit\nlegit\nfraud\nlegit\n")
    subject = evaluate_subject(BY_POSITION | {"path": "data.parquet", "where": {"part": 2}})
    assert subject["counts"] == {"tp": 1, "fn": 0, "fp": 1, "tn": 0}


def test_sources_with_one_position_truth_are_paired():
    write_file("data.csv", "predicted\nfraud\nlegit\nlegit\n")
    write_file("old.csv", "predicted\nfraud\nfraud\nlegit\n")
    write_file("truth.csv", "actual\nfraud\nfraud\nlegit\n")
    config = make_config(subject="model", sources={"model": BY_POSITION, "old": BY_POSITION | {"path": "old.csv"}})
    assert cmreport.evaluate(config).to_dict()["comparisons"]["old"]["paired"]


def test_position_join_keeps_the_empty_rows_of_typed_tables():
    pd.DataFrame({"actual": ["fraud", None, "legit", "fraud"]}).to_parquet("labels.parquet")
    predictions = pd.DataFrame({"predicted": ["fraud", "legit", None, "fraud"]})
    source = {"truth": {"path": "labels.parquet", "by_position": True}}
    subject = evaluate_subject(source, predictions, missing="drop", classes=["legit", "fraud"])
    assert subject["counts"] == {"tp": 2, "fn": 0, "fp": 0, "tn": 0}


def test_position_join_accepts_empty_lines_at_equal_positions():
    write_file("data.csv", 'predicted\nfraud\n""\nlegit\n')
    write_file("truth.csv", "actual\nfraud\n\nlegit\n\n")
    assert evaluate_subject(BY_POSITION)["totals"]["right"] == 2


def test_position_join_rejects_empty_lines_at_different_positions():
    write_file("data.csv", 'predicted\nfraud\n""\nlegit\n')
    write_file("truth.csv", 'actual\nfraud\nlegit\n""\n')
    assert capture_error(evaluate_subject, BY_POSITION).code == "truth-blank-lines-mismatch"


def test_position_join_rejects_empty_workbook_rows_at_different_positions():
    pd.DataFrame({"actual": ["fraud", None, "legit", "fraud"]}).to_excel("truth.xlsx", index=False)
    pd.DataFrame({"predicted": ["fraud", "legit", None, "fraud"]}).to_excel("data.xlsx", index=False)
    source = {"path": "data.xlsx", "truth": {"path": "truth.xlsx", "by_position": True}}
    assert capture_error(evaluate_subject, source).code == "truth-blank-lines-mismatch"


def test_unscored_rows_can_have_their_ids():
    write_file("data.csv", "id,predicted\n2,fraud\n")
    write_file("truth.csv", "id,actual\n1,fraud\n2,fraud\n3,fraud\n")
    file = load_config(make_config({"path": "data.csv", "id": "id", "truth": {"path": "truth.csv"}}), {})
    reader = ReaderFactory(file, {}, False, ExitStack(), reads_unscored_ids=True).open_source("model").reader
    ids = reader.map_batches(ColumnSelection().add("id", "text"), lambda batch: batch.columns["id"].to_pylist())
    assert list(ids) == [["2"], ["1", "3"]]
