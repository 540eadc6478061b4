"""The gate type of `no_worse_than: last_passed`."""

from dataclasses import replace
from functools import partial

from cmreport.analysis.differences import subtract_independent
from cmreport.analysis.gates.base import (
    Check,
    GateContext,
    GateOutcome,
    GateType,
    check_difference,
    check_each_group,
    check_limits,
    get_margin_limits,
)
from cmreport.analysis.gates.observations import GroupName
from cmreport.config import Gate
from cmreport.config.models import LAST_PASSED
from cmreport.results.history import Baseline
from cmreport.results.metrics import MetricResult
from cmreport.utils.messages import Message


def _evaluate_baseline(gate: Gate, context: GateContext) -> GateOutcome:
    if context.history and context.history["accepted"] is not None:
        return GateOutcome([], {None: Message("baseline-accepted", "this run was accepted as the new baseline")}, 0)
    baseline = context.history["last_passed"] if context.history else None
    return check_each_group(gate, context, partial(_check_baseline, gate, baseline))


def _check_baseline(gate: Gate, baseline: Baseline | None, group: GroupName, figure: MetricResult) -> Check | Message:
    """Check against the last run that passed, and against the best one, so that small declines cannot accumulate."""
    if baseline is None or (last := baseline["metrics"].get(gate.metric)) is None or last["value"] is None:
        return Message("no-baseline", "the archive has no earlier passing run with this figure")
    last_check = check_difference(gate, group, figure, last["value"], subtract_independent(figure, last))
    if (best := baseline["best_bounds"].get(gate.metric)) is None:
        return last_check
    best_check = replace(
        check_limits(gate, group, figure, *get_margin_limits(gate, best["value"])),
        reference=last_check.reference,
        difference=last_check.difference,
        best_baseline=best,
    )
    # The check that decides is a clear failure before a close one, and a close pass before a clear one.
    return min(
        last_check, best_check, key=lambda check: (check.passed, check.close != check.passed, round(check.slack, 12))
    )


GATE_TYPE = GateType(lambda gate: gate.no_worse_than == LAST_PASSED, _evaluate_baseline)
