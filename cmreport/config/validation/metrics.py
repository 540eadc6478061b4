"""Checks that a named metric exists for the task, and that the sources have its inputs."""

from collections.abc import Iterable

from cmreport.config.errors import ConfigValueError
from cmreport.config.validation.raw_config import RawConfig, RawSection, Violations, as_list
from cmreport.exceptions import ConfigKey, format_suggestion
from cmreport.metrics.definition import MetricDefinition, MetricInput
from cmreport.metrics.registry import find_metric, list_metric_names
from cmreport.metrics.tasks import TaskType

_TASK_KEYS = {
    TaskType.BINARY: "positive_class",
    TaskType.MULTICLASS: "average",
    TaskType.MULTILABEL: "task: multilabel",
}


def check_headline(config: RawConfig) -> Violations:
    name = config.keys.get("metric")
    yield from check_metric(config, name, config.sources.values(), ("metric",))
    if (metric := find_metric(str(name))) and not metric.has_interval:
        message = t"{metric.name} can be gated, but cannot be the headline. Try precision, recall, f0.5, f1 or f2."
        yield ConfigValueError("metric-unavailable", message, key=("metric",))


def check_metric(config: RawConfig, name: object, sources: Iterable[RawSection], key: ConfigKey) -> Violations:
    if not isinstance(name, str):
        return
    if (metric := find_metric(name)) is None:
        known_names = list_metric_names(config.task_type, tuple(MetricInput))
        hint = format_suggestion(name, known_names)
        message = t"{name:quoted} is not a metric.{hint} Choose f with any β above 0, or one of {known_names:list:50}."
        yield ConfigValueError("metric-unknown", message, key=key)
    elif requirement := _find_missing_input(config, metric, [*sources]):
        yield ConfigValueError("metric-unavailable", t"{metric.name} needs {requirement}.", key=key)


def _find_missing_input(config: RawConfig, metric: MetricDefinition, sources: list[RawSection]) -> str | None:
    if config.task_type not in metric.tasks:
        context = ", without task: multilabel" if config.task_type is TaskType.MULTILABEL else ""
        return " or ".join(_TASK_KEYS[task] for task in metric.tasks) + context
    if metric.needs_scores and not all("score" in source or "cross_validate" in source for source in sources):
        return "a score column in each source that it is computed for"
    if metric.required_input is MetricInput.VALUES and not all("value" in source for source in sources):
        return "a value column in each source that it is computed for"
    if metric.required_input is MetricInput.COSTS and "costs" not in config.keys:
        return "costs"
    if metric.top_k and str(metric.top_k) not in as_list(config.keys.get("top_k")):
        return f"{metric.top_k} under top_k"
    return None
