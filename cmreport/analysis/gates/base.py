"""What every gate type receives and returns, and the comparisons that they share."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from cmreport.analysis.comparisons import SourceComparer
from cmreport.analysis.gates.observations import GroupName, Observation, SourceObserver
from cmreport.config import Config, Gate
from cmreport.metrics.registry import get_metric
from cmreport.results.gates import BestBaseline, DisparityExtremes
from cmreport.results.history import RunHistory
from cmreport.results.metrics import MetricResult
from cmreport.utils.formatting import compare_with_tolerance
from cmreport.utils.messages import Message


@dataclass(frozen=True)
class GateContext:
    sources: Mapping[str, SourceObserver]
    comparers: Mapping[str, SourceComparer]  # of the subject with each other source
    history: RunHistory | None
    config: Config
    _cache: dict[Hashable, Any] = field(default_factory=dict)

    def memoize[T](self, key: Hashable, compute_value: Callable[[], T]) -> T:
        """Compute a derived figure once, however many gates differ only in their limits."""
        if key not in self._cache:
            self._cache[key] = compute_value()
        return cast(T, self._cache[key])

    @property
    def subject(self) -> SourceObserver:
        return self.sources[self.config.subject_name]


@dataclass(slots=True)
class Check:
    """One figure against its limits. The defaults describe a failure that has a `reason`."""

    group: GroupName
    figure: MetricResult | None
    limits: list[float] = field(default_factory=list)
    passed: bool = False
    close: bool = False  # the interval contains a limit
    slack: float = -math.inf  # the distance to the nearest limit; negative beyond it
    reason: Message | None = None
    reference: float | None = None
    difference: MetricResult | None = None
    shared_cases: int | None = None
    best_baseline: BestBaseline | None = None
    extremes: DisparityExtremes | None = None
    joint_labels: int | None = None
    reference_scale: float | None = None


class GateOutcome(NamedTuple):
    checks: list[Check]
    skipped: dict[GroupName, Message]  # the groups that were not judged, each with its reason
    judged_count: int

    def list_small_groups(self) -> list[GroupName]:
        return [group for group, reason in self.skipped.items() if reason.code == "too-few-cases"]


class GateType(NamedTuple):
    matches: Callable[[Gate], bool]
    evaluate: Callable[[Gate, GateContext], GateOutcome]


def check_each_group(
    gate: Gate, context: GateContext, check_group: Callable[[GroupName, MetricResult], Check | Message]
) -> GateOutcome:
    """Apply `check_group` to each of the subject's figures that can be judged. A `Message` skips the group."""
    checks, skipped = [], {}
    for group, observation in context.subject.get_observations(gate).items():
        figure = observation.figure
        result = find_skip_reason(gate, observation) or (
            Check(group, figure, gate.limits, reason=Message("undefined", t"{figure['reason']}"))
            if figure["value"] is None
            else check_group(group, figure)
        )
        if isinstance(result, Check):
            checks.append(result)
        else:
            skipped[group] = result
    return GateOutcome(checks, skipped, len(checks))


def find_skip_reason(gate: Gate, observation: Observation) -> Message | None:
    if gate.each and not observation.is_applicable:
        return Message("undefined", "no case is of the kind that the metric describes")
    return check_min_cases(gate, observation.case_count)


def check_min_cases(gate: Gate, case_count: int) -> Message | None:
    if case_count < gate.min_cases:
        return Message("too-few-cases", t"it rests on {case_count:count:case}, fewer than {gate.min_cases:number}")
    return None


def list_limits(*limits: float | None) -> list[float]:
    return [limit for limit in limits if limit is not None]


def check_limits(
    gate: Gate, group: GroupName, figure: MetricResult, minimum: float | None, maximum: float | None
) -> Check:
    """Compare the value, or with `confident` the worse interval end, or with `significant` the better one."""
    value, low, high, limits = figure["value"], figure["low"], figure["high"], list_limits(minimum, maximum)
    versus_minimum, versus_maximum = (
        (low, high) if gate.confident else (high, low) if gate.significant else (value, value)
    )
    if versus_minimum is None or versus_maximum is None:
        cause = figure.get("interval_reason", "this figure has none")
        return Check(group, figure, limits, reason=Message("no-interval", t"the gate needs an interval, but {cause}"))
    slack = _measure_slack(versus_minimum, versus_maximum, minimum, maximum)
    close = (
        low is not None
        and high is not None
        and any(compare_with_tolerance(low, limit) <= 0 <= compare_with_tolerance(high, limit) for limit in limits)
    )
    if gate.significant and value is not None:  # such a gate is far from failing while the value is within the limits
        close &= compare_with_tolerance(_measure_slack(value, value, minimum, maximum), 0) < 0
    return Check(group, figure, limits, compare_with_tolerance(slack, 0) >= 0, close, slack)


def _measure_slack(low: float, high: float, minimum: float | None, maximum: float | None) -> float:
    return min(math.inf if minimum is None else low - minimum, math.inf if maximum is None else maximum - high)


def get_margin_limits(gate: Gate, reference: float) -> tuple[float | None, float | None]:
    """Return the minimum and the maximum of a value that is at most `gate.margin` worse than `reference`."""
    if get_metric(gate.metric).lower_is_better:
        return None, reference + gate.margin
    return reference - gate.margin, None


def check_difference(
    gate: Gate, group: GroupName, figure: MetricResult, reference: float, difference: MetricResult
) -> Check:
    check = check_limits(gate, group, difference, *get_margin_limits(gate, 0))
    check.figure, check.reference, check.difference = figure, reference, difference
    check.limits = list_limits(*get_margin_limits(gate, reference))
    return check
