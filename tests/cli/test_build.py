"""The commands `build` and `check`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from archive_helpers import invoke_command, read_files
from helpers import COMMAND, SEVEN_CSV, capture_error, make_config, read_json, run_command, write_file

FAILING_GATES = [{"metric": "recall", "min": 0.9}]


@pytest.fixture(autouse=True)
def data_file():
    write_file("data.csv", SEVEN_CSV)


def invoke_build(config, *arguments, exit_code=0):
    return invoke_command("build", write_file("a.yaml", config), "--format", "md", *arguments, exit_code=exit_code)


def test_result_goes_to_stdout_and_findings_to_stderr():
    result = invoke_build(make_config())
    assert result.stdout.startswith("a: F2 71.4% (33.0% to 92.7%)")
    assert "few-cases" in result.stderr


def test_failed_gate_exits_3_and_writes_reports():
    assert "75.0%" in invoke_build(make_config(gates=FAILING_GATES), exit_code=3).stdout
    assert read_json("reports/a.results.json")["verdict"] == "fail"


def test_quiet_prints_warnings_but_no_notes():
    write_file("data.csv", "actual,predicted\n" + "fraud,fraud\nlegit,fraud\n" * 5)
    result = invoke_build(make_config(), "--quiet")
    assert len(result.stdout.splitlines()) == 1
    assert re.findall(r"\[(.+?)\]", result.stderr) == ["no-better-than-chance"]


def test_invalid_data_keeps_earlier_reports():
    invoke_build(make_config())
    original_files = read_files("reports")
    write_file("data.csv", SEVEN_CSV + "fraud\n")
    assert "data.csv:9:" in invoke_build(make_config(), exit_code=2).stderr
    assert read_files("reports") == original_files


def test_outdated_outputs_get_a_warning():
    for name in ("a.html", "a.board.pdf", "a.5.html", "a.5.results.json"):
        write_file(f"reports/{name}", "")
    assert re.findall(r"reports.(\S+)", invoke_build(make_config()).stderr) == ["a.board.pdf", "a.html"]


def test_output_never_replaces_an_input():
    write_file("a.md", SEVEN_CSV)
    invoke_build(make_config({"path": "a.md"}), "--out", ".", exit_code=2)
    assert Path("a.md").read_text() == SEVEN_CSV


def test_configs_with_the_same_output_name_are_rejected():
    result = invoke_build(make_config(), write_file("other/a.yaml", make_config()), exit_code=2)
    assert "output.name" in result.stderr
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--set", "a=1", "--set", "a=2"],
        ["--set", "a"],
        ["--as-of", "2026-01-01", "--as-of", "2026-02-01"],
        ["--as-of", "01/02/2026"],
    ],
)
def test_invalid_or_repeated_option_is_rejected(arguments):
    assert arguments[0] in invoke_build(make_config(vars={"a": "0"}), *arguments, exit_code=2).stderr


def test_control_characters_do_not_reach_the_terminal():
    arguments = "--out", "out\x1b]0;x\x07", "--note", "a\x1b[2J\nb"
    outputs = [invoke_build(make_config(archive="archive"), *arguments), invoke_command("history", "archive")]
    assert [result.output.replace("\n", "").isprintable() for result in outputs] == [True, True]


@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full")
@pytest.mark.parametrize("redirection", [">&- 2>&-", ">/dev/full", "| true"])
def test_unwritable_stdout_keeps_the_exit_code(redirection):
    write_file("a.yaml", make_config(gates=FAILING_GATES))
    script = f'set -o pipefail; "$@" build a.yaml --format json {redirection}'
    assert subprocess.run(["bash", "-c", script, "bash", *COMMAND]).returncode == 3


def test_check_finds_an_absent_column_and_writes_nothing():
    invoke_command("check", write_file("a.yaml", make_config()))
    assert (
        '"region"' in invoke_command("check", write_file("a.yaml", make_config(segments="region")), exit_code=2).stderr
    )
    assert not Path("reports").exists()


@pytest.mark.parametrize("directory", ["archive/out", "data.csv"])
def test_check_rejects_an_invalid_output_directory(directory):
    config = make_config(archive="archive", output={"dir": directory})
    invoke_command("check", write_file("a.yaml", config), exit_code=2)


def test_check_prints_the_resolved_window():
    config_path = write_file("a.yaml", make_config(window={"last": "1 month", "delay": "30 days"}))
    assert "2026-11-01 to 2026-11-30" in invoke_command("check", config_path, "--as-of", "2027-01-06").stdout


def test_shell_completion_lists_commands():
    environment = {"_CMREPORT_COMPLETE": "bash_complete", "COMP_WORDS": "cmreport ve", "COMP_CWORD": "1"}
    assert run_command(env=environment).stdout.strip() == "plain,verify"


def test_missing_pango_names_the_package_and_html_still_builds():
    write_file("broken/weasyprint.py", "print('a banner'); raise OSError('cannot load library pango')")
    environment, config_path = {"PYTHONPATH": "broken"}, write_file("a.yaml", make_config())
    process = run_command("build", config_path, env=environment, expect=1)
    assert "libpango" in process.stderr.splitlines()[0]
    assert process.stdout == ""
    run_command("build", config_path, "--format", "html", env=environment)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_appears_only_on_a_terminal():
    termios = pytest.importorskip("termios")
    write_file("data.csv", "actual,predicted\n" + "fraud,fraud\nlegit,legit\n" * 1_000_000)
    arguments = "build", write_file("a.yaml", make_config()), "--format", "json"
    assert run_command(*arguments).stderr == ""
    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    run_command(*arguments, stderr=terminal)
    os.close(terminal)
    with open(controller, "rb", buffering=0) as screen:
        assert b"data.csv:   0%|" in screen.read(4096)


def test_data_file_builds_without_a_config_and_verifies():
    write_file("scored.csv", "truth,s\nspam,0.9\nspam,0.2\nham,0.6\nham,0.1\nham,0.1\n")
    options = "--positive-class spam --actual truth --score s --threshold 0.5 --format json"
    invoke_command("build", "scored.csv", *options.split())
    results = read_json("reports/scored.results.json")
    assert results["metric"] == "f1"
    assert results["sources"][results["subject"]]["counts"] == {"tp": 1, "fn": 1, "fp": 1, "tn": 2}
    invoke_command("verify", "reports/scored.results.json")


def test_data_file_without_a_task_names_the_option():
    assert "--positive-class" in str(capture_error(invoke_command, "build", "data.csv", "--format", "json"))


@pytest.mark.parametrize("arguments", ["a.yaml --metric f2", "data.csv data.csv --average macro", "data.csv --set a=1"])
def test_data_options_are_never_ignored(arguments):
    write_file("a.yaml", make_config())
    invoke_command("build", *arguments.split(), exit_code=2)
    assert not Path("reports").exists()
