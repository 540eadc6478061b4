import hashlib
from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from file_readers import RangePredicate, collect_rows, open_reader, read_batches, read_rows, write_parquet
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error, write_file


@pytest.mark.parametrize("name", ["data.parquet", "000000_0", "data.parquet.gzip", "data.parquet.gz", "data.csv"])
def test_parquet_is_read_under_any_name(name):
    write_parquet(name)
    assert read_rows(name) == SEVEN_ROWS


def test_damaged_file_is_rejected():
    write_parquet("cut.parquet")
    write_file("cut.parquet", Path("cut.parquet").read_bytes()[:-9])
    write_file("text.parquet", SEVEN_CSV)
    assert capture_error(read_rows, "cut.parquet").code == "parquet-damaged"
    assert capture_error(read_rows, "text.parquet").code == "parquet-damaged"


@pytest.mark.parametrize("store_schema", [False, True])
def test_int96_is_an_instant(store_schema):
    times = [datetime(2026, 1, 31, 23, 30, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": store_schema}
    write_parquet("data.parquet", pa.table({"time": times}), **options)
    assert read_rows("data.parquet", {"time": "text"}) == [(time,) for time in times]


def test_large_file_is_hashed_beside_its_reads(monkeypatch):
    monkeypatch.setattr("cmreport.readers.parquet.CHUNK_BYTES", 10)
    monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
    write_parquet("data.parquet")
    reader = open_reader("data.parquet")
    assert collect_rows(reader) == SEVEN_ROWS
    assert reader.describe_inputs(str)[0]["sha256"] == hashlib.sha256(Path("data.parquet").read_bytes()).hexdigest()


def test_batch_size_shrinks_with_column_count(monkeypatch):
    monkeypatch.setattr("cmreport.readers.base._MAX_BATCH_CELLS", 1000)
    monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
    kinds = {f"p{index}": "number" for index in range(50)}
    write_parquet("data.parquet", pa.table(dict.fromkeys(kinds, range(50))))
    assert [batch.length for batch in read_batches(open_reader("data.parquet"), kinds)] == [20, 20, 10]


@pytest.mark.parametrize(
    "convert",
    [int, float, "{:02}".format, lambda day: date(2026, 1, day), lambda day: datetime(2026, 1, day, tzinfo=UTC)],
)
def test_row_groups_outside_range_are_counted_but_not_decoded(convert):
    write_parquet("data.parquet", pa.table({"day": [*map(convert, range(1, 21))]}), row_group_size=5)
    reader = open_reader("data.parquet", [RangePredicate("Day", convert(7), convert(8))])
    batches = read_batches(reader, {"day": "text"})
    assert [(batch.length, batch.pruned_row_count) for batch in batches] == [(0, 5), (5, 0), (0, 10)]
    assert batches[1].locate(0) == "data.parquet, row 6"


def test_row_group_with_null_is_never_pruned():
    write_parquet("data.parquet", pa.table({"day": [1, None], "id": ["a", "b"]}))
    assert collect_rows(open_reader("data.parquet", [RangePredicate("day", 7, 8)]), {"day": "text"}) == [(1,), (None,)]
