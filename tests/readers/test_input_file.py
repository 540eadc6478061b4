import bz2
import gzip
import hashlib
import lzma
from compression import zstd

import pytest
from file_readers import LABELS, SEVEN_BODY, collect_rows, open_reader, read_rows, select_columns
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error, write_file

COMPRESSORS = {"data.csv.gz": gzip, "data.csv.zst": zstd, "data.csv.bz2": bz2, "data.csv.xz": lzma}


@pytest.mark.parametrize("name", COMPRESSORS)
def test_compressed_members_are_read_and_hashed(name):
    content = COMPRESSORS[name].compress(SEVEN_CSV.encode()) + COMPRESSORS[name].compress(SEVEN_BODY.encode())
    reader = open_reader(str(write_file(name, content)))
    assert collect_rows(reader) == SEVEN_ROWS * 2
    expected = {"path": name, "sha256": hashlib.sha256(content).hexdigest(), "bytes": len(content)}
    assert reader.describe_inputs(str) == [expected]


@pytest.mark.parametrize("name", COMPRESSORS)
def test_truncated_compressed_file_is_rejected(name):
    write_file(name, COMPRESSORS[name].compress((SEVEN_CSV + SEVEN_BODY * 99).encode())[:-5])
    assert capture_error(read_rows, name).code == "compression-damaged"


def test_compression_is_found_without_extension():
    assert read_rows(str(write_file("stream-2026-11-01", gzip.compress(SEVEN_CSV.encode())))) == SEVEN_ROWS


def test_compressed_file_is_transcoded():
    write_file("data.csv.gz", gzip.compress("actual,predicted\né,è\n".encode("cp1252")))
    assert read_rows("data.csv.gz", encoding="cp1252") == [("é", "è")]


def test_file_that_changes_during_read_is_rejected(monkeypatch):
    monkeypatch.setattr("cmreport.readers.filesystem._MAX_SMALL_FILE_BYTES", 0)
    tasks = open_reader(str(write_file("data.csv", SEVEN_CSV))).iter_batch_tasks(select_columns(LABELS))
    next(tasks)
    write_file("data.csv", SEVEN_CSV + SEVEN_BODY)
    assert capture_error(list, tasks).code == "file-changed"


def test_file_that_changes_between_reads_is_rejected():
    reader = open_reader(str(write_file("data.csv", SEVEN_CSV)))
    collect_rows(reader)
    write_file("data.csv", SEVEN_CSV.replace("fraud", "legit"))
    assert capture_error(collect_rows, reader).code == "file-changed"
