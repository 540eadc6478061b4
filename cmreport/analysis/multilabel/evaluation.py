"""Computes the results of one multilabel source from its stored counts."""

from typing import override

import numpy as np

from cmreport.analysis.conversion import to_amount, to_cell_counts, to_grouped_metric_results
from cmreport.analysis.evaluation import SourceEvaluator
from cmreport.analysis.metric_batch import MetricBatch
from cmreport.config import Config
from cmreport.metrics.intervals import compute_z_score
from cmreport.metrics.multilabel.counts import MultilabelMatrices
from cmreport.metrics.registry import get_metric
from cmreport.results.counts import SourceCounts
from cmreport.results.evaluation import ClassResults, MatrixCell, SourceResults, Totals
from cmreport.results.multilabel import MultilabelSummary

_MAX_ERROR_COUNT = 3


class MultilabelEvaluator(SourceEvaluator):
    def __init__(self, source: SourceCounts, config: Config, batch: MetricBatch) -> None:
        super().__init__(source, config, batch)
        assert isinstance(self._full_matrix, MultilabelMatrices)
        self._matrices, self._total_weight = self._full_matrix, float(self._full_matrix.weight.sum())
        self._class_counts, self._class_squares = self._matrices.count_by_label()

    @override
    def evaluate(self) -> SourceResults:
        return super().evaluate() | {"multilabel": self._summarize_cases()}

    @override
    def _compute_totals(self) -> Totals:
        supports = self._class_counts.tp + self._class_counts.fn
        correct = float(self._matrices.weight @ self._matrices.is_correct)
        return {
            "cases": sum(self._source["tally"]["whole"]["cases"]),
            "all": to_amount(self._total_weight),
            "right": to_amount(correct),
            "wrong": to_amount(self._total_weight - correct),
            "positives": None,
            "negatives": None,
            "flagged": None,
            "commonest": self._classes[int(supports.argmax())],
            "commonest_share": float(supports.max() / self._total_weight),
        }

    @override
    def _list_matrix_cells(self) -> list[MatrixCell]:
        return []

    @override
    def _evaluate_classes(self) -> dict[str, ClassResults]:
        counts, z = self._class_counts, compute_z_score(self._config.confidence)
        estimates = {
            name: get_metric(name).rate.estimate(counts, self._class_squares, z) for name in self._list_class_metrics()
        }
        return {
            label: {
                "support": to_amount(cells["tp"] + cells["fn"]),
                "predicted": to_amount(cells["tp"] + cells["fp"]),
                "counts": cells,
                "metrics": metrics,
            }
            for label, cells, metrics in zip(
                self._classes, to_cell_counts(counts), to_grouped_metric_results(estimates), strict=True
            )
        }

    def _summarize_cases(self) -> MultilabelSummary:
        counts = self._class_counts
        error_counts = np.minimum(self._matrices.predicted, _MAX_ERROR_COUNT)
        histogram = np.bincount(error_counts, self._matrices.weight, _MAX_ERROR_COUNT + 1)
        return {
            "actual_per_case": float((counts.tp + counts.fn).sum() / self._total_weight),
            "predicted_per_case": float((counts.tp + counts.fp).sum() / self._total_weight),
            "cases_by_error_count": [*map(to_amount, histogram.tolist())],
        }
