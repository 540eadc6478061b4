"""Computes the results of one binary or multiclass source from its stored counts."""

import numpy as np

from cmreport.analysis.conversion import (
    project_whole_to_task,
    to_amount,
    to_cell_counts,
    to_confusion_matrices,
    to_grouped_metric_results,
)
from cmreport.analysis.groups import evaluate_groups, find_latest_period, request_group_metrics
from cmreport.analysis.metric_batch import MetricBatch
from cmreport.analysis.tasks import list_cell_metrics, make_multiclass_task, make_task
from cmreport.config import Config
from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.definition import MetricDefinition, MetricInput
from cmreport.metrics.intervals import compute_z_score, estimate_proportion
from cmreport.metrics.rates import Rate
from cmreport.metrics.registry import get_metric, list_headline_choices
from cmreport.metrics.tasks import format_negative_label
from cmreport.parsing.labels.text import MISSING
from cmreport.results.counts import RowCounts, SourceCounts
from cmreport.results.evaluation import ClassResults, GroupResults, MatrixCell, SourceResults, Totals
from cmreport.results.metrics import MetricResult, MetricResults
lazy from cmreport.analysis.costs import compute_cost_baselines, list_group_costs


def estimate_coverage(rows: RowCounts, confidence: float) -> MetricResult:
    estimate = estimate_proportion([rows["used"]], [rows["read"]], compute_z_score(confidence))
    (metrics,) = to_grouped_metric_results({"coverage": estimate})
    return metrics["coverage"] | {"numerator": rows["used"], "denominator": rows["read"]}


def _add_fraction(figure: MetricResult, metric: MetricDefinition, counts: BinaryCounts) -> MetricResult:
    scale = 1 + (metric.beta or 0) ** 2  # as in the usual formula of F-beta
    successes, failures = metric.rate.count_successes(counts)[0], metric.rate.count_failures(counts)[0]
    numerator, denominator = (to_amount(float(f"{part * scale:.15g}")) for part in (successes, successes + failures))
    return figure | {"numerator": numerator, "denominator": denominator}


class SourceEvaluator:
    def __init__(self, source: SourceCounts, config: Config, batch: MetricBatch) -> None:
        self._source, self._config = source, config
        self._classes, self._positive, self._scores = source["classes"], source["positive"], source["scores"]
        self._full_matrix = to_confusion_matrices(source["tally"]["whole"], len(self._classes))
        self._class_counts = self._full_matrix.count_by_class(self._full_matrix.weight)
        self._task_matrix, self._binary_counts = self._full_matrix, None
        if self._positive is not None:
            self._task_matrix = to_confusion_matrices(*project_whole_to_task(source))
            self._binary_counts = self._task_matrix.count_binary(self._task_matrix.weight)
        self._request_metrics(batch)

    def _request_metrics(self, batch: MetricBatch) -> None:
        tally, classes, config = self._source["tally"], self._classes, self._config
        self._whole = batch.add(
            make_task(classes, config), self._task_matrix, list_cell_metrics(tally["whole"], config)
        )
        names = list_headline_choices(config.metric)
        self._averages = {
            average: batch.add(make_multiclass_task(classes, average, config), self._full_matrix, names)
            for average in ("macro", "weighted", "micro")
        }
        self._segments = {
            title: request_group_metrics(grouped, classes, config, batch)
            for title, grouped in tally["segments"].items()
        }
        self._periods = request_group_metrics(tally["periods"], classes, config, batch) if tally["periods"] else None

    def evaluate(self) -> SourceResults:
        tally, costs, counts = self._source["tally"], self._config.costs, self._binary_counts
        latest_period = find_latest_period(tally["periods"])
        return {
            **self._source,
            "weighted": "weight" in tally["whole"],
            "negative": self._get_negative_label(),
            "totals": self._compute_totals(),
            "matrix": self._list_matrix_cells(),
            "counts": counts and to_cell_counts(counts)[0],
            "metrics": self._estimate_metrics(),
            "per_class": self._evaluate_classes(),
            "averages": {average: request.get_results()[0] for average, request in self._averages.items()},
            "segments": {title: self._evaluate_segment(title) for title in tally["segments"]},
            "periods": self._evaluate_periods(latest_period),
            "latest_period": latest_period,
            "cost": list_group_costs(self._task_matrix, costs)[0] if costs else None,
            "cost_of_flagging": compute_cost_baselines(self._task_matrix, costs) if costs else None,
            "best_threshold": self._scores["best_threshold"] if self._scores else None,
            "binned_segments": [segment.title for segment in self._config.segments if segment.bins],
            "fairness_segments": [],
            "at_prevalence": [],
            "threshold_selection": None,
            "multilabel": None,
        }

    def _get_negative_label(self) -> str | None:
        if self._positive is None:
            return None
        return self._classes[0] if len(self._classes) == 2 else format_negative_label(self._positive)

    def _compute_totals(self) -> Totals:
        correct, incorrect, *_ = (
            to_amount(cell[0]) for cell in self._task_matrix.count_correct(self._task_matrix.weight)
        )
        labels, supports = self._classes, self._class_counts.tp + self._class_counts.fn
        positives = negatives = flagged = None
        if self._binary_counts:
            tp, fn, fp, tn = (float(cell[0]) for cell in self._binary_counts)
            positives, negatives, flagged = map(to_amount, (tp + fn, fp + tn, tp + fp))
            labels, supports = [str(self._get_negative_label()), str(self._positive)], np.array([fp + tn, tp + fn])
        return {
            "cases": sum(self._source["tally"]["whole"]["cases"]),
            "all": correct + incorrect,
            "right": correct,
            "wrong": incorrect,
            "positives": positives,
            "negatives": negatives,
            "flagged": flagged,
            "commonest": labels[int(supports.argmax())],
            "commonest_share": float(supports.max() / supports.sum()),
        }

    def _list_matrix_cells(self) -> list[MatrixCell]:
        cells, labels = self._full_matrix.merge_cells(), [*self._classes, MISSING]
        supports = self._class_counts.tp + self._class_counts.fn
        columns = cells.actual, cells.predicted, cells.weight, cells.weight / supports[cells.actual]
        return [
            {"actual": labels[actual], "predicted": labels[predicted], "count": to_amount(count), "share": share}
            for actual, predicted, count, share in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _estimate_metrics(self) -> MetricResults:
        (metrics,) = self._whole.get_results()
        names, matrix = [*metrics], self._task_matrix
        counts = self._binary_counts or matrix.count_correct(matrix.weight)
        for metric in map(get_metric, names if self._binary_counts else {"accuracy", "subset_accuracy"} & {*names}):
            if isinstance(metric.formula, Rate) and metric.required_input is MetricInput.COUNTS:
                metrics[metric.name] = _add_fraction(metrics[metric.name], metric, counts)
        metrics["coverage"] = estimate_coverage(self._source["rows"], self._config.confidence)
        return metrics | (self._scores["metrics"] if self._scores else {})

    def _evaluate_classes(self) -> dict[str, ClassResults]:
        matrix, z = self._full_matrix, compute_z_score(self._config.confidence)
        counts, squares = matrix.count_by_class(matrix.weight), matrix.count_by_class(matrix.square)
        columns = (counts.tp + counts.fn).tolist(), (counts.tp + counts.fp).tolist()
        if self._binary_counts:  # as in the source's metrics, a negative case without a prediction is a false positive
            index = self._classes.index(str(self._positive))
            counts.fp[index] = self._binary_counts.fp[0]
            squares.fp[index] = self._task_matrix.count_binary(self._task_matrix.square).fp[0]
        estimates = {name: get_metric(name).rate.estimate(counts, squares, z) for name in self._list_class_metrics()}
        aucs = self._scores["auc_by_class"] if self._scores else {}
        return {
            label: {
                "support": to_amount(support),
                "predicted": to_amount(predicted),
                "counts": None,
                "metrics": metrics | ({"roc_auc": aucs[label]} if label in aucs else {}),
            }
            for label, support, predicted, metrics in zip(
                self._classes, *columns, to_grouped_metric_results(estimates), strict=True
            )
        }

    def _list_class_metrics(self) -> list[str]:
        names = list_cell_metrics(self._source["tally"]["whole"], self._config)
        return [name for name in names if get_metric(name).is_per_class]

    def _evaluate_segment(self, title: str) -> dict[str, GroupResults]:
        score_metrics = self._scores["segments"].get(title, {}) if self._scores else {}
        return evaluate_groups(
            self._source["tally"]["segments"][title], self._segments[title], score_metrics, self._config
        )

    def _evaluate_periods(self, latest_period: str | None) -> dict[str, GroupResults]:
        periods, score_metrics = self._source["tally"]["periods"], self._scores["periods"] if self._scores else {}
        if not periods or not self._periods:
            return {}
        return evaluate_groups(periods, self._periods, score_metrics, self._config, latest_period)
