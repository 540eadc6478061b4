import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from file_readers import collect_rows, read_rows, write_parquet
from helpers import capture_error, write_file

from cmreport.readers.dataframe import DataFrameReader

ARRAYS = [[0.75, 0.25], None, [0.5, 0.5], [], [0, 1]]
ELEMENT = {"p[1]": "number", "id": "text"}
EXPECTED = [0.25, None, 0.5, None, 1]
TABLE = pa.table({"id": list("abcde"), "p": ARRAYS})


def get_elements(rows):
    return [None if element is None else float(element) for element, _ in rows]


@pytest.mark.parametrize("convert", [pa.table, pl.from_arrow, lambda table: pd.DataFrame(table.to_pydict())])
def test_element_of_frame_column(convert):
    assert get_elements(collect_rows(DataFrameReader(convert(TABLE), "frame"), ELEMENT)) == EXPECTED


def test_element_of_parquet_and_json_column():
    write_parquet("data.parquet", TABLE)
    write_file("data.jsonl", "\n".join(map(json.dumps, TABLE.to_pylist())))
    assert get_elements(read_rows(["data.parquet", "data.jsonl"], ELEMENT)) == EXPECTED * 2


def test_element_of_fixed_size_list_with_null():
    table = pa.table({"id": list("abc"), "p": pa.array(ARRAYS[:3], pa.list_(pa.float32(), 2))})
    assert get_elements(collect_rows(DataFrameReader(table, "frame"), ELEMENT)) == EXPECTED[:3]


@pytest.mark.parametrize("cell", ["[0.75, 0.25]", "[0.75  0.25]", "{0.75,0.25}", '[""0.75"", 0.25]'])
def test_element_of_array_text(cell):
    write_file("data.csv", f'id,p\na,"{cell}"\nb,NA\n')
    assert get_elements(read_rows("data.csv", ELEMENT)) == [0.25, None]


def test_element_of_spark_vector():
    vectors = [
        {"type": 1, "size": None, "indices": None, "values": [0.75, 0.25]},
        {"type": 0, "size": 2, "indices": [0], "values": [1.0]},
        None,
        {"type": 0, "size": 2, "indices": [0, 1], "values": [0.5, 0.5]},
    ]
    write_parquet("data.parquet", pa.table({"id": list("abcd"), "p": vectors}))
    assert get_elements(read_rows("data.parquet", ELEMENT)) == [0.25, 0, None, 0.5]


@pytest.mark.parametrize("cell", ["[0.5]", "0.5", "['a' 'b']"])
def test_missing_element_is_rejected(cell):
    write_file("data.csv", f'id,p\na,"[1, 0]"\nb,"{cell}"\n')
    error = capture_error(read_rows, "data.csv", ELEMENT)
    assert (error.code, error.location) == ("element-not-found", "data.csv:3")
