"""Baselines, `accept` and dated runs."""

import pytest
from archive_helpers import (
    ARCHIVE,
    build_run,
    find_differences,
    invoke_command,
    make_recall_csv,
    read_history_entries,
    replace_file,
)
from helpers import capture_error, get_finding_codes
from statsmodels.stats.proportion import proportion_confint

REGRESSION_GATES = [{"metric": "recall", "no_worse_than": "last_passed", "margin": 0.03}]


def build_recall_run(percent, gates=REGRESSION_GATES, **options):
    return build_run(make_recall_csv(percent), options, metric="recall", gates=gates)


def get_earlier_run_numbers(results):
    return [int(summary["run"]) for summary in results["past"]["runs"]]


def test_last_passed_ignores_failed_runs():
    assert [build_recall_run(percent)["verdict"] for percent in (90, 70, 70, 90)] == [None, "fail", "fail", "pass"]
    assert find_differences() == []


def test_small_regressions_do_not_accumulate():
    assert [build_recall_run(percent)["verdict"] for percent in (90, 88, 86, 84)] == [None, "pass", "pass", "fail"]


@pytest.mark.parametrize(("metric", "count", "end"), [("recall", 1800, 0), ("false_negative_rate", 200, 1)])
def test_best_bound_is_the_best_pessimistic_interval_end(metric, count, end):
    for percent in (80, 90, 85):
        build_recall_run(percent, gates=[])
    baseline = build_recall_run(85, [{"metric": metric, "no_worse_than": "last_passed"}])["past"]["last_passed"]
    expected = proportion_confint(count, 2000, method="wilson")[end]
    assert baseline["best_bounds"] == {metric: {"run": "000002", "value": pytest.approx(expected)}}


def test_run_without_the_metric_does_not_hide_a_regression():
    build_recall_run(90)
    build_run("actual,predicted\nlegit,fraud\nlegit,legit\n")
    assert build_recall_run(70)["verdict"] == "fail"


def test_accept_starts_a_new_baseline():
    build_recall_run(90)
    assert build_recall_run(70, accept="New market")["gates"][0]["status"] == "not_judged"
    assert [build_recall_run(percent)["verdict"] for percent in (69, 60)] == ["pass", "fail"]
    assert [entry["accepted"] for entry in read_history_entries()] == [None, "New market", None, None]
    assert find_differences() == []


def test_retry_inherits_the_accept_of_its_date():
    build_recall_run(90, as_of="2026-08-31")
    build_recall_run(70, as_of="2026-09-30", accept="New market")
    assert build_recall_run(71, as_of="2026-09-30")["past"]["accepted"] == "New market"
    assert [build_recall_run(percent, as_of="2026-10-31")["verdict"] for percent in (70, 60)] == ["pass", "fail"]


def test_accept_needs_a_reason_and_an_archive():
    assert capture_error(build_run, options={"accept": " "}).code == "accept-empty"
    assert capture_error(build_run, options={"accept": "Why"}, archive=None).code == "accept-without-archive"


def test_archive_of_another_config_needs_accept():
    build_run()
    assert capture_error(build_run, config_name="b.yaml").code == "archive-of-other-config"
    assert "--accept" in invoke_command("check", "b.yaml", exit_code=2).stderr
    build_run(config_name="b.yaml", options={"accept": "Renamed"})
    assert build_run(config_name="b.yaml")["run"]["number"] == "000003"


def test_runs_of_another_task_are_not_compared():
    build_run(average="macro")
    assert build_run(average="macro", exclude_from_average=["legit"])["change"] is None


def test_corrupt_baseline_stops_the_build():
    build_recall_run(90)
    path = ARCHIVE / "000001/data/results.json"
    replace_file(path, path.read_bytes().replace(b"0.9,", b"0.1,"))
    assert capture_error(build_recall_run, 70).code == "run-file-corrupt"


def test_dated_run_uses_the_newest_run_of_each_earlier_date():
    build_recall_run(90)
    for date in ("2026-03-01", "2026-01-01", "2026-01-01", "2026-04-01", "2026-05-01"):
        build_recall_run(90, as_of=date)
    assert get_earlier_run_numbers(build_recall_run(90, as_of="2026-04-01")) == [1, 4, 2]


def test_undated_run_precedes_dated_runs():
    build_recall_run(90)
    build_recall_run(90, as_of="2026-01-01")
    assert get_earlier_run_numbers(build_recall_run(90)) == [1]


def test_backfill_does_not_become_the_last_passed_run():
    build_recall_run(90, as_of="2026-11-01")
    build_recall_run(60, as_of="2026-08-01")
    results = build_recall_run(70, as_of="2026-12-01")
    assert (results["verdict"], results["past"]["last_passed"]["run"]) == ("fail", "000001")


def test_retry_of_the_same_date_discloses_a_lowered_gate():
    build_recall_run(60, [{"metric": "recall", "min": 0.7}], as_of="2026-01-01")
    results = build_recall_run(60, [{"metric": "recall", "min": 0.5}], as_of="2026-01-01")
    assert "gates-changed" in get_finding_codes(results)
    assert [bool(entry["gates_changed"]) for entry in read_history_entries()] == [False, True]


def get_baseline_warning(results):
    return results["past"]["no_baseline_cause"], "baseline-missing" in get_finding_codes(results)


def test_first_run_has_no_baseline_warning():
    assert get_baseline_warning(build_recall_run(90)) == (None, False)


@pytest.mark.parametrize(
    ("as_of", "expected"),
    [
        (None, ("undated-run", True)),
        ("2026-01-01", ("later-runs", True)),
        ("2026-02-01", (None, False)),
        ("2026-03-01", (None, False)),
    ],
)
def test_baseline_warning_after_a_dated_run(as_of, expected):
    build_recall_run(90, as_of="2026-02-01")
    assert get_baseline_warning(build_recall_run(90, as_of=as_of)) == expected
    assert find_differences() == []


def test_baseline_warning_after_only_failed_runs():
    build_recall_run(60, [{"metric": "recall", "min": 0.7}])
    assert get_baseline_warning(build_recall_run(90)) == ("failed-runs", True)


def test_baseline_warning_after_runs_of_another_task():
    build_run(average="macro")
    assert get_baseline_warning(build_recall_run(90)) == ("other-task", True)


def test_baseline_warning_where_the_baseline_lacks_the_metric():
    build_run("actual,predicted\nlegit,fraud\nlegit,legit\n")
    assert get_baseline_warning(build_recall_run(90)) == (None, True)
