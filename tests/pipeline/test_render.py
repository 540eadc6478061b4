"""Rendering stored results."""

import json
import os
from pathlib import Path

import pytest
from archive_helpers import build_run, find_differences, invoke_command
from helpers import SEVEN_CSV, capture_error, make_config, run_command, write_file


@pytest.mark.parametrize(
    ("edit_record", "expected_code"),
    [
        (lambda record: record.update(format=99), "results-format-unsupported"),
        (lambda record: record.update(subject="absent"), "results-corrupt"),
        (lambda record: record["output"].update(name="../../outside"), "results-corrupt"),
        (lambda record: record["output"].update(logo="file:///logo.png"), "results-corrupt"),
        (lambda record: record["output"].update(accent="red}</style>"), "results-corrupt"),
        (lambda record: record.clear(), "results-invalid"),
    ],
)
def test_corrupt_results_are_rejected(edit_record, expected_code):
    record = build_run()
    edit_record(record)
    path = write_file("edited.json", json.dumps(record))
    assert capture_error(invoke_command, "render", path, "--out", "out", "--format", "html").code == expected_code
    assert not Path("out").exists()


@pytest.mark.parametrize("number", ["NaN", "1e999"])
def test_non_finite_number_is_rejected(number):
    path = write_file("edited.json", json.dumps(build_run()).replace('"value": 0.75', f'"value": {number}'))
    assert capture_error(invoke_command, "render", path, "--format", "md").code in (
        "results-invalid",
        "results-corrupt",
    )


def test_stored_results_cannot_select_a_user_template():
    record = build_run()
    record["output"]["templates"] = [str(write_file("own.html.j2", "text"))]
    result = invoke_command("render", write_file("edited.json", json.dumps(record)), "--out", "out", "--format", "html")
    assert "own.html.j2" in result.stderr
    assert os.listdir("out") == ["a.html"]


def test_pdf_alone_reproduces_every_file():
    write_file("data.csv", SEVEN_CSV)
    write_file("base.yaml", {"output": {"templates": ["report", "summary"]}})
    run_command("build", write_file("a.yaml", make_config(extends="base.yaml")), "--out", "built")
    run_command("render", "built/a.pdf", "--out", "rendered")
    names = ["a.html", "a.pdf", "a.summary.html", "a.summary.pdf"]
    assert [name for name in names if Path("built", name).read_bytes() != Path("rendered", name).read_bytes()] == []
    assert find_differences("built/a.pdf") == []
    assert capture_error(find_differences, "built/a.summary.pdf").code == "pdf-without-results"
    truncated_path = write_file("truncated.pdf", Path("built/a.pdf").read_bytes()[:9000])
    assert capture_error(find_differences, truncated_path).code == "pdf-corrupt"
