import json
import struct
from base64 import z85encode
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from file_readers import LABELS, SEVEN_TABLE, RangePredicate, collect_rows, open_reader, read_rows
from helpers import SEVEN_ROWS, capture_error, evaluate_subject, write_file

FIRST_COMMIT = Path("lake/t/_delta_log/00000000000000000000.json")


def write_partition(day, table=SEVEN_TABLE, **options):
    write_deltalake("lake/t", table.append_column("day", [[day] * len(table)]), partition_by=["day"], **options)


@pytest.fixture
def overwritten_table():
    write_partition("a b", SEVEN_TABLE.slice(0, 3))
    write_partition("a b", mode="overwrite")


def test_current_version_is_read_and_recorded(overwritten_table):
    reader = open_reader("lake/t", format="delta")
    assert collect_rows(reader, LABELS | {"day": "label"}) == [(*row, "a b") for row in SEVEN_ROWS]
    assert [record["delta_version"] for record in reader.describe_inputs(str)] == [1]


@pytest.mark.parametrize("pattern", ["lake", "lake/t/day=a%20b", "lake/**/*.parquet", "lake/t/*"])
def test_files_are_never_read_as_plain_files(pattern, overwritten_table):
    assert capture_error(open_reader, pattern).code == "table-format-files"


@pytest.mark.xdist_group("spark")
def test_spark_never_reads_plain_files(overwritten_table, spark):
    for path in ("lake/t", "lake/t/day=a%20b"):
        assert capture_error(evaluate_subject, {"spark": {"path": path}}).code == "table-format-files"


def test_partitions_are_pruned():
    for day in (date(2026, 1, 1), date(2026, 1, 2), None):
        write_partition(pa.scalar(day, pa.date32()), mode="append")
    reader = open_reader("lake/t", [RangePredicate("day", "2026-01-02", "2026-01-31")])
    assert collect_rows(reader, {"day": "text"}) == [("2026-01-02",)] * 7


def test_column_added_later_is_null_in_older_files():
    write_partition("1")
    write_partition("2", SEVEN_TABLE.append_column("region", [["eu"] * 7]), mode="append", schema_mode="merge")
    assert read_rows("lake/t", {"region": "label"}) == [(None,)] * 7 + [("eu",)] * 7


def test_mapped_columns_are_read_by_logical_name():
    table = pa.table({"truth": [{"label": "a"}], "predicted": ["b"]})
    write_partition("1", table, configuration={"delta.columnMapping.mode": "name"})
    assert read_rows("lake/t", {"truth.label": "label", "predicted": "label", "day": "label"}) == [("a", "b", "1")]


def test_deletion_vector_removes_rows():
    write_partition("1", configuration={"delta.enableDeletionVectors": "true"})
    (add,) = (action["add"] for action in map(json.loads, FIRST_COMMIT.read_text().splitlines()) if "add" in action)
    # A portable 64-bit Roaring bitmap with one array container, which holds the rows 0 and 3.
    bitmap = struct.pack("<IQIIIHHIHH", 1681511377, 1, 0, 12346, 1, 0, 1, 16, 0, 3)
    vector = {"storageType": "i", "pathOrInlineDv": z85encode(bitmap).decode(), "sizeInBytes": 36, "cardinality": 2}
    actions = [{"remove": {"path": add["path"], "dataChange": True}}, {"add": add | {"deletionVector": vector}}]
    write_file(FIRST_COMMIT.with_name(f"{1:020}.json"), "\n".join(map(json.dumps, actions)))
    assert read_rows("lake/t") == [*SEVEN_ROWS[1:3], *SEVEN_ROWS[4:]]


def test_damaged_log_is_rejected():
    write_file(FIRST_COMMIT, "{")
    assert capture_error(open_reader, "lake/t").code == "delta-log-unreadable"


def test_missing_file_is_rejected():
    write_partition("1")
    next(Path("lake").rglob("*.parquet")).unlink()
    assert capture_error(read_rows, "lake/t").code == "path-unreadable"
