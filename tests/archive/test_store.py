"""Adding runs: the bag format, concurrent builds, kills and I/O errors."""

import errno
import hashlib
import os
import stat
import subprocess
import sys
from pathlib import Path

import bagit
import pytest
from archive_helpers import (
    ARCHIVE,
    LOW_RECALL_CSV,
    build_run,
    find_differences,
    make_recall_csv,
    read_files,
    read_history_entries,
)
from helpers import COMMAND, capture_error, make_config, read_json, run_command, write_file

import cmreport
from cmreport.archive import store

# Forks one build for each write step, and kills it at that step. The first build that completes ends the loop.
KILL_AT_EACH_STEP = """
import itertools, os, sys
from pathlib import Path
from cmreport import build
from cmreport.archive.verification import VerifyOptions, verify_path
import cmreport.pipeline.build, pandas
sys.dont_write_bytecode = True

def kill_at_step(event, arguments):
    if (event in ("os.rename", "os.mkdir") or event == "open" and arguments[2] & os.O_EXCL) and not next(steps):
        os._exit(9)

for step in itertools.count():
    if not os.fork():
        steps = itertools.count(step, -1)
        sys.addaudithook(kill_at_step)
        build("a.yaml")
        os._exit(0)
    exit_code = os.waitstatus_to_exitcode(os.wait()[1])
    assert not verify_path(Path("archive"), VerifyOptions()).differences
    assert not verify_path(Path("reports/a.results.json"), VerifyOptions()).differences
    if exit_code != 9:
        break
print(step, exit_code)
"""


def test_each_run_is_a_valid_bag(run_paths):
    build_run(options={"note": "line 1\nLine-2: é %"})
    assert [bagit.Bag(str(path)).is_valid() for path in ARCHIVE.iterdir()] == [True] * 4


def test_run_records_input_hash(run_paths):
    (entry,) = read_json(run_paths[1] / "data/results.json")["provenance"]["inputs"]
    assert entry["sha256"] == hashlib.sha256(LOW_RECALL_CSV.encode()).hexdigest()


def test_run_stores_extends_chain():
    base = write_file("common/base.yaml", "# shared\nconfidence: 0.9\n")
    build_run(extends="common/base.yaml")
    assert base.read_bytes() in read_files(ARCHIVE).values()
    base.unlink()
    assert find_differences() == []


def test_concurrent_builds_form_one_chain():
    build_run()
    processes = [subprocess.Popen([*COMMAND, "build", "a.yaml", "--quiet"]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0] * 3
    assert sorted(os.listdir(ARCHIVE)) == ["000001", "000002", "000003", "000004"]
    assert find_differences() == []


def test_build_that_loses_a_race_is_renumbered_and_judged_against_the_winner(monkeypatch):
    gates, write_bag = [{"metric": "recall", "no_worse_than": "last_passed"}], store.write_bag

    def write_bag_after_other_build(directory, files):
        monkeypatch.setattr(store, "write_bag", write_bag)
        build_run(make_recall_csv(90), gates=gates)
        write_bag(directory, files)

    monkeypatch.setattr(store, "write_bag", write_bag_after_other_build)
    results = build_run(make_recall_csv(60), gates=gates, output={"formats": ["md"]})
    assert (results["run"]["number"], results["verdict"]) == ("000002", "fail")
    assert "000002" in Path("reports/a.md").read_text("utf-8")
    assert sorted(os.listdir(ARCHIVE)) == ["000001", "000002"]
    assert find_differences() == []


@pytest.mark.skipif(sys.platform != "linux", reason="uses fork")
def test_kill_at_any_step_leaves_valid_archive_and_reports():
    build_run()
    original_files = read_files(ARCHIVE)
    step_count, exit_code = map(int, subprocess.check_output([sys.executable, "-c", KILL_AT_EACH_STEP]).split())
    assert exit_code == 0
    assert step_count > 10
    assert original_files.items() <= read_files(ARCHIVE).items()


@pytest.mark.parametrize("step", range(8))
def test_full_disk_at_any_step_changes_nothing(step, monkeypatch):
    build_run()
    original_files, remaining_steps = read_files(), iter(range(step, -1, -1))

    def fail_at_step(_descriptor):
        if not next(remaining_steps):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_at_step)
    assert capture_error(cmreport.build, "a.yaml").exit_code == 1
    assert read_files() == original_files


def test_failed_draft_is_removed_where_read_only_files_cannot_be_unlinked(monkeypatch):
    unlink = os.unlink

    def unlink_like_windows(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "Access is denied")
        unlink(path, dir_fd=dir_fd)

    def fail_to_rename(*_arguments):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "unlink", unlink_like_windows)
    monkeypatch.setattr(os, "rename", fail_to_rename)
    assert capture_error(build_run).code == "archive-unwritable"
    assert os.listdir(ARCHIVE) == []


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux permissions")
def test_read_only_archive_exits_1():
    build_run()
    original_files = read_files()
    ARCHIVE.chmod(0o555)
    without_override = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    run_command("build", "a.yaml", expect=1, prefix=without_override)
    assert read_files() == original_files


def test_only_stale_drafts_are_removed():
    build_run()
    stale_paths = [write_file(f"reports/.cmreport-{'0' * 16}", "x"), ARCHIVE / f".cmreport-{'0' * 16}"]
    write_file(stale_paths[1] / "data/results.json", "x").chmod(0o444)
    kept_paths = [write_file(ARCHIVE / f".cmreport-{'1' * 16}/bagit.txt", "x"), write_file("reports/.cmreport-x", "x")]
    for path in [*stale_paths, kept_paths[1]]:
        os.utime(path, (0, 0))
    build_run()
    assert [path.exists() for path in stale_paths + kept_paths] == [False, False, True, True]


def test_runs_are_ordered_by_arrival_when_the_clock_runs_backwards(monkeypatch):
    for epoch in ("1800000000", "1700000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        build_run()
    assert [entry["built_at"][:4] for entry in read_history_entries()] == ["2027", "2023"]


def test_output_directory_inside_run_or_archive_is_rejected(run_paths):
    assert capture_error(cmreport.build, make_config(), out=run_paths[0] / "data").code == "output-inside-run"
    assert capture_error(cmreport.build, "a.yaml", out=ARCHIVE / "reports").code == "output-inside-archive"
