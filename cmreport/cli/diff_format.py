"""Formats a diff for the terminal: first the causes, then their effects, and only what changed."""

from collections.abc import Callable, Iterator
from typing import Any

from cmreport.metrics.formatting import format_difference_with_unit, format_metric_value
from cmreport.metrics.registry import is_known_metric
from cmreport.results.diff import ResultsDiff, ValuePair, ValuePairs, select_changed
from cmreport.utils.formatting import format_number, format_table, truncate_middle

_ABSENT = "(none)"
_HASH_PREFIX_LENGTH = 12
_MAX_VALUE_LENGTH = 100

type Row = list[str]


def format_diff(diff: ResultsDiff) -> Iterator[str]:
    identity = {name: pair for name, pair in diff["runs"].items() if name != "report_id"}
    sections = {
        "Settings": _make_rows(diff["settings"], _format_setting),
        "Gates": _make_rows(diff["gates"], _format_gate),
        "Inputs": _make_rows(diff["inputs"], _format_hash),
        "Templates": _make_rows(diff["templates"] or {}, _format_hash),
        "Figures": [_make_metric_row(name, name, pair) for name, pair in select_changed(diff["metrics"]).items()],
        "Counts": _make_rows(diff["counts"], format_number),
        "Segments": [
            _make_metric_row(f"{group}, {name}", name, pair)
            for group, pairs in diff["segments"].items()
            for name, pair in pairs.items()
        ],
        "Warnings": _make_rows(diff["warnings"], format_number),
        "Versions": _make_rows(diff["versions"], str),
    }
    if not any(sections.values()):
        yield "No setting, gate, input or figure changed."
    for title, rows in (sections | {"Run": _make_rows(identity, _format_setting)}).items():
        if rows:
            yield title
            yield from (f"  {line}" for line in format_table(rows).split("\n"))


def _make_rows(pairs: ValuePairs, format_value: Callable[[Any], str]) -> list[Row]:
    def format_side(value: Any) -> str:
        return _ABSENT if value is None else format_value(value)

    return [
        [name, f"{format_side(pair['old'])} -> {format_side(pair['new'])}"]
        for name, pair in select_changed(pairs).items()
    ]


def _make_metric_row(title: str, metric: str, pair: ValuePair) -> Row:
    if not is_known_metric(metric):  # written by a later version
        return [title, f"{pair['old']} -> {pair['new']}", ""]
    old, new = (
        _ABSENT if value is None else format_metric_value(value, metric) for value in (pair["old"], pair["new"])
    )
    change = "" if pair["change"] is None else format_difference_with_unit(pair["change"], metric)
    return [title, f"{old} -> {new}", change]


def _format_setting(value: Any) -> str:
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value)
    return truncate_middle(text, _MAX_VALUE_LENGTH)


def _format_gate(gate: dict[str, Any]) -> str:
    settings = ", ".join(f"{key} {value}" for key, value in gate.items() if key != "status")
    return f"{gate['status']} ({settings})" if settings else gate["status"]


def _format_hash(digest: str) -> str:
    return digest[:_HASH_PREFIX_LENGTH]
