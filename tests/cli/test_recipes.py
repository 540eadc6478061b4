"""The recipes of docs/unattended.md, run as a scheduler would run them."""

import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from archive_helpers import read_history_entries
from helpers import ROOT, require_dependency, write_file
from markdown_it import MarkdownIt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the recipes are for Linux")

BLOCKS = [
    token for token in MarkdownIt().parse((ROOT / "docs/unattended.md").read_text("utf-8")) if token.type == "fence"
]


def write_log(caught_counts):
    """Write 100 frauds for each month, of which `caught_counts[month]` are predicted."""
    rows = [
        f"{month}-{index % 28 + 1:02},{actual},{predicted}\n"
        for month, caught_count in caught_counts.items()
        for index in range(100)
        for actual, predicted in (("fraud", "fraud" if index < caught_count else "legit"), ("legit", "legit"))
    ]
    write_file("predictions.csv", "day,actual,predicted\n" + "".join(rows))


def run_script(script, today="2027-01-06"):
    epoch = str(int(datetime.fromisoformat(today).replace(tzinfo=UTC).timestamp()))
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return subprocess.run(["sh", "-ec", script], env=os.environ | {"SOURCE_DATE_EPOCH": epoch, "PATH": path}).returncode


@pytest.fixture(autouse=True)
def recipe_files():
    for block in BLOCKS:
        if "file=" in block.info:
            write_file(block.info.partition("file=")[2], block.content.replace("[pdf, md]", "[md]"))
    Path(".venv").symlink_to(sys.prefix)


def test_cron_line_builds_the_due_month_and_exits_with_its_verdict():
    write_log({"2026-10": 90, "2026-11": 60})
    command = Path("crontab").read_text().splitlines()[-1].split(maxsplit=5)[5].replace("/srv/fraud", ".")
    assert [run_script(command, today) for today in ("2026-12-06", "2027-01-06", "2027-02-06")] == [0, 3, 2]
    assert [entry["date"] for entry in read_history_entries()] == ["2026-10-31", "2026-11-30"]


def test_systemd_units_are_valid():
    require_dependency(shutil.which("systemd-analyze"), "systemd")
    command = ["systemd-analyze", "verify", "./fraud.service", "./fraud.timer"]
    assert "fraud." not in subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)


def test_backfill_continues_after_a_failed_gate():
    write_log({"2026-09": 10, "2026-10": 90})
    (script,) = (block.content for block in BLOCKS if "Backfill" in block.content)
    assert run_script(script) == 0
    entries = read_history_entries()
    assert [(entry["date"], entry["verdict"]) for entry in entries] == [("2026-09-30", "fail"), ("2026-10-31", "pass")]


@pytest.mark.parametrize(("caught_count", "exit_code", "verdict"), [(90, 0, "Passed"), (10, 3, "Failed")])
def test_pull_request_job_shows_the_verdict(caught_count, exit_code, verdict, monkeypatch):
    write_log({"2026-11": caught_count})
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "page.md")
    *_, build_step, summary_step = yaml.safe_load(Path(".github/workflows/model.yml").read_text())["jobs"]["gates"][
        "steps"
    ]
    assert [run_script(step["run"]) for step in (build_step, summary_step)] == [exit_code, 0]
    assert re.search(r"Passed|Failed", Path("page.md").read_text("utf-8"))[0] == verdict
    assert len(ElementTree.parse("reports/pull-request.junit.xml").findall(".//failure")) == (verdict == "Failed")
    assert not Path("archive").exists()
