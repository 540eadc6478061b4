"""Compares two paired sources within each segment value, period or class."""

from typing import Any, NamedTuple, cast

import numpy as np

from cmreport.analysis.case_counts import count_joint_cases
from cmreport.analysis.comparisons import PairedMetric
from cmreport.analysis.conversion import to_confusion_matrices, to_metric_results
from cmreport.analysis.tasks import list_cell_metrics, make_task
from cmreport.config import Config, Gate
from cmreport.metrics.classification import BinaryTask, ClassificationTask
from cmreport.metrics.tasks import TaskType
from cmreport.results.clusters import PairedIntervals
from cmreport.results.counts import Cells, GroupedCells, JointCells
from cmreport.results.evaluation import SourceResults
lazy from cmreport.analysis.clusters.intervals import replace_paired_intervals
lazy from cmreport.analysis.label_matrices import split_by_label


class _JointGroups(NamedTuple):
    grouped: GroupedCells
    task: ClassificationTask
    class_count: int
    clustered_intervals: dict[str, dict[str, PairedIntervals]] | None = None


def compare_paired_groups(other: SourceResults, gate: Gate, config: Config) -> dict[str, PairedMetric]:
    """Return the groups of `gate`; none where `other` is independent, or the metric has no paired estimate."""
    if (selected := _select_groups(other, gate, config)) is None:
        return {}
    grouped, task, class_count, intervals = selected
    groups = _estimate_groups(grouped, task, class_count, gate.metric)
    if intervals is None:
        return groups
    return {
        name: PairedMetric(*replace_paired_intervals(figures, intervals[name].get(gate.metric)))
        for name, figures in groups.items()
    }


def count_paired_cases(other: SourceResults, gate: Gate, config: Config) -> dict[str | None, int]:
    """Return the number of shared cases that the metric uses, by group of `gate`. None is the whole source."""
    if (joint := other["tally"]["joint"]) and not (gate.each or gate.period):
        is_binary = config.task_type is TaskType.BINARY
        return {None: count_joint_cases(joint["cells"], len(joint["classes"]), 1, gate.metric, is_binary)[0]}
    if (selected := _select_groups(other, gate, config)) is None:
        return {}
    names, is_binary = selected.grouped["names"], isinstance(selected.task, BinaryTask)
    counts = count_joint_cases(selected.grouped["cells"], selected.class_count, len(names), gate.metric, is_binary)
    return dict(zip(names, counts, strict=True))


def _select_groups(other: SourceResults, gate: Gate, config: Config) -> _JointGroups | None:
    joint, clustered = other["tally"]["joint"], other["clustered_pair"]
    if joint is None or gate.metric not in list_cell_metrics(joint["cells"], config):
        return None
    task, class_count = make_task(joint["classes"], config), len(joint["classes"])
    if gate.each in joint["segments"]:
        intervals = clustered["segments"][gate.each] if clustered else None
        return _JointGroups(joint["segments"][gate.each], task, class_count, intervals)
    if joint["periods"] and (gate.period or gate.each == "period"):
        return _JointGroups(joint["periods"], task, class_count, clustered["periods"] if clustered else None)
    if gate.each == "class" and config.task_type is not TaskType.BINARY and not clustered:
        split = split_by_label if config.task_type is TaskType.MULTILABEL else _split_by_class
        return _JointGroups(split(joint), BinaryTask(task.z), 2)
    return None


def _estimate_groups(
    grouped: GroupedCells, task: ClassificationTask, class_count: int, metric: str
) -> dict[str, PairedMetric]:
    cells, names = grouped["cells"], grouped["names"]
    if not cells["cases"]:
        return {}
    subject, other = (to_confusion_matrices(cells, class_count, len(names), of_other) for of_other in (False, True))
    estimates = [task.estimate_metrics(matrices, [metric])[metric] for matrices in (subject, other)]
    estimates.append(task.estimate_paired_difference(subject, other, metric))
    case_counts = np.bincount(cells["group"], cells["cases"], len(names)).tolist()
    rows = zip(names, case_counts, *(to_metric_results(estimate, metric) for estimate in estimates), strict=True)
    return {name: PairedMetric(*figures) for name, count, *figures in rows if count}


def _split_by_class(joint: JointCells) -> GroupedCells:
    """Return each class against the rest, without the cases that have the class in no column."""
    columns: dict[str, Any] = {name: np.array(column) for name, column in joint["cells"].items()}
    label_names, cell_count = ("actual", "predicted", "other"), len(columns["cases"])
    labels = np.concatenate([columns[name] for name in label_names]).astype(np.intp)
    keys = np.unique(labels * cell_count + np.tile(np.arange(cell_count), 3))
    group, cell = np.divmod(keys[keys < len(joint["classes"]) * cell_count], max(cell_count, 1))
    split = {name: column[cell] for name, column in columns.items()}
    split |= {name: (split[name] == group).astype(int) for name in label_names} | {"group": group}
    return {"names": joint["classes"], "cells": cast(Cells, {name: column.tolist() for name, column in split.items()})}
