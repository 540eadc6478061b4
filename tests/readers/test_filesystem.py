import gzip
import json
import os

import pandas as pd
import pytest
from file_readers import (
    LABELS,
    SEVEN_BODY,
    SEVEN_TABLE,
    RangePredicate,
    collect_rows,
    open_reader,
    read_batches,
    read_rows,
    select_columns,
    write_parquet,
)
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error, write_file

from cmreport.readers.partitions import _agrees_with_partition

LONG_CSV = SEVEN_CSV + SEVEN_BODY * 2
SEVEN_JSON_LINES = "".join(json.dumps(record) + "\n" for record in SEVEN_TABLE.to_pylist())


def test_file_matched_twice_is_read_once():
    write_file("parts/a.csv", SEVEN_CSV)
    write_file("parts/b.tsv", "predicted\tactual\nfraud\tlegit\n")
    assert read_rows(["parts", "parts/*.csv", "./parts/a.csv"]) == [*SEVEN_ROWS, ("legit", "fraud")]


def test_empty_files_among_others_have_no_rows():
    for name, content in {"a.csv": "", "b.parquet": "", "c.csv.gz": gzip.compress(b""), "d.csv": SEVEN_CSV}.items():
        write_file(f"parts/{name}", content)
    assert read_rows("parts") == SEVEN_ROWS
    assert capture_error(open_reader("parts/a.csv").validate_columns, select_columns(LABELS)).code == "no-rows"


def test_file_name_that_is_not_utf8_is_escaped():
    write_file(os.fsdecode(b"d/caf\xe9.csv"), SEVEN_CSV)
    assert read_batches(open_reader("d"))[0].locate(0) == "d/caf\\xe9.csv:2"


def test_format_key_overrides_extension():
    write_file("data.jsonl.out", SEVEN_JSON_LINES)
    assert read_rows("data.jsonl.out", format="jsonl") == SEVEN_ROWS
    assert capture_error(read_rows, "data.jsonl.out").code == "format-needed"
    assert capture_error(read_rows, "data.jsonl.out", format="delta").code == "format-mismatch"


@pytest.mark.parametrize("name", ["jan (1).csv", "jan.csv.gz", "copy/jan.csv"])
def test_copy_is_rejected_unless_both_are_named(name):
    write_file("d/jan.csv", LONG_CSV)
    write_file(f"d/{name}", gzip.compress(LONG_CSV.encode()) if name.endswith(".gz") else LONG_CSV)
    error = capture_error(read_rows, ["d/jan.csv", "d"])
    assert error.code == "file-copied"
    assert {error.parameters["first_path"], error.parameters["second_path"]} == {"d/jan.csv", f"d/{name}"}
    assert len(read_rows(["d", "d/jan.csv", f"d/{name}"])) == 42


def test_converted_copy_is_rejected_where_row_counts_are_equal():
    write_file("d/jan.jsonl", SEVEN_JSON_LINES * 3)
    write_file("d/jan.csv", LONG_CSV)
    assert capture_error(read_rows, "d").code == "file-copied"
    write_file("d/jan.csv", LONG_CSV + SEVEN_BODY)
    assert len(read_rows("d")) == 49


def test_converted_copy_is_rejected_beside_a_third_file_of_that_name():
    write_file("d/jan.csv", SEVEN_CSV)
    write_file("d/jan.jsonl", SEVEN_JSON_LINES * 3)
    write_file("d/jan.tsv", LONG_CSV.replace(",", "\t"))
    assert capture_error(read_rows, "d").code == "file-copied"


def test_identical_files_are_read_where_small_or_in_other_partitions():
    for name, content in {"a": SEVEN_CSV, "b": SEVEN_CSV, "day=1/a": LONG_CSV, "day=2/a": LONG_CSV}.items():
        write_file(f"d/{name}.csv", content)
    assert len(read_rows("d")) == 56


def test_partition_directories_give_columns_in_every_format():
    write_file("d/Sales Region=a%2Fb/p.csv", SEVEN_CSV)
    write_file("d/Sales Region=json/p.jsonl", SEVEN_JSON_LINES)
    write_parquet("d/Sales Region=__HIVE_DEFAULT_PARTITION__/p.parquet")
    pd.DataFrame(SEVEN_TABLE.to_pydict()).to_excel(write_file("d/Sales Region=xlsx/p.xlsx", ""), index=False)
    expected = [(*row, region) for region in ("", "a/b", "json", "xlsx") for row in SEVEN_ROWS]
    assert sorted(read_rows("d", LABELS | {"sales_region": "label"})) == sorted(expected)
    assert sorted(read_rows("d", {"sales_region": "label"})) == sorted(row[2:] for row in expected)


def test_column_of_file_precedes_partition():
    write_file("d/actual=x/p.csv", SEVEN_CSV)
    assert read_rows("d") == SEVEN_ROWS


def test_pruning_by_directory_that_disagrees_with_rows_is_rejected():
    for day in ("2026-11-30", "2026-12-01"):
        write_file(f"d/day={day}/p.csv", "id,day\n1,2026-11-30T10:00\n")
    kinds = {"day": "text"}
    assert len(collect_rows(open_reader("d", [RangePredicate("day", "2026-11", "2026-11-30")]), kinds)) == 1
    reader = open_reader("d", [RangePredicate("day", "2026-12", "2026-12-31")])
    assert capture_error(collect_rows, reader, kinds).code == "partition-conflict"


@pytest.mark.parametrize(
    ("partition", "cell", "expected"),
    [
        ("01", "1", True),
        ("1", "12", False),
        ("0", "7", False),
        ("true", "TRUE", True),
        ("eu", "europe", False),
        ("2026-11", "2026-11-30", True),
        ("20261130", "2026-11-30 10:00", True),
        ("2026-11-30", "", False),
    ],
)
def test_value_agrees_with_partition(partition, cell, expected):
    assert _agrees_with_partition(cell, partition) is expected


def test_small_files_are_coalesced_and_keep_their_locations():
    for index in range(30):
        write_file(f"d/{index}.csv", f"actual,predicted\n\nlabel {index},x\n")
    (batch,) = read_batches(open_reader("d"))
    assert batch.columns["actual"].to_pylist() == [f"label {index}" for index in range(30)]
    assert batch.locate(12) == "d/12.csv:3"
