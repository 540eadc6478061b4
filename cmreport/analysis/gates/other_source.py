"""The gate type of `no_worse_than: SOURCE`."""

from dataclasses import replace
from functools import partial

from cmreport.analysis.comparisons import PairedMetric
from cmreport.analysis.conversion import make_point_result
from cmreport.analysis.differences import subtract_independent
from cmreport.analysis.gates.base import (
    Check,
    GateContext,
    GateOutcome,
    GateType,
    check_difference,
    check_each_group,
    check_min_cases,
    find_skip_reason,
)
from cmreport.analysis.gates.observations import GroupName, Observation
from cmreport.config import Gate
from cmreport.config.models import LAST_PASSED
from cmreport.results.metrics import MetricResult
from cmreport.utils.messages import Message
lazy from cmreport.analysis.paired_groups import compare_paired_groups, count_paired_cases


def _evaluate_comparison(gate: Gate, context: GateContext) -> GateOutcome:
    return check_each_group(gate, context, partial(_check_other_source, gate, context))


def _check_other_source(gate: Gate, context: GateContext, group: GroupName, figure: MetricResult) -> Check | Message:
    name = str(gate.no_worse_than)
    reference = context.sources[name].find_observation(gate, group)
    if reference is None:
        return _describe_undefined_reference(gate)
    if reason := find_skip_reason(gate, reference):
        return Message(reason.code, t"for {name}, {reason.text}")
    if paired := _find_paired_figures(gate, context, group):
        return _check_paired(gate, context, group, paired)
    return _check_independent(gate, context, group, figure, reference)


def _check_paired(gate: Gate, context: GateContext, group: GroupName, paired: PairedMetric) -> Check | Message:
    name = str(gate.no_worse_than)
    if gate.min_cases:
        key = "paired cases", name, gate.metric, gate.period or gate.each
        counts = context.memoize(key, partial(count_paired_cases, context.sources[name].source, gate, context.config))
        if reason := check_min_cases(gate, counts[group]):
            return Message(reason.code, t"among the cases that both used, {reason.text}")
    check, comparer = _check_figures(gate, group, *paired), context.comparers[name]
    if isinstance(check, Check) and check.reference is not None:
        check.shared_cases = comparer.shared_case_count
        check.joint_labels = None if gate.each == "class" else comparer.joint_label_count
    return check


def _check_independent(
    gate: Gate, context: GateContext, group: GroupName, figure: MetricResult, other: Observation
) -> Check | Message:
    """A total cost is compared at the subject's size, because the smaller source would otherwise always win."""
    reference, scale = other.figure, None
    total_weight = context.subject.get_observations(gate)[group].total_weight
    if total_weight is not None and total_weight != other.total_weight and reference["value"] is not None:
        scale = total_weight / other.total_weight if other.total_weight else None
        reference = make_point_result(None if scale is None else _scale_cost(reference["value"], scale))
    key = "difference", gate.no_worse_than, gate.metric, gate.each, group
    difference = context.memoize(key, partial(subtract_independent, figure, reference))
    check = _check_figures(gate, group, figure, reference, difference)
    return replace(check, reference_scale=scale) if isinstance(check, Check) else check


def _scale_cost(cost: float, scale: float) -> float:
    """Drop the rounding error, which in a large total exceeds the tolerance of a tie."""
    return float(f"{cost * scale:.14g}")


def _check_figures(
    gate: Gate, group: GroupName, figure: MetricResult, reference: MetricResult, difference: MetricResult
) -> Check | Message:
    if figure["value"] is None:
        reason = Message("undefined", t"among the cases that both used, {figure['reason']}")
    elif reference["value"] is None:
        reason = _describe_undefined_reference(gate)
    else:
        return check_difference(gate, group, figure, reference["value"], difference)
    return reason if gate.each else Check(group, figure, reason=reason)


def _describe_undefined_reference(gate: Gate) -> Message:
    return Message("reference-undefined", t"it is undefined for {gate.no_worse_than}")


def _find_paired_figures(gate: Gate, context: GateContext, group: GroupName) -> PairedMetric | None:
    name = str(gate.no_worse_than)
    if group is None:
        return context.comparers[name].compare_paired(gate.metric)
    key = "paired", name, gate.metric, gate.period or gate.each
    return context.memoize(key, partial(compare_paired_groups, context.sources[name].source, gate, context.config)).get(
        group
    )


GATE_TYPE = GateType(lambda gate: gate.no_worse_than not in (None, LAST_PASSED), _evaluate_comparison)
