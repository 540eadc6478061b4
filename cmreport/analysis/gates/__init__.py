"""Evaluates the subject against each gate. A gate type is one module, listed in `GATE_TYPES`."""

from collections.abc import Mapping
from typing import cast

from cmreport.analysis.comparisons import SourceComparer
from cmreport.analysis.gates import baseline, disparity, limit, other_source
from cmreport.analysis.gates.base import Check, GateContext, GateOutcome, list_limits
from cmreport.analysis.gates.observations import SourceObserver
from cmreport.config import Config, Gate
from cmreport.results.evaluation import SourceResults
from cmreport.results.gates import GateResult, GateSettings, GateStatus
from cmreport.results.history import RunHistory, Verdict
from cmreport.utils.messages import Message

GATE_TYPES = (limit.GATE_TYPE, other_source.GATE_TYPE, baseline.GATE_TYPE, disparity.GATE_TYPE)


def evaluate_gates(
    sources: Mapping[str, SourceResults],
    comparers: Mapping[str, SourceComparer],
    history: RunHistory | None,
    config: Config,
) -> list[GateResult]:
    context = GateContext(
        {name: SourceObserver(source) for name, source in sources.items()}, comparers, history, config
    )
    return [_evaluate_gate(gate, context) for gate in config.gates]


def compute_verdict(gates: list[GateResult]) -> tuple[Verdict | None, bool]:
    """Return the verdict, and whether sampling error could reverse it.

    Gates of severity warn decide neither, except that a config with only such gates passes once one is judged.
    """
    deciding = [gate for gate in gates if gate["severity"] == "fail"]
    if failed := [gate for gate in deciding if gate["status"] == "fail"]:
        return "fail", all(gate["close"] for gate in failed)
    if any(gate["status"] != "not_judged" for gate in deciding or gates):
        return "pass", any(gate["close"] for gate in deciding)
    return None, False


def _evaluate_gate(gate: Gate, context: GateContext) -> GateResult:
    gate_type = next(gate_type for gate_type in GATE_TYPES if gate_type.matches(gate))
    outcome = gate_type.evaluate(gate, context)
    checks = sorted(outcome.checks, key=lambda check: (check.passed, check.reason is not None, check.slack))
    failed = [check for check in checks if not check.passed]
    close_check = _find_close_check(checks, failed)
    worst = checks[0] if checks else _make_skipped_check(gate, outcome, context)
    return {
        **cast(GateSettings, {key: getattr(gate, key) for key in GateSettings.__annotations__}),
        "status": _get_status(gate, worst, outcome),
        "close": close_check is not None,
        "limits": worst.limits,
        "figure": worst.figure,
        "reference": worst.reference,
        "difference": worst.difference,
        "shared_cases": worst.shared_cases,
        "worst": worst.group,
        "judged": outcome.judged_count,
        "failed": [check.group for check in failed if check.group is not None],
        "not_judged": [group for group in outcome.skipped if group is not None and gate.each],
        "reason": worst.reason.text if worst.reason else None,
        "reason_code": worst.reason.code if worst.reason else None,
        "too_few_cases": [group for group in outcome.list_small_groups() if group is not None and gate.each],
        "close_group": close_check.group if close_check else None,
        "close_figure": close_check.figure if close_check else None,
        "close_difference": close_check.difference if close_check else None,
        "best_baseline": worst.best_baseline,
        "extremes": worst.extremes,
        "joint_labels": worst.joint_labels,
        "reference_scale": worst.reference_scale,
    }


def _find_close_check(checks: list[Check], failed: list[Check]) -> Check | None:
    """A failure is close only if every failed check is; a pass is close if any check is."""
    if not all(check.close for check in failed):
        return None
    return next((check for check in checks if check.close), None)


def _make_skipped_check(gate: Gate, outcome: GateOutcome, context: GateContext) -> Check:
    """Return the figure and the reason of a gate without any check."""
    limits = list_limits(gate.min, gate.max, gate.min_ratio, gate.max_difference)
    if gate.each is None:
        ((group, reason),) = outcome.skipped.items()
        return Check(group, context.subject.get_observations(gate)[group].figure, limits, reason=reason)
    if outcome.list_small_groups():
        reason = Message("too-few-cases", t"too few groups have {gate.min_cases:count:case} or more")
    else:
        reason = Message("no-groups", "too few groups have a figure to judge")
    return Check(None, None, limits, reason=reason)


def _get_status(gate: Gate, worst: Check, outcome: GateOutcome) -> GateStatus:
    """A gate without any check fails, unless the config or a new archive accounts for that."""
    if worst.passed:
        return "pass"
    if (
        not outcome.checks
        and worst.reason
        and worst.reason.code in ("too-few-cases", "no-baseline", "baseline-accepted")
    ):
        return "not_judged"
    return gate.severity
