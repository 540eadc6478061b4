"""The gate type of `min` and `max`."""

from cmreport.analysis.gates.base import GateContext, GateOutcome, GateType, check_each_group, check_limits
from cmreport.config import Gate


def _evaluate_limits(gate: Gate, context: GateContext) -> GateOutcome:
    return check_each_group(gate, context, lambda group, figure: check_limits(gate, group, figure, gate.min, gate.max))


GATE_TYPE = GateType(lambda gate: gate.min is not None or gate.max is not None, _evaluate_limits)
