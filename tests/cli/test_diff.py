"""The command `diff`."""

import json

import pytest
from archive_helpers import ARCHIVE, LOW_RECALL_CSV, build_run, invoke_command
from helpers import write_file

RUN_PATHS = ARCHIVE / "000001", ARCHIVE / "000002"


def read_diff():
    return json.loads(invoke_command("diff", *RUN_PATHS, "--json").stdout)


def list_section_titles():
    return [line for line in invoke_command("diff", *RUN_PATHS).stdout.splitlines() if not line.startswith(" ")]


def test_changed_figures_inputs_and_settings():
    build_run()
    build_run(LOW_RECALL_CSV, confidence=0.9)
    diff = read_diff()
    assert diff["metrics"]["recall"] == pytest.approx({"old": 3 / 4, "new": 3 / 7, "change": 3 / 7 - 3 / 4})
    assert list(diff["inputs"]) == ["data.csv"]
    assert diff["settings"] == {"confidence": {"old": None, "new": 0.9}}


def test_text_leads_with_causes_and_omits_what_is_unchanged():
    build_run(gates=[{"metric": "recall", "min": 0.5}])
    build_run(LOW_RECALL_CSV, confidence=0.9, gates=[{"metric": "recall", "min": 0.5}])
    assert list_section_titles()[:5] == ["Settings", "Gates", "Inputs", "Figures", "Counts"]
    assert "specificity" not in invoke_command("diff", *RUN_PATHS).stdout


def test_gates_are_matched_by_metric_not_position():
    unchanged_gate = {"metric": "precision", "min": 0}
    build_run(gates=[{"metric": "recall", "min": 0.9}, unchanged_gate])
    build_run(gates=[unchanged_gate, {"metric": "recall", "min": 0}])
    expected = {"old": {"min": 0.9, "status": "fail"}, "new": {"min": 0, "status": "pass"}}
    assert read_diff()["gates"] == {"recall": expected}


def test_changed_base_config_and_template():
    for owner in ("Risk", "Audit"):
        write_file("base.yaml", {"about": {"owner": owner}})
        write_file("own.html.j2", owner)
        build_run(extends="base.yaml", output={"templates": "own.html.j2", "formats": "html"})
    assert read_diff()["settings"] == {"about.owner": {"old": "Risk", "new": "Audit"}}
    assert list_section_titles() == ["Settings", "Templates", "Run"]


def test_only_changed_segment_values_are_listed():
    csv = "actual,predicted,site\nfraud,fraud,a\nlegit,legit,a\nfraud,fraud,b\nlegit,legit,b\n"
    for content in (csv, csv + "fraud,legit,b\n"):
        build_run(content, metric="recall", segments="site")
    assert read_diff()["segments"] == {"site: b": {"recall": {"old": 1, "new": 0.5, "change": -0.5}}}


def test_selected_threshold_and_cost_are_compared():
    sources = {
        "validation": {"path": "data.csv", "score": "p"},
        "model": {"path": "test.csv", "score": "p", "threshold": {"select_on": "validation", "maximize": "f1"}},
    }
    write_file("test.csv", "actual,p\nfraud,0.7\nlegit,0.1\n")
    for score in (0.6, 0.8):
        costs = {"false_positive": 1, "false_negative": 9}
        build_run(f"actual,p\nfraud,{score}\nlegit,0.2\n", sources=sources, subject="model", costs=costs)
    assert read_diff()["settings"] == {"sources.model.threshold.selected": {"old": 0.6, "new": 0.8}}
    assert read_diff()["counts"]["cost"] == {"old": 0, "new": 9}
