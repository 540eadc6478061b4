"""The tags of bag-info.txt repeat parts of the results, so that listing an archive opens no results file."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter
from pydantic_core import from_json

from cmreport.archive.bag import INFO_FILE, Run
from cmreport.metrics.registry import get_metric, is_known_metric
from cmreport.metrics.tasks import TaskType
from cmreport.parsing.labels.text import normalize_label
from cmreport.results.evaluation import get_subject
from cmreport.results.history import RunSummary
from cmreport.results.record import ResultsRecord

RUN_TAG = "Run"
PREVIOUS_HASH_TAG = "Previous-Run-Hash"
PUBLIC_KEY_TAG = "Public-Key"
TASK_TAG = "Question"
METRIC_TAG = "Metric"
BUILT_AT_TAG = "Built-At"
VALUE_TAG = "Value"
VERDICT_TAG = "Verdict"
DATE_TAG = "Date"
NOTE_TAG = "Note"
ACCEPTED_TAG = "Accepted"
BOUNDS_TAG = "Pessimistic-Bounds"
GATES_CHANGED_TAG = "Gates-Changed"
OPTIONAL_TAGS = frozenset({DATE_TAG, NOTE_TAG, ACCEPTED_TAG, GATES_CHANGED_TAG, BOUNDS_TAG})
NO_PREVIOUS_HASH = "none"
_SUMMARY_TAGS = (VERDICT_TAG, VALUE_TAG, DATE_TAG, ACCEPTED_TAG, NOTE_TAG)  # in lower case, keys of RunSummary


def format_task_key(task: str, positive_class: str | None, average: str | None, excluded_labels: Sequence[str]) -> str:
    """Return a key that is equal for the runs whose metrics are comparable."""
    if not average:
        return f"class {quote(normalize_label(positive_class or ''))}"
    exclusions = "".join(sorted(f" without {quote(normalize_label(label))}" for label in excluded_labels))
    return f"{'multilabel ' if task == TaskType.MULTILABEL else ''}{average} average{exclusions}"


def make_summary_tags(record: ResultsRecord) -> dict[str, str]:
    """Return the tags that follow from `record`. A tag whose value would be null is omitted, unless format 1 has it."""
    provenance, past = record["provenance"], record["past"]
    gate_changes = [finding["message"] for finding in record["findings"] if finding["code"] == "gates-changed"]
    optional_values = {
        DATE_TAG: record["run"]["date"],
        NOTE_TAG: record["run"]["note"],
        ACCEPTED_TAG: past["accepted"] if past else None,
        GATES_CHANGED_TAG: " ".join(gate_changes) or None,
        BOUNDS_TAG: get_pessimistic_bounds(record) if record["format"] > 1 else None,
    }
    return {
        "Bagging-Date": provenance["built_at"][:10],
        "External-Identifier": provenance["report_id"],
        BUILT_AT_TAG: provenance["built_at"],
        TASK_TAG: format_task_key(
            record["task"], record["positive_class"], record["average"], record["exclude_from_average"]
        ),
        METRIC_TAG: record["metric"],
        VALUE_TAG: json.dumps(get_subject(record)["metrics"][record["metric"]]["value"]),
        VERDICT_TAG: json.dumps(record["verdict"]),
    } | {name: json.dumps(value) for name, value in optional_values.items() if value is not None}


def get_pessimistic_bounds(record: ResultsRecord) -> dict[str, float]:
    """Return the worse interval end of each defined metric of the subject; its value where it has no interval."""
    bounds = {}
    for name, metric in get_subject(record)["metrics"].items():
        if metric["value"] is not None and is_known_metric(name):
            bound = metric["high"] if get_metric(name).lower_is_better else metric["low"]
            bounds[name] = metric["value"] if bound is None else bound
    return bounds


def read_json_tag(run: Run, name: str) -> Any:
    """Return None where the run has no such tag."""
    try:
        return from_json(run.tags[name], allow_inf_nan=False) if name in run.tags else None
    except ValueError:
        raise run.make_corruption_error(INFO_FILE, "corrupt") from None


@cache
def _get_summary_adapter() -> TypeAdapter[RunSummary]:
    return TypeAdapter(RunSummary)


def read_run_summary(run: Run) -> RunSummary:
    try:
        if not run.tags.keys() >= {VERDICT_TAG, VALUE_TAG}:
            raise KeyError
        values = {name.lower(): read_json_tag(run, name) for name in _SUMMARY_TAGS}
        summary = {"run": run.name, "built_at": run.tags[BUILT_AT_TAG], **values}
        return _get_summary_adapter().validate_python(summary, strict=True)
    except KeyError, ValueError:
        raise run.make_corruption_error(INFO_FILE, "corrupt") from None
