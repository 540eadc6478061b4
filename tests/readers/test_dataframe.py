from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from file_readers import collect_rows, read_batches
from helpers import capture_error, evaluate_subject

from cmreport.readers.dataframe import DataFrameReader


def test_decimals_and_bytes_are_converted():
    decimals = pa.array([Decimal(1), Decimal(0)], pa.decimal128(38, 9))
    frame = pa.table({"actual": decimals, "predicted": [1, 0], "n": decimals, "id": [b"\xff\0", b"\xfe\0"]})
    assert evaluate_subject({"id": "id"}, frame, average="macro")["classes"] == ["0", "1"]
    assert evaluate_subject({"frequency": "n"}, frame, positive_class="1")["totals"]["cases"] == 1


def test_pandas_periods_and_intervals_keep_their_text():
    frame = pd.DataFrame({"month": pd.period_range("2026-01", periods=1, freq="M"), "age": pd.cut([20], [0, 30])})
    assert collect_rows(DataFrameReader(frame, "frame"), {"month": "text", "age": "label"}) == [("2026-01", "(0, 30]")]


def test_index_level_and_other_spelling_are_selected():
    frame = pd.DataFrame({"Case Id": ["a"], "New Score": [0.5], "truth": [{"label": "x"}]}).set_index("Case Id")
    kinds = {"case_id": "text", "new_score": "number", "truth.label": "label"}
    assert collect_rows(DataFrameReader(frame, "frame"), kinds) == [("a", 0.5, "x")]


@pytest.mark.parametrize("frame_type", [dict, pl.DataFrame, pl.LazyFrame, pa.table])
def test_lists_are_kept_with_their_empty_rows(frame_type):
    (batch,) = read_batches(DataFrameReader(frame_type({"tags": [["a", "b"], [], None]}), "frame"), {"tags": "list"})
    assert batch.take([2, 1, 0]).columns["tags"].to_pylist() == [None, [], ["a", "b"]]


def test_list_where_label_is_needed_is_rejected():
    error = capture_error(evaluate_subject, {}, pd.DataFrame({"actual": "fraud", "predicted": ["fraud", ["fraud"]]}))
    assert (error.code, error.location) == ("column-nested", 'data["model"], position 1')


@pytest.mark.parametrize("frame", [7, {"a": [1], "b": [1, 2]}])
def test_object_that_is_no_table_is_rejected(frame):
    assert capture_error(DataFrameReader, frame, "frame").code == "frame-invalid"
