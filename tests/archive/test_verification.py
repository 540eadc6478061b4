"""`verify` detects each kind of change."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from archive_helpers import (
    ARCHIVE,
    LOW_RECALL_CSV,
    build_run,
    find_difference_codes,
    find_differences,
    invoke_command,
    read_files,
    read_history_entries,
    replace_file,
    rewrite_run,
)
from helpers import SEVEN_ROWS, capture_error, write_file

from cmreport.archive import verification
from cmreport.archive.loader import load_results
from cmreport.results import serialization

SEGMENT_CSV = "actual,predicted,risk\n" + "fraud,fraud,low\nfraud,legit,low\nlegit,legit,high\nfraud,fraud,high\n" * 9


def get_model(record):
    return record["sources"]["model"]


def test_change_to_any_file_is_detected(run_paths):
    undetected_paths = []
    for path, content in read_files(run_paths[1]).items():
        replace_file(path, bytes([content[0] ^ 1]) + content[1:])
        if str(run_paths[1]) not in {difference.location for difference in find_differences()}:
            undetected_paths.append(path)
        replace_file(path, content)
    assert undetected_paths == []


def test_added_file_is_named_with_control_characters_escaped(run_paths):
    write_file(run_paths[0] / "data/extra\x1b[2J.txt", "x")
    assert r"data/extra\x1b[2J.txt" in invoke_command("verify", ARCHIVE, exit_code=4).stdout


def test_file_browser_files_are_ignored(run_paths):
    for directory in (ARCHIVE, run_paths[0], run_paths[0] / "data"):
        write_file(directory / ".DS_Store", "x")
    assert build_run()["run"]["number"] == "000004"
    assert find_differences() == []


def test_symbolic_link_is_not_followed(run_paths):
    path = run_paths[2] / "data/results.json"
    path.symlink_to(path.rename("outside.json").resolve())
    assert "file-changed" in find_difference_codes()
    assert capture_error(load_results, run_paths[2]).code == "run-file-missing"


def test_removed_run_is_detected(run_paths):
    shutil.rmtree(run_paths[0])
    assert find_difference_codes() == {"run-missing"}


def test_removed_newest_run_is_detected_with_head(run_paths):
    head = read_history_entries()[-1]["hash"]
    assert find_differences(head=head) == []
    shutil.rmtree(run_paths[2])
    assert find_difference_codes(head=head) == {"head-missing"}
    assert capture_error(find_differences, head="").code == "head-empty"


def test_rewritten_run_breaks_the_chain(run_paths):
    rewrite_run(run_paths[0], lambda record: record.update(title="Other"))
    assert find_difference_codes() == {"link-broken"}


@pytest.mark.parametrize(
    ("edit_record", "expected_code"),
    [
        (lambda record: get_model(record)["metrics"]["recall"].update(value=0.99), "value-mismatch"),
        (lambda record: get_model(record)["metrics"]["recall"].update(low=0.01), "value-mismatch"),
        (lambda record: get_model(record)["segments"]["risk"].pop("high"), "entries-mismatch"),
        (lambda record: record.update(verdict="pass"), "value-mismatch"),
        (lambda record: record["run"].update(number="000009"), "value-mismatch"),
        (lambda record: record["config"].update(text="other"), "config-mismatch"),
        (
            lambda record: get_model(record)["tally"]["segments"]["risk"]["cells"].update(cases=[9, 9, 9, 8]),
            "breakdown-inconsistent",
        ),
    ],
)
def test_edit_is_detected_despite_recomputed_hashes(edit_record, expected_code):
    build_run(SEGMENT_CSV, segments=["risk"], gates=[{"metric": "recall", "min": 0.9}])
    rewrite_run(ARCHIVE / "000001", edit_record)
    assert expected_code in find_difference_codes()


def test_removed_warning_is_detected():
    build_run("actual,predicted\n" + "fraud,fraud\nlegit,fraud\n" * 50)
    rewrite_run(ARCHIVE / "000001", lambda record: record.update(findings=[]))
    assert find_difference_codes() == {"value-mismatch"}


def test_added_accept_tag_is_detected():
    build_run()
    rewrite_run(ARCHIVE / "000001", tags={"Accepted": '"Why"'})
    assert find_difference_codes() == {"tag-added"}


def test_edited_baseline_is_detected():
    for _ in range(2):
        build_run(gates=[{"metric": "recall", "no_worse_than": "last_passed"}])
    rewrite_run(
        ARCHIVE / "000002", lambda record: record["past"]["last_passed"]["best_bounds"]["recall"].update(value=0.01)
    )
    assert find_difference_codes() == {"value-mismatch"}


def test_earlier_methods_recheck_values_but_not_intervals():
    def edit_interval(record):
        record["methods"] = 1
        get_model(record)["metrics"]["recall"]["low"] = 0.01

    build_run(SEGMENT_CSV, segments=["risk"])
    rewrite_run(ARCHIVE / "000001", edit_interval)
    assert "not rechecked" in invoke_command("verify", ARCHIVE).stdout
    # The segment value "low" has the name of an interval end.
    rewrite_run(ARCHIVE / "000001", lambda record: get_model(record)["segments"]["risk"]["low"].update(cases=1))
    assert find_difference_codes() == {"value-mismatch"}


def test_score_metrics_are_listed_as_not_rechecked_without_data():
    build_run("actual,p\nfraud,0.9\nlegit,0.2\n", source={"path": "data.csv", "score": "p", "threshold": 0.5})
    assert "not rechecked" in invoke_command("verify", ARCHIVE).stdout
    assert "not rechecked" not in invoke_command("verify", ARCHIVE, "--data", "a.yaml").stdout


def test_data_option_detects_a_changed_input(run_paths):
    invoke_command("verify", ARCHIVE, "--data", "a.yaml")
    write_file("data.csv", LOW_RECALL_CSV)
    assert "data.csv" in invoke_command("verify", ARCHIVE, "--data", "a.yaml", exit_code=4).stdout


@pytest.mark.parametrize("options", [{"as_of": "2020-03-05"}, {}])
def test_data_option_uses_the_as_of_date_of_the_run(options, monkeypatch):
    csv = "actual,predicted,day\nfraud,fraud,2020-01-31\nfraud,legit,2020-02-01\nlegit,legit,2020-02-29\n"
    with monkeypatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "1583400000")  # 2020-03-05
        results = build_run(csv, options, window={"column": "day", "last": "1 month"})
    assert results["run"]["date"] == "2020-02-29"
    invoke_command("verify", ARCHIVE, "--data", "a.yaml")


def test_data_option_allows_a_table_to_grow_outside_the_window():
    def insert_rows(day):
        with closing(sqlite3.connect("log.db", autocommit=True)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS log (actual TEXT, predicted TEXT, day TEXT)")
            connection.executemany("INSERT INTO log VALUES (?, ?, ?)", [(*row, day) for row in SEVEN_ROWS])

    insert_rows("2026-12-01")
    source = {"sql": {"url": "sqlite:///log.db", "table": "log"}}
    build_run(source=source, window={"column": "day", "from": "2026-12-01", "to": "2026-12-01"})
    insert_rows("2027-01-01")
    invoke_command("verify", ARCHIVE, "--data", "a.yaml")
    insert_rows("2026-12-01")
    invoke_command("verify", ARCHIVE, "--data", "a.yaml", exit_code=4)


def test_file_option_names_the_run_that_wrote_the_file(run_paths):
    build_run(output={"formats": ["md"]})
    copy = Path(shutil.copy("reports/a.md", "forwarded.md"))
    build_run(output={"formats": ["md"]})
    assert "Run 000004 wrote" in invoke_command("verify", ARCHIVE, "--file", copy).stdout
    copy.write_bytes(copy.read_bytes() + b" ")
    assert find_difference_codes(files=[copy]) == {"file-unknown"}


def test_archive_options_are_rejected_for_a_file(run_paths):
    assert capture_error(find_differences, "reports/a.results.json", head="ab").code == "option-needs-archive"


def test_large_archive_is_verified_in_worker_processes(run_paths, monkeypatch):
    monkeypatch.setattr(verification, "BATCH_BYTES", 1)
    write_file(run_paths[2] / "data/extra.txt", "x")
    assert [(entry.code, entry.location) for entry in find_differences()] == [("file-added", str(run_paths[2]))]


def test_corrupt_counts_do_not_affect_other_runs():
    for _ in range(3):
        build_run(SEGMENT_CSV, segments=["risk"])
    rewrite_run(
        ARCHIVE / "000003",
        lambda record: get_model(record)["tally"]["segments"]["risk"]["cells"].update(group=[-1, 0, 1, 7]),
    )
    assert {difference.location for difference in find_differences()} == {str(ARCHIVE / "000003")}


def rewrite_as_earlier_methods(edit_record):
    rewrite_run(ARCHIVE / "000001", lambda record: (record.update(methods=2), edit_record(record)))


def test_earlier_methods_recheck_the_count_of_flagged_cases():
    build_run()
    rewrite_as_earlier_methods(lambda record: get_model(record)["totals"].update(flagged=99))
    assert find_difference_codes() == {"value-mismatch"}


def test_earlier_methods_do_not_recheck_the_significance_of_a_disparity():
    build_run(SEGMENT_CSV, segments=[{"column": "risk", "fairness": True}])

    def invert_significance(record):
        get_model(record)["segments"]["risk"]["low"]["disparity"]["recall"]["significant"] ^= True

    rewrite_as_earlier_methods(invert_significance)
    assert find_differences() == []


def test_earlier_methods_recheck_the_gate_setting_significant():
    build_run(gates=[{"metric": "recall", "min": 0.5}])
    rewrite_as_earlier_methods(lambda record: record["gates"][0].update(significant=True))
    assert find_difference_codes() == {"value-mismatch"}


def replace_format(run_path, version):
    path = run_path / "data/results.json"
    replace_file(path, path.read_bytes().replace(b'"format": 2', b'"format": ' + version, 1))


@pytest.mark.parametrize("version", [b"0", b"-1", b'"3"', b"3.5", b"true", b"null"])
def test_invalid_format_is_corrupt(run_paths, version):
    replace_format(run_paths[2], version)
    assert [difference.code for difference in find_differences()] == ["file-changed", "results-corrupt"]


def test_newer_format_does_not_hide_an_integrity_error(run_paths):
    replace_format(run_paths[2], b"99")
    assert [difference.code for difference in find_differences()] == ["file-changed", "results-format-unsupported"]


def test_intact_run_of_a_newer_format_is_an_error(run_paths, monkeypatch):
    monkeypatch.setattr(serialization, "FORMAT_VERSION", 1)
    assert capture_error(find_differences).code == "results-format-unsupported"


def test_single_run_does_not_confirm_the_chain(run_paths):
    confirmations = verification.verify_path(run_paths[1], verification.VerifyOptions()).confirmations
    assert [message.code for message in confirmations] == ["run", "head"]
