"""Selects the earlier runs that a build is compared with."""

from collections.abc import Iterable, Sequence

from cmreport.archive.bag import INFO_FILE, RESULTS_FILE, Run
from cmreport.archive.store import Archive
from cmreport.archive.tags import (
    BOUNDS_TAG,
    DATE_TAG,
    METRIC_TAG,
    TASK_TAG,
    format_task_key,
    get_pessimistic_bounds,
    read_json_tag,
    read_run_summary,
)
from cmreport.config import Config, ConfigFile
from cmreport.config.models import LAST_PASSED
from cmreport.exceptions import CmreportError
from cmreport.metrics.registry import get_metric
from cmreport.results.evaluation import get_subject
from cmreport.results.gates import BestBaseline, get_gate_settings
from cmreport.results.history import Baseline, NoBaselineCause, PreviousGates, RunHistory, RunSummary
from cmreport.results.record import ResultsRecord

MAX_RECENT_RUN_COUNT = 36


def select_latest_runs_by_date(runs: Iterable[Run], before: str | None = None) -> list[Run]:
    """Return the undated runs in order of arrival, then the newest run of each date that is earlier than `before`."""
    undated_runs, runs_by_date = [], {}
    for run in runs:
        if (date := read_json_tag(run, DATE_TAG)) is None:
            undated_runs.append(run)
        elif before is None or str(date) < before:
            runs_by_date[str(date)] = run
    return undated_runs + [runs_by_date[date] for date in sorted(runs_by_date)]


def read_recent_summaries(runs: Sequence[Run], task_key: str, metric: str) -> list[RunSummary]:
    """Return the summaries of the last `runs` that have this task and headline metric."""
    comparable_runs = [run for run in runs if (run.tags.get(TASK_TAG), run.tags.get(METRIC_TAG)) == (task_key, metric)]
    return [read_run_summary(run) for run in comparable_runs[-MAX_RECENT_RUN_COUNT:]]


def read_run_history(archive: Archive, file: ConfigFile, date: str | None, accepted: str | None) -> RunHistory:
    """Return the history for a run with this `date`. An undated run precedes all dated runs."""
    if not accepted:
        validate_archive_owner(archive, file)
    config = file.config
    task_key = format_task_key(config.task_type, config.positive_class, config.average, config.exclude_from_average)
    same_task_runs = [run for run in archive.runs if run.tags.get(TASK_TAG, task_key) == task_key]
    accepted = accepted or _find_accept_reason(same_task_runs, date)
    earlier_runs = select_latest_runs_by_date(same_task_runs, before=date or "")
    for run in earlier_runs[-MAX_RECENT_RUN_COUNT:]:
        run.validate_files(INFO_FILE)
    needs_baseline = not accepted and any(gate.no_worse_than == LAST_PASSED for gate in config.gates)
    baseline = _find_baseline(earlier_runs, config) if needs_baseline else None
    lacks_baseline = needs_baseline and baseline is None and archive.runs
    return {
        "runs": read_recent_summaries(earlier_runs, task_key, config.metric),
        "last_passed": baseline,
        # The last to arrive, whatever its date, so that a retry discloses a changed gate.
        "previous_gates": _read_gates(archive.runs[-1]) if archive.runs else None,
        "accepted": accepted,
        "no_baseline_cause": _explain_missing_baseline(same_task_runs, earlier_runs, date) if lacks_baseline else None,
    }


def _explain_missing_baseline(
    same_task_runs: Sequence[Run], earlier_runs: Sequence[Run], date: str | None
) -> NoBaselineCause | None:
    """Return None for a retry of the first date."""
    if earlier_runs:
        return "failed-runs"
    if not same_task_runs:
        return "other-task"
    if date is None:
        return "undated-run"
    return None if any(read_json_tag(run, DATE_TAG) == date for run in same_task_runs) else "later-runs"


def _find_accept_reason(runs: Sequence[Run], date: str | None) -> str | None:
    """A retry replaces the earlier runs of its date, so it inherits their `--accept`."""
    for run in reversed(runs) if date else ():
        if read_json_tag(run, DATE_TAG) == date:
            run.validate_files(INFO_FILE)
            return read_run_summary(run)["accepted"]
    return None


def _load_validated_record(run: Run) -> ResultsRecord:
    run.validate_files(INFO_FILE, RESULTS_FILE)
    return run.load_results().record


def validate_archive_owner(archive: Archive, file: ConfigFile) -> None:
    """Reject an archive whose newest run came from a config with another file name."""
    for run in archive.runs[-1:]:
        if (previous_name := _load_validated_record(run)["config"]["file"]) != file.path.name:
            raise CmreportError(
                "archive-of-other-config",
                t"run {run.name}, the newest in {archive.path}, is from {previous_name}, not from {file.path.name}. "
                t"Give each config its own archive. If the config was renamed, build once with --accept REASON.",
                key=("archive",),
            )


def _read_gates(run: Run) -> PreviousGates:
    return {"run": run.name, "gates": [get_gate_settings(gate) for gate in _load_validated_record(run)["gates"]]}


def _list_baseline_runs(earlier_runs: Sequence[Run]) -> list[Run]:
    """Return the runs since the last `--accept` that did not fail, newest first."""
    runs = []
    for run in reversed(earlier_runs):
        summary = read_run_summary(run)
        if summary["verdict"] != "fail":
            runs.append(run)
        if summary["accepted"]:
            break
    return runs


def read_pessimistic_bounds(run: Run) -> dict[str, float]:
    bounds = read_json_tag(run, BOUNDS_TAG)
    return get_pessimistic_bounds(_load_validated_record(run)) if bounds is None else bounds  # format 1 has no tag


def _find_baseline(earlier_runs: Sequence[Run], config: Config) -> Baseline | None:
    names = [*dict.fromkeys(gate.metric for gate in config.gates if gate.no_worse_than == LAST_PASSED)]
    bounds_by_run = {run: read_pessimistic_bounds(run) for run in _list_baseline_runs(earlier_runs)}
    if not bounds_by_run:
        return None
    # The newest of the runs that define most metrics: a run without a metric must not hide a regression in it.
    last_run = max(bounds_by_run, key=lambda run: len(bounds_by_run[run].keys() & names))
    metrics = get_subject(_load_validated_record(last_run))["metrics"]
    return {
        "run": last_run.name,
        "metrics": {name: metrics[name] for name in names if name in bounds_by_run[last_run]},
        "best_bounds": {name: best for name in names if (best := _find_best_bound(bounds_by_run, name))},
    }


def _find_best_bound(bounds_by_run: dict[Run, dict[str, float]], metric: str) -> BestBaseline | None:
    values = {run: bounds[metric] for run, bounds in bounds_by_run.items() if metric in bounds}
    if not values:
        return None
    best_run = (min if get_metric(metric).lower_is_better else max)(values, key=values.__getitem__)
    best_run.validate_files(INFO_FILE)
    return {"run": best_run.name, "value": values[best_run]}
