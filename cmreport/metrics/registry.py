"""Looks up metric definitions by name. The config imports this module, so it does not import NumPy."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from cmreport.metrics.catalog import METRICS, define_f_beta, define_top_k_accuracy
from cmreport.metrics.definition import MetricDefinition, MetricInput
from cmreport.metrics.tasks import TaskType

HEADLINE_CHOICES = ("precision", "f0.5", "f1", "f2", "recall")
FAIRNESS_METRICS = ("selection_rate", "recall", "false_positive_rate", "precision")

_METRICS_BY_NAME = {
    name: replace(metric, label=label)
    for metric in METRICS
    for name, label in {metric.name: metric.label, **metric.aliases}.items()
}


def parse_beta(name: str) -> float | None:
    """Return the β of a name such as "f0.5"; None for any other name."""
    match = re.fullmatch(r"f(\d{1,6}(?:\.\d{0,6})?|\.\d{1,6})", name)
    return (float(match[1]) or None) if match else None


def format_top_k_name(k: int) -> str:
    return f"top{k}_accuracy"


@lru_cache(maxsize=256)
def find_metric(name: str) -> MetricDefinition | None:
    """Return the definition for any spelling of `name`, such as "F2.0". An alias has its own label."""
    name = re.sub(r"[ -]", "_", name.strip().lower())
    if beta := parse_beta(name.replace(",", ".")):
        return define_f_beta(f"f{beta:f}".rstrip("0").rstrip("."), beta)
    if match := re.fullmatch(r"top_?([1-9]\d{0,5})_accuracy", name):
        return define_top_k_accuracy(format_top_k_name(int(match[1])), int(match[1]))
    return _METRICS_BY_NAME.get(name)


def get_metric(name: str) -> MetricDefinition:
    if (metric := find_metric(name)) is None:
        raise KeyError(name)
    return metric


def is_known_metric(name: str) -> bool:
    return find_metric(name) is not None


def normalize_metric_name(name: str) -> str:
    """Return the name that the results use for `name`; an unknown name is returned unchanged."""
    return metric.name if (metric := find_metric(name)) else name


def list_metric_names(
    task_type: TaskType, inputs: Collection[MetricInput] = (MetricInput.COUNTS,), requested: Iterable[str] = ()
) -> list[str]:
    """Return the metrics that `inputs` give, in display order, with the F-beta and top-k names in `requested`."""
    metrics = {metric.name: metric for metric in (*METRICS, *filter(None, map(find_metric, requested)))}
    available = [metric for metric in metrics.values() if task_type in metric.tasks and metric.required_input in inputs]
    return [metric.name for metric in sorted(available, key=_get_display_key)]


def list_headline_choices(headline: str) -> list[str]:
    """Return `HEADLINE_CHOICES`, and `headline` if it is another F-beta, from precision to recall."""
    names = list_metric_names(TaskType.BINARY, requested=[headline])
    return [name for name in names if get_metric(name).recall_weight is not None]


def _get_display_key(metric: MetricDefinition) -> tuple[bool, float, int]:
    return metric.recall_weight is None, metric.recall_weight or 0, metric.top_k or 0
