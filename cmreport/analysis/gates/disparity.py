"""The gate type of `min_ratio` and `max_difference`."""

from dataclasses import replace
from functools import partial

from cmreport.analysis.gates.base import Check, GateContext, GateOutcome, GateType, check_limits, find_skip_reason
from cmreport.config import Gate
from cmreport.results.gates import DisparityExtremes
from cmreport.utils.messages import Message
lazy from cmreport.analysis.fairness import estimate_extreme_disparity


def _evaluate_disparity(gate: Gate, context: GateContext) -> GateOutcome:
    figures, values, skipped = [], {}, {}
    for group, observation in context.subject.get_observations(gate).items():
        reason, value = find_skip_reason(gate, observation), observation.figure["value"]
        if reason or value is None:
            skipped[group] = reason or Message("undefined", "the metric is undefined")
        else:
            figures.append(observation.figure)
            values[str(group)] = value
    if len(figures) < 2:
        return GateOutcome([], skipped, 0)
    lowest, *_, highest = sorted(values, key=values.__getitem__)
    extremes: DisparityExtremes = {
        "lowest": {"group": lowest, "value": values[lowest]},
        "highest": {"group": highest, "value": values[highest]},
    }
    as_ratio = gate.min_ratio is not None
    figure = context.memoize(
        ("disparity", gate.metric, gate.each, gate.min_cases, as_ratio),
        partial(estimate_extreme_disparity, figures, as_ratio, context.config.confidence),
    )
    check = check_limits(gate, None, figure, gate.min_ratio, gate.max_difference)
    if figure["value"] is None:
        check = Check(None, figure, check.limits, reason=Message("undefined", t"{figure['reason']}"))
    return GateOutcome([replace(check, extremes=extremes)], skipped, len(figures))


GATE_TYPE = GateType(lambda gate: gate.min_ratio is not None or gate.max_difference is not None, _evaluate_disparity)
