"""Compares the subject with another source. Every difference is the subject minus the other."""

from typing import NamedTuple

import numpy as np

from cmreport.analysis.conversion import (
    make_point_result,
    make_undefined_metric,
    to_confusion_matrices,
    to_metric_results,
)
from cmreport.analysis.differences import explain_undefined, subtract_independent
from cmreport.analysis.tasks import list_cell_metrics, make_task
from cmreport.config import Config
from cmreport.metrics.definition import ONE_UNDEFINED, Direction
from cmreport.metrics.registry import get_metric, list_headline_choices
from cmreport.results.clusters import ClusteredPair
from cmreport.results.counts import Cells, JointCells
from cmreport.results.evaluation import Comparison, McNemar, Outcome, SourceResults, get_joint_label_count_if_larger
from cmreport.results.metrics import MetricResult
from cmreport.utils.formatting import compare_with_tolerance
from cmreport.utils.messages import Message
lazy from cmreport.analysis.clusters.intervals import replace_paired_intervals
lazy from cmreport.analysis.costs import list_group_costs
lazy from cmreport.metrics.significance import compute_mcnemar_p_value

_NO_SHARED_CASES = Message("no-shared-cases", "no case was used by both")


class PairedMetric(NamedTuple):
    """One metric on the cases that both sources used."""

    subject: MetricResult
    other: MetricResult
    difference: MetricResult


class SourceComparer:
    def __init__(self, subject: SourceResults, other: SourceResults, config: Config) -> None:
        self._subject, self._other, self._config, self._joint = subject, other, config, other["tally"]["joint"]
        self._cache: dict[str, PairedMetric | None] = {}
        self.shared_case_count = get_shared_case_count_if_fewer(subject, other)
        self.joint_label_count = get_joint_label_count_if_larger(subject, other)

    def compare(self) -> Comparison:
        headline, joint = self._config.metric, self._joint
        differences = {name: self._estimate_difference(name) for name in [*list_headline_choices(headline), headline]}
        # McNemar's test counts cases, so with weights it could point against the difference.
        is_weighted = self._subject["weighted"] or self._other["weighted"]
        clustered = self._other["clustered_pair"]
        return {
            "paired": joint is not None,
            "cases": sum(joint["cells"]["cases"]) if joint else None,
            "difference": differences[headline],
            "differences": differences,
            "outcome": _classify_difference(differences[headline], headline),
            "mcnemar": _run_mcnemar_test(joint["cells"], clustered) if joint and not is_weighted else None,
        }

    def compare_paired(self, metric: str) -> PairedMetric | None:
        """Return None where the sources are independent, or `metric` has no paired estimate."""
        if metric not in self._cache:
            self._cache[metric] = self._joint and self._estimate_paired(self._joint, metric)
        return self._cache[metric]

    def _estimate_difference(self, metric: str) -> MetricResult:
        if paired := self.compare_paired(metric):
            return paired.difference
        undefined = make_undefined_metric(ONE_UNDEFINED)
        return subtract_independent(
            *(source["metrics"].get(metric, undefined) for source in (self._subject, self._other))
        )

    def _estimate_paired(self, joint: JointCells, metric: str) -> PairedMetric | None:
        if (scores := self._other["scores"]) and metric in scores["paired"]:
            return PairedMetric(**scores["paired"][metric])
        if metric != "cost" and metric not in list_cell_metrics(joint["cells"], self._config):
            return None
        if not all(metric == "cost" or metric in source["metrics"] for source in (self._subject, self._other)):
            return None
        matrices = [
            to_confusion_matrices(joint["cells"], len(joint["classes"]), of_other=side) for side in (False, True)
        ]
        if not len(matrices[0].weight):
            return PairedMetric(*[make_undefined_metric(_NO_SHARED_CASES)] * 3)
        if metric == "cost":
            first, second = (make_point_result(list_group_costs(side, self._config.costs)[0]) for side in matrices)
            return PairedMetric(first, second, subtract_independent(first, second))
        task = make_task(joint["classes"], self._config)
        if self.shared_case_count is None and self.joint_label_count is None:
            first, second = self._subject["metrics"][metric], self._other["metrics"][metric]
        else:
            first, second = (to_metric_results(task.estimate_metrics(m, [metric])[metric], metric)[0] for m in matrices)
        (difference,) = to_metric_results(task.estimate_paired_difference(matrices[0], matrices[1], metric), metric)
        paired = PairedMetric(first, second, explain_undefined(difference))
        if clustered := self._other["clustered_pair"]:
            return PairedMetric(*replace_paired_intervals(paired, clustered["metrics"].get(metric)))
        return paired


def get_shared_case_count_if_fewer(subject: SourceResults, other: SourceResults) -> int | None:
    """Return the number of paired cases, where that is fewer than one of the sources has."""
    joint = other["tally"]["joint"]
    shared_count = sum(joint["cells"]["cases"]) if joint else None
    return None if shared_count == max(subject["totals"]["cases"], other["totals"]["cases"]) else shared_count


def _classify_difference(difference: MetricResult, metric: str) -> Outcome:
    is_higher = compare_with_tolerance(difference["low"] or 0, 0) > 0
    is_lower = compare_with_tolerance(difference["high"] or 0, 0) < 0
    if not (is_higher or is_lower):
        return "unclear"
    if get_metric(metric).direction is Direction.NONE:
        return "different"
    return "better" if is_lower == get_metric(metric).lower_is_better else "worse"


def _run_mcnemar_test(cells: Cells, clustered: ClusteredPair | None) -> McNemar:
    cases = np.array(cells["cases"], np.int64)
    subject_correct, other_correct = (np.equal(cells["actual"], side) for side in (cells["predicted"], cells["other"]))
    only_subject = int(cases[subject_correct & ~other_correct].sum())
    only_other = int(cases[other_correct & ~subject_correct].sum())
    p_value = compute_mcnemar_p_value(only_subject, only_other)
    return {
        "only_subject_right": only_subject,
        "only_other_right": only_other,
        "p_value": max(p_value, clustered["mcnemar_p_value"]) if clustered else p_value,
    }
