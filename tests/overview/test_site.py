import os
import shutil
from datetime import UTC, date, datetime
from pathlib import Path
from urllib.parse import unquote

import pytest
from helpers import make_config, read_json, run_command, write_file

import cmreport
from cmreport.config.models.selection import Duration
from cmreport.overview.site import write_overview
from cmreport.overview.sparkline import format_sparkline_path

GATES = [{"metric": "recall", "min": 0.8}]


def build_model(name, tp=900, fp=50, as_of=None, **keys):
    source = {"counts": {"tp": tp, "fn": 1000 - tp, "fp": fp, "tn": 1000 - fp}}
    keys = {"metric": "recall", "gates": GATES, "archive": f"archives/{name}", "output": {"formats": ["html"]}} | keys
    path = write_file(f"{name}.yaml", make_config(source, **keys))
    cmreport.build(path, as_of=as_of)
    return path


def build_months(**output):
    """Month 10, the default, passes. Month 11 is built later, and fails."""
    source = {"counts": {"tp": "${tp}", "fn": 100, "fp": 50, "tn": 950}}
    keys = {"vars": {"month": 10, "tp": 900}, "gates": GATES, "output": {"formats": ["json"]} | output}
    path = write_file("a.yaml", make_config(source, **keys))
    cmreport.build(path)
    cmreport.build(path, vars={"month": 11, "tp": 100})
    return path


def write_site(*paths, stale_after=None, overrides=None):
    write_overview(paths, Path("site"), overrides or {}, stale_after)
    return read_json("site/index.json")


def test_rows_are_ordered_by_status(monkeypatch):
    paths = [build_model("ungated", gates=[]), build_model("pass"), build_model("warning", tp=1000, fp=1000)]
    paths += [write_file("missing.yaml", make_config()), build_model("error")]
    Path("archives/error/000001/data/results.json").unlink()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(datetime(2020, 1, 1, tzinfo=UTC).timestamp())))
    paths += [build_model("stale"), build_model("fail", tp=500)]
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    entries = write_site(*paths, stale_after=Duration(8, "day"))
    expected = ["error", "fail", "missing", "stale", "warning", "pass", "ungated"]
    assert [(entry["name"], entry["status"]) for entry in entries] == [(status, status) for status in expected]


def test_newest_run_is_chosen_by_date_not_arrival():
    build_model("a", tp=850, as_of=date(2026, 12, 1))
    (entry,) = write_site(build_model("a", tp=500, as_of=date(2026, 8, 1)))
    assert (entry["status"], entry["value"]) == ("pass", 0.85)


def test_link_is_a_copy_of_the_archived_report():
    (entry,) = write_site(build_model("a #1"))
    expected = Path("archives/a #1/000001/data/reports/a #1.html").read_bytes()
    assert Path("site", unquote(entry["report"])).read_bytes() == expected


def test_results_file_serves_without_an_archive():
    (entry,) = write_site(build_model("a", archive=None))
    assert (entry["value"], entry["report"]) == (0.9, "model-report.a.html")


def test_output_name_with_a_var_finds_the_newest_date():
    output = {"name": "a-${as_of}", "formats": ["md"]}
    paths = [build_model("a", archive=None, output=output, as_of=date(2026, month, 1)) for month in (12, 8)]
    (entry,) = write_site(paths[0])
    assert Path("site", entry["report"]).read_bytes() == Path("reports/a-2026-12-01.md").read_bytes()


@pytest.mark.parametrize("output", [{"name": "a-${month}"}, {"dir": "out[1]/${month}"}])
def test_newest_run_wins_over_that_of_the_default_vars(output):
    assert write_site(build_months(**output))[0]["status"] == "fail"


def test_override_selects_the_run_with_that_var():
    assert write_site(build_months(name="a-${month}"), overrides={"month": "10"})[0]["status"] == "pass"


def test_override_that_was_never_built_is_missing():
    assert write_site(build_months(name="a-${month}"), overrides={"month": "12"})[0]["status"] == "missing"


def test_edited_config_does_not_fall_back_to_an_older_run():
    path = build_months(name="a-${month}")
    write_file(path, path.read_text() + "\n# edited\n")
    assert write_site(path)[0]["status"] == "missing"


def test_inherited_archive_of_another_config_is_an_error():
    build_model("a")
    assert write_site(write_file("b.yaml", "extends: a.yaml"))[0]["status"] == "error"


def test_report_of_an_earlier_build_is_not_linked():
    build_model("a", archive=None)
    with pytest.warns(UserWarning, match="a.html"):
        path = build_model("a", tp=500, archive=None, output={"formats": ["json"]})
    assert write_site(path)[0]["report"] is None


def test_results_of_another_config_are_not_shown():
    paths = [build_model("a", archive=None), write_file("other/a.yaml", make_config())]
    paths.append(write_file("b.yaml", make_config(output={"name": "a"})))
    assert [entry["status"] for entry in write_site(*paths)] == ["missing", "missing", "pass"]


def test_invalid_config_is_a_row():
    assert write_site(write_file("a.yaml", "metrik: f1"))[0]["status"] == "error"


def test_configs_with_one_name_get_separate_copies():
    paths = [build_model(f"{team}/model", tp=tp) for team, tp in (("a", 900), ("b", 950))]
    assert [entry["report"] for entry in write_site(*paths)] == ["model-report.model.html", "model-report.model~2.html"]


def test_copy_of_a_removed_model_is_deleted():
    first, second = build_model("a"), build_model("b")
    write_site(first, second)
    write_site(first)
    assert sorted(os.listdir("site")) == ["index.html", "index.json", "model-report.a.html"]


def test_command_escapes_titles_and_reads_no_data():
    write_file("data.csv", "actual,predicted\nfraud,fraud\nlegit,legit\n")
    cmreport.build(write_file("a.yaml", make_config(title="<script>", output={"formats": ["md"]}, archive="archive")))
    os.remove("data.csv")
    shutil.rmtree("reports")
    run_command("index", "a.yaml", "--out", "site", "--stale-after", "8 days")
    assert "&lt;script&gt;" in Path("site/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("values", "expected"),
    [([0.5], ""), ([0, 1], "M4.0 28.0h0L116.0 4.0"), ([0.5, None, 0.5], "M4.0 16.0h0M116.0 16.0h0")],
)
def test_format_sparkline_path(values, expected):
    assert format_sparkline_path(values) == expected
