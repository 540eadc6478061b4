"""Rules for gates: which options combine, and what they refer to."""

from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import is_true
from cmreport.config.models import LAST_PASSED
from cmreport.config.validation.metrics import check_metric
from cmreport.config.validation.raw_config import (
    RawConfig,
    RawSection,
    Violations,
    as_list,
    as_section,
    check_exactly_one,
    check_exclusive,
    check_unsupported,
    reject_without_prerequisite,
)
from cmreport.exceptions import ConfigKey, format_suggestion
from cmreport.metrics.definition import Direction, MetricDefinition, MetricInput
from cmreport.metrics.registry import find_metric
from cmreport.metrics.tasks import TaskType

_INTERVAL_OPTIONS = ("confident", "significant")
_GROUP_OPTIONS = ("each", "period")
_DISPARITY_LIMITS = ("min_ratio", "max_difference")


def check_gates(config: RawConfig) -> Violations:
    for index, raw_gate in enumerate(as_list(config.keys.get("gates"))):
        key: ConfigKey = ("gates", index)
        gate = {
            name: value
            for name, value in as_section(raw_gate).items()
            if name not in _INTERVAL_OPTIONS or is_true(value)
        }
        sources = [config.subject, config.sources.get(str(gate.get("no_worse_than")), config.subject)]
        yield from check_metric(config, gate.get("metric"), sources, (*key, "metric"))
        yield from _check_options(gate, key)
        yield from _check_groups(config, gate, key)
        yield from _check_reference(config, gate, key)
        if metric := find_metric(str(gate.get("metric"))):
            yield from _check_metric_options(config, gate, metric, key)


def _check_options(gate: RawSection, key: ConfigKey) -> Violations:
    limits = {name: value for name, value in gate.items() if name != "max" or "min" not in gate}
    yield from check_exactly_one(limits, ("min", "max", "no_worse_than", *_DISPARITY_LIMITS), key)
    yield from check_exclusive(gate, _INTERVAL_OPTIONS, key)
    yield from check_exclusive(gate, _GROUP_OPTIONS, key)
    if "no_worse_than" not in gate and str(gate.get("margin")).strip("0.% "):
        yield from reject_without_prerequisite(
            gate, ["margin"], "no_worse_than. With min or max, move the limit itself", key
        )


def _check_groups(config: RawConfig, gate: RawSection, key: ConfigKey) -> Violations:
    each, segment_names = gate.get("each"), config.segment_names
    group_names = [*segment_names, "class", *(["period"] if "period" in config.keys else [])]
    if isinstance(each, str) and each not in group_names:
        hint = format_suggestion(each, group_names)
        message = t"{each:quoted} is not one of {group_names:list}. Add it to segments.{hint}"
        yield ConfigValueError("gate-group-unknown", message, key=(*key, "each"))
    if each is None or _is_per_class(config, gate):
        yield from reject_without_prerequisite(gate, _DISPARITY_LIMITS, "each, with a segment's name or period", key)
    if "period" not in config.keys:
        yield from reject_without_prerequisite(gate, ["period"], "the top-level key period", key)


def _check_reference(config: RawConfig, gate: RawSection, key: ConfigKey) -> Violations:
    reference = gate.get("no_worse_than")
    candidates = [*(name for name in config.sources if name != config.subject_name), LAST_PASSED]
    if reference == LAST_PASSED:
        yield from check_unsupported(gate, _GROUP_OPTIONS, "last_passed, which compares whole runs", key)
        if "archive" not in config.keys:
            yield from reject_without_prerequisite(gate, ["no_worse_than"], "an archive", key)
    elif isinstance(reference, str) and reference not in candidates:
        message = t"{reference:quoted} is not another source.{format_suggestion(reference, candidates)}"
        yield ConfigValueError("source-unknown", message, key=(*key, "no_worse_than"))
    elif "counts" in config.sources.get(str(reference), ()) and not _is_per_class(config, gate):
        yield from reject_without_prerequisite(
            gate, _GROUP_OPTIONS, f"rows, and the source {reference} has only counts", key
        )


def _check_metric_options(config: RawConfig, gate: RawSection, metric: MetricDefinition, key: ConfigKey) -> Violations:
    is_averaged_precision = metric.name == "average_precision" and config.task_type is not TaskType.BINARY
    if not metric.has_interval or metric.required_input is MetricInput.ROWS or is_averaged_precision:
        yield from check_unsupported(gate, _INTERVAL_OPTIONS, f"{metric.name}, which has no interval here", key)
    if not metric.has_interval:
        yield from check_unsupported(gate, _DISPARITY_LIMITS, f"{metric.name}, which depends on a group's size", key)
        if gate.get("no_worse_than") == LAST_PASSED:
            yield from check_unsupported(gate, ["no_worse_than"], f"{metric.name}, which depends on a run's size", key)
    elif metric.minimum < 0:
        yield from check_unsupported(gate, ["min_ratio"], f"{metric.name}, which can be negative", key)
    if metric.direction is Direction.NONE:
        context = f"{metric.name}, for which neither higher nor lower is worse. Use min, max or both"
        yield from check_unsupported(gate, ["no_worse_than"], context, key)
    if not _is_computed_for_groups(config, gate, metric):
        yield from check_unsupported(gate, _GROUP_OPTIONS, f"{metric.name}, which these groups do not have", key)


def _is_per_class(config: RawConfig, gate: RawSection) -> bool:
    return gate.get("each") == "class" and "class" not in config.segment_names


def _is_computed_for_groups(config: RawConfig, gate: RawSection, metric: MetricDefinition) -> bool:
    if _is_per_class(config, gate):
        return metric.recall_weight is not None or metric.name == "cases"
    return metric.name != "coverage"
