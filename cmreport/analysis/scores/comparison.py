"""Compares the scores of two binary sources on the same cases."""

import numpy as np

from cmreport.aggregation.measure_table import MeasureTable
from cmreport.analysis.conversion import make_undefined_metric, to_estimate, to_metric_results
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.scores.columns import find_scored_cells, partition_rankings, to_positive_scores
from cmreport.analysis.scores.metrics import estimate_score_metrics
from cmreport.config import Config
from cmreport.metrics.definition import ONE_UNDEFINED, MetricDefinition
from cmreport.metrics.intervals import compute_z_score
from cmreport.metrics.registry import get_metric
from cmreport.metrics.scores.rank_metrics import InfluenceFunction
from cmreport.metrics.scores.ranking import SQUARED_WEIGHT
from cmreport.results.scores import PairedScoreMetric
from cmreport.utils.array_types import FloatArray, Mask


def list_requested_score_metrics(config: Config) -> list[MetricDefinition]:
    """Return ROC AUC, and the score metrics that the headline or a gate names."""
    names = dict.fromkeys(["roc_auc", config.metric, *(gate.metric for gate in config.gates)])
    return [metric for metric in map(get_metric, names) if metric.needs_scores]


def encode_pair_scores(
    table: MeasureTable, subject: LabelEncoder, other: LabelEncoder
) -> tuple[MeasureTable, Mask, Mask]:
    """Return `table` with `score_of` applied, the cells that both sources scored, and the positive cells."""
    cells, other_cells = table.cells, table.cells.select_other()
    return (
        to_positive_scores(other, to_positive_scores(subject, table, cells), other_cells, measure_index=1),
        find_scored_cells(subject, cells) & find_scored_cells(other, other_cells),
        subject.project_to_task(subject.encode(cells)).actual == 1,
    )


def compare_scores(subject: LabelEncoder, other: LabelEncoder) -> dict[str, PairedScoreMetric]:
    """Return the requested score metrics of both sources on the cases that both scored, with their differences."""
    if (table := other.tables.pair_scores) is None:
        return {}
    table, is_scored, is_positive = encode_pair_scores(table, subject, other)
    z = compute_z_score(subject.config.confidence)
    rankings = [partition_rankings(table, np.where(is_scored, 0, -1), is_positive, 1, index)[0] for index in (0, 1)]
    metrics = list_requested_score_metrics(subject.config)
    results = [estimate_score_metrics(ranking, metrics, z, ranking.has_probabilities) for ranking in rankings]
    comparisons: dict[str, PairedScoreMetric] = {}
    for metric in metrics:
        first, second = (source_results[metric.name] for source_results in results)
        difference, formula = make_undefined_metric(ONE_UNDEFINED), metric.get_score_formula()
        if first["value"] is not None and second["value"] is not None:
            functions = [formula.make_influence_function(ranking) for ranking in rankings]
            covariance = _compute_covariance(table, functions, is_scored, is_positive)
            estimate = formula.estimate_difference(to_estimate(first), to_estimate(second), covariance, rankings[0], z)
            (difference,) = to_metric_results(estimate, metric.name)
        comparisons[metric.name] = {"subject": first, "other": second, "difference": difference}
    return comparisons


def _compute_covariance(
    table: MeasureTable, functions: list[InfluenceFunction], is_scored: Mask, is_positive: Mask
) -> FloatArray:
    """Sum the products of the two sources' influence values. For ROC AUC this is DeLong's covariance matrix."""
    covariance = np.zeros((2, 2))
    for chunk in table.entries:
        scored = chunk.take(np.flatnonzero(is_scored[chunk.cell_indices]))
        labels = is_positive[scored.cell_indices]
        influences = np.array(
            [function(scores, labels) for function, scores in zip(functions, scored.measures[:2], strict=True)]
        )
        squared_weights = 1 if scored.sums is None else scored.sums[SQUARED_WEIGHT]
        covariance += (influences * squared_weights) @ influences.T
    return covariance
