"""Gives each config a status, and the text of its row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from cmreport.archive.loader import translate_inconsistency
from cmreport.config import load_config
from cmreport.config.models.selection import Duration
from cmreport.config.windows import add_duration
from cmreport.exceptions import CmreportError, convert_exception
from cmreport.overview.runs import NewestRun, ReportFile, find_newest_run
from cmreport.rendering.narrator import ReportNarrator
from cmreport.results.evaluation import get_subject, has_warnings
from cmreport.results.record import ResultsRecord
from cmreport.utils.formatting import format_count


class ModelStatus(StrEnum):
    """In order of precedence, which is also the order of the rows."""

    ERROR = "error"
    FAIL = "fail"
    MISSING = "missing"
    STALE = "stale"
    WARNING = "warning"
    PASS = "pass"
    UNGATED = "ungated"


@dataclass(frozen=True)
class Headline:
    metric: str
    value: float | None
    label: str
    value_text: str
    interval_text: str


@dataclass(frozen=True)
class ModelRow:
    name: str
    title: str
    status: ModelStatus
    reasons: list[str]
    headline: Headline | None = None
    built_at: str | None = None
    age: str = ""
    trend: list[float | None] = field(default_factory=list)
    report: ReportFile | None = None


def read_model_row(
    path: Path, has_duplicate_file_name: bool, overrides: Mapping[str, str], stale_after: Duration | None, now: datetime
) -> ModelRow:
    name = title = path.stem
    try:
        file = load_config(path, overrides)
        name, title = file.name, file.config.title or file.name
        with translate_inconsistency(f"the newest run of {name}"):
            if run := find_newest_run(file, overrides, has_duplicate_file_name):
                return _make_row(name, run, stale_after, now)
    except (CmreportError, OSError) as error:
        return ModelRow(name, title, ModelStatus.ERROR, str(convert_exception(error)).splitlines())
    return ModelRow(name, title, ModelStatus.MISSING, ["No build of this config was found."])


def _make_row(name: str, run: NewestRun, stale_after: Duration | None, now: datetime) -> ModelRow:
    record, narrator = run.record, ReportNarrator(run.record)
    metric, built_at = record["metric"], datetime.fromisoformat(record["provenance"]["built_at"])
    result = get_subject(record)["metrics"][metric]
    texts = narrator.format_value(result["value"], metric), narrator.interval(result, metric)
    headline = Headline(metric, result["value"], narrator.format_metric_label(), *texts)
    reasons = [*narrator.describe_risks(), *(f"Too close to call: {text}" for text in narrator.describe_close_calls())]
    is_stale = stale_after is not None and now > _add_duration(built_at, stale_after)
    if stale_after and is_stale:
        position = 0 if record["verdict"] != "fail" else len(reasons)
        reasons.insert(position, f"The newest run is more than {format_count(*stale_after)} old.")
    status, age = _get_status(record, is_stale), _format_age((now.date() - built_at.date()).days)
    return ModelRow(
        name, record["title"], status, reasons, headline, record["provenance"]["built_at"], age, run.trend, run.report
    )


def _add_duration(moment: datetime, duration: Duration) -> datetime:
    return datetime.combine(add_duration(moment.date(), *duration), moment.timetz())


def _get_status(record: ResultsRecord, is_stale: bool) -> ModelStatus:
    if record["verdict"] == "fail":
        return ModelStatus.FAIL
    if is_stale:
        return ModelStatus.STALE
    if has_warnings(record):
        return ModelStatus.WARNING
    return ModelStatus.PASS if record["verdict"] else ModelStatus.UNGATED


def _format_age(day_count: int) -> str:
    return "today" if day_count <= 0 else f"{format_count(day_count, 'day')} ago"
