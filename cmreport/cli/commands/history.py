"""The `history` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from cmreport.cli.console import print_data, print_json
from cmreport.cli.options import PATH_TYPE, json_option
from cmreport.utils.formatting import escape_control_characters, format_number, format_table
lazy from cmreport.archive.bag import Run
lazy from cmreport.archive.store import Archive
lazy from cmreport.archive.tags import GATES_CHANGED_TAG, METRIC_TAG, read_json_tag, read_run_summary
lazy from cmreport.metrics.formatting import format_metric_value
lazy from cmreport.metrics.registry import is_known_metric

_REASON_FIELDS = ("accepted", "note", "gates_changed")


@click.command("history")
@click.argument("archive_path", metavar="ARCHIVE", type=PATH_TYPE)
@json_option
def run_history(archive_path: Path, as_json: bool) -> None:
    """List an archive's runs in order of arrival."""
    entries = [_read_history_entry(run) for run in Archive(archive_path).require_runs()]
    if as_json:
        print_json(entries)
    else:
        print_data(f"{line}\n" for line in _format_history_table(entries))


def _read_history_entry(run: Run) -> dict[str, Any]:
    return {
        **read_run_summary(run),
        "hash": run.hash,
        "metric": run.tags.get(METRIC_TAG, ""),
        "gates_changed": read_json_tag(run, GATES_CHANGED_TAG),
    }


def _format_history_table(entries: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Yield a table, with each run's reasons indented below its row."""
    columns = ["run", "date", "built_at", "metric", "value", "verdict", "hash"]
    if not any(entry["date"] for entry in entries):
        columns.remove("date")
    cells = [entry | {"value": _format_value(entry["value"], entry["metric"])} for entry in entries]
    header, *rows = format_table([columns, *([row[name] or "-" for name in columns] for row in cells)]).split("\n")
    yield header
    for row, entry in zip(rows, entries, strict=True):
        yield row
        for name in filter(entry.get, _REASON_FIELDS):
            yield escape_control_characters(f"        {name.replace('_', ' ')}: {entry[name]}")


def _format_value(value: float | None, metric: str) -> str:
    return format_metric_value(value, metric) if is_known_metric(metric) else format_number(value)
