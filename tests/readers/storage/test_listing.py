import json
import os
from pathlib import Path

import pytest
from file_readers import RangePredicate, get_skipped_files, list_paths, open_reader
from helpers import capture_error, write_file


def write_files(*names):
    for name in names:
        write_file(name, "x")


@pytest.mark.parametrize("pattern", ["d", "d/", "d/**", "d/*", "d/**/*"])
def test_files_without_rows_are_skipped_and_observed(pattern):
    skipped = {
        **dict.fromkeys(["d/a.csv~", "d/a.csv.bak", "d/a.csv.orig", "d/a.csv.bak.gz", "d/a.csv.bak2"], "backup"),
        **dict.fromkeys(["d/license.old.csv", "d/license_backup.csv"], "backup"),
        **dict.fromkeys(["d/a.csv.tmp", "d/a.csv._COPYING_"], "uncommitted"),
        **dict.fromkeys(["d/README", "d/notes.md", "d/plot.png", "d/c.results.json"], "document"),
        **dict.fromkeys(["d/.a.csv", "d/_manifest.json"], "hidden"),
    }
    data = ["d/_late.csv", "d/b_backup.csv", "d/license.csv", "d/part-2", "d/part-10", "d/sub/readme.parquet"]
    write_files(*skipped, *data, "d/_SUCCESS", "d/.a.crc", "d/~$a.xlsx", "d/_temporary/0/a.csv", "d/sub.bak/a.csv")
    reader = open_reader(pattern)
    assert list_paths(reader) == data
    assert get_skipped_files(reader) == skipped | {"d/_temporary": "uncommitted", "d/sub.bak": "backup"}


def test_glob_observes_only_what_it_matches():
    write_files("d/1/p.csv", "d/1/p.csv.bak", "d/README.md", "d/_temporary/p.csv", "d/2/other.csv")
    reader = open_reader("d/*/p.csv")
    assert list_paths(reader) == ["d/1/p.csv"]
    assert get_skipped_files(reader) == {"d/_temporary": "uncommitted"}


@pytest.mark.parametrize("pattern", ["d[1]/a.csv.bak", "*/*.bak"])
def test_backup_that_pattern_spells_is_read(pattern):
    write_files("d[1]/a.csv.bak")
    assert list_paths(open_reader(pattern)) == ["d[1]/a.csv.bak"]


def test_absolute_home_and_file_url_paths(monkeypatch):
    write_files("d/a.csv")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    assert list_paths(open_reader("~/d")) == ["~/d/a.csv"]
    assert list_paths(open_reader(f"{Path.cwd()}/d/*.csv")) == [f"{Path.cwd()}/d/a.csv"]
    assert list_paths(open_reader(Path.cwd().as_uri())) == [f"{Path.cwd()}/d/a.csv"]


@pytest.mark.parametrize("pattern", ["d", "d/*/p.csv", "d/**/*.csv", "d/feb"])
def test_dangling_link_is_rejected(pattern):
    write_files("d/jan/p.csv")
    Path("d/feb").symlink_to("unmounted")
    error = capture_error(open_reader, pattern)
    assert (error.code, error.location) == ("link-dangling", "d/feb")


def test_links_neither_repeat_files_nor_loop():
    write_files("d/day=2/p.csv", "elsewhere/q.csv")
    for name, target in {"current": "day=2", "day=2/up": "..", "more": "../elsewhere"}.items():
        Path("d", name).symlink_to(target)
    assert list_paths(open_reader("d")) == ["d/day=2/p.csv", "d/more/q.csv"]


@pytest.mark.parametrize("pattern", ["d", "d/*/*.csv", "d/**/*.csv"])
def test_directory_that_cannot_be_listed_is_rejected(pattern, monkeypatch):
    def scan_directory(path, scandir=os.scandir):  # permission bits would not stop the root user
        if path.endswith("feb"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    write_files("d/jan/p.csv", "d/feb/p.csv")
    monkeypatch.setattr(os, "scandir", scan_directory)
    error = capture_error(open_reader, pattern)
    assert (error.code, error.location) == ("path-unreadable", "d/feb")


def test_named_pipe_is_rejected():
    os.mkfifo("data.csv")
    assert capture_error(open_reader, "data.csv").code == "file-not-regular"


def test_missing_file_gets_suggestion():
    write_files("d/november.csv")
    error = capture_error(open_reader, "d/novembre.csv")
    assert error.code == "files-not-found"
    assert "d/november.csv" in error.parameters["hint"]


@pytest.mark.parametrize("pattern", ["t/data", "t/data/a.parquet", "t", ".", "**/*.parquet", "link"])
@pytest.mark.parametrize(
    ("log_file", "table_format"),
    [
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/00001-5f1c.metadata.json", "Iceberg"),
        ("metadata/v2.gz.metadata.json", "Iceberg"),
    ],
)
def test_files_of_versioned_table_are_rejected(pattern, log_file, table_format):
    write_files("t/data/a.parquet", f"t/{log_file}")
    Path("link").symlink_to("t/data")
    error = capture_error(open_reader, pattern)
    assert (error.code, error.parameters["table_format"]) == ("table-format-files", table_format)


def test_ordinary_metadata_directory_is_no_table():
    write_files("d/a.csv", "metadata/model.metadata.json")
    assert list_paths(open_reader("d")) == ["d/a.csv"]


@pytest.mark.parametrize("pattern", ["d", "d/day=a b", "d/*/*.csv"])
def test_files_that_spark_log_omits_are_skipped(pattern):
    write_files("d/day=a b/1.csv", "d/day=a b/2.csv", "d/day=a b/3.csv")
    for log_name, name in (("9.compact", "1.csv"), ("10", "3.csv"), (".11.tmp", "2.csv")):
        record = {"path": f"file:///moved/day=a%20b/{name}", "action": "add"}
        write_file(f"d/_spark_metadata/{log_name}", f"v1\n{json.dumps(record)}")
    reader = open_reader(pattern)
    assert list_paths(reader) == ["d/day=a b/1.csv", "d/day=a b/3.csv"]
    assert get_skipped_files(reader) == {"d/day=a b/2.csv": "uncommitted"}


def test_damaged_spark_log_is_rejected():
    write_files("d/1.csv")
    write_file("d/_spark_metadata/0", 'v1\n{"path": "fi')
    assert capture_error(open_reader, "d").code == "commit-log-damaged"


def test_unfinished_and_replaced_transactions_are_skipped():
    write_files(*(f"d/part-0-tid-{n}-c000.csv" for n in (1, 2, 3)), *(f"d/_started_{n}" for n in (1, 2, 3)))
    write_file("d/_committed_1", '{"added": ["part-0-tid-1-c000.csv"], "removed": []}')
    write_file("d/_committed_2", '{"added": ["part-0-tid-2-c000.csv"], "removed": ["part-0-tid-1-c000.csv"]}')
    assert list_paths(open_reader("d")) == ["d/part-0-tid-2-c000.csv"]


@pytest.mark.parametrize("pattern", ["d", "d/*/*/p.csv", "d/**/*.csv"])
def test_pruned_partitions_are_not_listed(pattern):
    write_files("d/Day=2/r=a/p.csv", "d/Day=3/r=a/p.csv")
    Path("d/Day=3/r=b").symlink_to("unmounted")
    assert list_paths(open_reader(pattern, [RangePredicate("day", 1, 2)])) == ["d/Day=2/r=a/p.csv"]
    assert list_paths(open_reader(pattern, [RangePredicate("day", 7, 8)])) == []
