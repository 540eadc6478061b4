"""Creates the task that a config describes, and lists its metrics."""

from collections.abc import Sequence

import numpy as np

from cmreport.config import Config
from cmreport.metrics.classification import BinaryTask, ClassificationTask, MulticlassTask
from cmreport.metrics.definition import MetricInput
from cmreport.metrics.intervals import compute_z_score
from cmreport.metrics.registry import format_top_k_name, list_metric_names
from cmreport.metrics.tasks import TaskType
from cmreport.parsing.labels.text import LabelIndex
from cmreport.results.counts import Cells
lazy from cmreport.metrics.multilabel.task import MultilabelTask


def make_task(classes: Sequence[str], config: Config) -> ClassificationTask:
    if config.task_type is TaskType.BINARY:
        return BinaryTask(compute_z_score(config.confidence))
    return make_multiclass_task(classes, str(config.average), config)


def make_multiclass_task(classes: Sequence[str], average: str, config: Config) -> MulticlassTask:
    index = LabelIndex(classes if config.exclude_from_average else ())
    excluded = {index.find(label) for label in config.exclude_from_average}
    included = np.array([*(label not in excluded for label in classes), False])  # the last is a missing prediction
    task_type = MultilabelTask if config.task_type is TaskType.MULTILABEL else MulticlassTask
    return task_type(compute_z_score(config.confidence), average, included)


def list_cell_metrics(cells: Cells, config: Config) -> list[str]:
    """Return the metrics that can be computed from `cells`, in display order."""
    inputs = [MetricInput.COUNTS]
    inputs += [MetricInput.VALUES] if "value" in cells else []
    inputs += [MetricInput.RANKS] if "rank" in cells else []
    requested = {config.metric, *(gate.metric for gate in config.gates), *map(format_top_k_name, config.top_k)}
    return list_metric_names(config.task_type, tuple(inputs), tuple(sorted(requested)))
