"""Findings about the gates themselves."""

from collections.abc import Iterable, Iterator
from string.templatelib import Template
from typing import Any

from cmreport.analysis.findings.formatting import join_templates
from cmreport.analysis.findings.registry import FindingContext, register_finding
from cmreport.metrics.registry import get_metric
from cmreport.results.gates import GATE_DEFAULTS, GateResult, GateSettings, format_gate_name, get_gate_options
from cmreport.results.history import NoBaselineCause
from cmreport.utils.formatting import format_exact
from cmreport.utils.messages import MessageTemplate

type GateOptions = dict[str, Any]
type NamedGate = tuple[str, GateOptions]

_MAX_LISTED_CHANGES = 6
_NO_BASELINE_CAUSES: dict[NoBaselineCause, str] = {
    "failed-runs": "every earlier run failed",
    "other-task": "the archived runs have another positive class or average",
    "undated-run": "this run has no date, so it counts as earlier than the archived runs, which have one",
    "later-runs": "the archived runs are dated later than this one",
}


@register_finding("gates-changed", "warning", subject_only=True)
def check_gate_changes(context: FindingContext) -> MessageTemplate | None:
    if not (previous := context.history and context.history["previous_gates"]):
        return None
    old, new = _to_named_gates(previous["gates"]), _to_named_gates(context.gates)
    changes = [*_iter_changes(_subtract_gates(old, new), _subtract_gates(new, old))]
    if not changes:
        return None
    run = previous["run"]
    return t"The gates differ from those of run {run}: {join_templates('; ', changes, _MAX_LISTED_CHANGES)}."


@register_finding("gate-not-judged", "warning", subject_only=True)
def check_skipped_gates(context: FindingContext) -> MessageTemplate | None:
    """Otherwise a drop in volume would turn a gate off unnoticed."""
    labels = _list_metric_labels(context.gates, "too-few-cases")
    return t"A gate had too few cases to be judged: {labels:list:4}." if labels else None


@register_finding("baseline-missing", "warning", subject_only=True)
def check_missing_baseline(context: FindingContext) -> MessageTemplate | None:
    """Otherwise a forgotten --as-of would turn the `last_passed` gates off unnoticed."""
    if not (history := context.history) or not (labels := _list_metric_labels(context.gates, "no-baseline")):
        return None
    if cause := history["no_baseline_cause"]:
        return t"{labels:list:4} could not be compared with a passing run: {_NO_BASELINE_CAUSES[cause]}."
    if history["last_passed"]:
        return t"{labels:list:4} could not be compared with a passing run: the baseline lacks that figure."
    return None


def _list_metric_labels(gates: Iterable[GateResult], reason_code: str) -> list[str]:
    return [*dict.fromkeys(get_metric(gate["metric"]).label for gate in gates if gate["reason_code"] == reason_code)]


def _to_named_gates(gates: Iterable[GateSettings]) -> list[NamedGate]:
    return [(format_gate_name(gate), get_gate_options(gate)) for gate in gates]


def _subtract_gates(gates: list[NamedGate], others: list[NamedGate]) -> list[NamedGate]:
    other_keys = {(name, *options.items()) for name, options in others}
    return [(name, options) for name, options in gates if (name, *options.items()) not in other_keys]


def _iter_changes(removed: list[NamedGate], added: list[NamedGate]) -> Iterator[Template]:
    """A removed and an added gate of the same name are one gate that changed."""
    replacements: dict[str, list[GateOptions]] = {}
    for name, options in added:
        replacements.setdefault(name, []).append(options)
    for name, old in removed:
        if not replacements.get(name):
            yield t"the gate on {name}{_describe_options(old)} was removed"
            continue
        new = replacements[name].pop(0)
        for key in old | new:
            if old.get(key) != new.get(key):
                change = _describe_direction(old.get(key), new.get(key))
                yield t"for {name}, {key} was {change} from {_format_option(old, key)} to {_format_option(new, key)}"
    for name, gates in replacements.items():
        yield from (t"a gate on {name}{_describe_options(options)} was added" for options in gates)


def _describe_direction(old: Any, new: Any) -> str:
    if isinstance(old, float) and isinstance(new, float):
        return "raised" if new > old else "lowered"
    return "changed"


def _describe_options(options: GateOptions) -> str:
    text = ", ".join(f"{key} {_format_option(options, key)}" for key in options)
    return f" ({text})" if text else ""


def _format_option(options: GateOptions, key: str) -> str:
    match options.get(key, GATE_DEFAULTS[key]):
        case None:
            return "none"
        case bool(value):
            return str(value).lower()
        case float(value):
            return format_exact(value)
        case value:
            return str(value)
