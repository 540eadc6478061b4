"""The settings and the outcome of one gate."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypedDict, cast

from pydantic import Field

from cmreport.config import Gate
from cmreport.results.metrics import MetricResult

GateStatus = Literal["pass", "fail", "warn", "not_judged"]

GATE_DEFAULTS = {key: field.default for key, field in Gate.model_fields.items()}
_GATE_NAME_KEYS = ("metric", "each", "period", "no_worse_than")


class GateSettings(TypedDict):
    """The keys of a gate, as in the config."""

    metric: str
    min: float | None
    max: float | None
    confident: bool
    each: str | None
    no_worse_than: str | None
    margin: float
    significant: Annotated[bool, Field(default=GATE_DEFAULTS["significant"])]
    period: Annotated[Literal["latest"] | None, Field(default=None)]
    min_cases: Annotated[int, Field(default=GATE_DEFAULTS["min_cases"])]
    min_ratio: Annotated[float | None, Field(default=None)]
    max_difference: Annotated[float | None, Field(default=None)]
    severity: Annotated[Literal["fail", "warn"], Field(default=GATE_DEFAULTS["severity"])]


class BestBaseline(TypedDict):
    """The best pessimistic interval end of a metric among the runs that did not fail."""

    run: str
    value: float


class GroupValue(TypedDict):
    group: str
    value: float


class DisparityExtremes(TypedDict):
    lowest: GroupValue
    highest: GroupValue


class GateResult(GateSettings):
    """`figure`, `reference`, `difference` and `limits` are those of `worst`, where the gate judges groups."""

    status: GateStatus
    close: bool
    limits: list[float]
    figure: MetricResult | None  # with min_ratio or max_difference: that ratio or difference
    reference: float | None
    difference: MetricResult | None  # figure minus reference
    shared_cases: int | None  # set where figure and reference cover only the cases that both sources used
    worst: str | None
    judged: int
    failed: list[str]
    not_judged: list[str]
    reason: str | None
    reason_code: Annotated[str | None, Field(default=None)]
    too_few_cases: Annotated[list[str], Field(default=[])]  # the part of not_judged that is below min_cases
    close_group: Annotated[str | None, Field(default=None)]  # the group that makes the gate close
    close_figure: Annotated[MetricResult | None, Field(default=None)]
    close_difference: Annotated[MetricResult | None, Field(default=None)]
    best_baseline: Annotated[BestBaseline | None, Field(default=None)]  # set where it is the stricter reference
    extremes: Annotated[DisparityExtremes | None, Field(default=None)]
    joint_labels: Annotated[int | None, Field(default=None)]  # set where the figures cover both sources' labels
    reference_scale: Annotated[float | None, Field(default=None)]  # set where a cost was scaled to the subject's size


def get_gate_settings(gate: GateResult) -> GateSettings:
    return cast(GateSettings, {key: value for key, value in gate.items() if key in GateSettings.__annotations__})


def format_gate_name(gate: GateSettings) -> str:
    """Identify a gate by what it measures, so that a changed limit or a changed position is still the same gate."""
    scope = f" for each {gate['each']}" if gate["each"] else " in the latest period" if gate["period"] else ""
    return gate["metric"] + scope + (f" against {gate['no_worse_than']}" if gate["no_worse_than"] else "")


def get_gate_options(gate: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that are not part of the gate's name, and that differ from their defaults."""
    keys = (key for key in GateSettings.__annotations__ if key not in _GATE_NAME_KEYS)
    return {key: gate[key] for key in keys if gate[key] != GATE_DEFAULTS[key]}


def list_fixed_limits(gates: Iterable[GateResult]) -> list[float]:
    """Return the limits given by `min` and `max`, but not those derived from a reference."""
    return [limit for gate in gates for limit in (gate["min"], gate["max"]) if limit is not None]
