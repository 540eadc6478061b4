"""Replaces the intervals of a source's score metrics with those that allow for clusters."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from cmreport.aggregation.count_table import BreakdownId, Key
from cmreport.aggregation.measure_table import Entries, MeasureTable, index_groups
from cmreport.analysis.clusters.intervals import get_interval, replace_interval
from cmreport.analysis.conversion import to_estimate, to_metric_results
from cmreport.analysis.counts.breakdowns import Breakdown
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.scores.charts import classify_calibration, list_calibration_bins
from cmreport.analysis.scores.columns import (
    find_scored_cells,
    get_positive_column,
    partition_rankings,
    to_positive_scores,
)
from cmreport.analysis.scores.comparison import encode_pair_scores
from cmreport.metrics.clusters.design import ClusterDesign
from cmreport.metrics.clusters.influence import ClusteredSample
from cmreport.metrics.intervals import compute_z_score
from cmreport.metrics.registry import get_metric
from cmreport.metrics.scores.calibration import BIN_EDGES, CalibrationBins, CalibrationError
from cmreport.metrics.scores.ranking import Ranking
from cmreport.results.metrics import MetricResult, MetricResults
from cmreport.results.scores import ScoreResults
from cmreport.utils.array_types import FloatArray, IntArray, Mask, ScoreArray
from cmreport.utils.concurrency import map_ordered


class ScoredGroup:
    """The scored entries of one group, with the ranking of each score measure. The last measure is the cluster."""

    def __init__(self, entries: Entries, is_positive: Mask, rankings: list[Ranking], z: float) -> None:
        self._entries, self._is_positive, self._rankings, self._z = entries, is_positive, rankings, z
        self.get_calibration_bins = cache(self._build_calibration_bins)
        self._sample = ClusteredSample(entries.measures[-1], entries.sums, [is_positive, ~is_positive])

    def replace_intervals(self, metrics: MetricResults) -> MetricResults:
        figures = map_ordered(lambda name: self.replace_interval(metrics[name], name), metrics)
        return dict(zip(metrics, figures, strict=True))

    def replace_interval(self, figure: MetricResult, name: str, index: int = 0) -> MetricResult:
        if figure["low"] is None:
            return figure
        formula, ranking = get_metric(name).get_score_formula(), self._rankings[index]
        design = self._sample.compute_design(self._make_influence_function(name, index))
        if isinstance(formula, CalibrationError):
            estimate = self.get_calibration_bins(index)[1].estimate_error(self._z)
        else:
            estimate = formula.estimate(ranking, design.compute_critical_value(self._z).item())
        (result,) = to_metric_results(design.withhold_unsupported(estimate), name)
        if standard_error := figure.get("standard_error"):
            figure = figure | {"standard_error": standard_error * np.sqrt(design.effect).item()}
        return replace_interval(figure, get_interval(result))

    def widen_difference(self, difference: MetricResult, name: str) -> MetricResult:
        metric = get_metric(name)
        if difference["low"] is None or isinstance(metric.score_formula, CalibrationError):
            return replace_interval(difference, None)
        first, second = (self._make_influence_function(name, index) for index in (0, 1))
        design = self._sample.compute_design(lambda rows: first(rows) - second(rows))
        return to_metric_results(
            design.widen_interval(to_estimate(difference), self._z, metric.maximum - metric.minimum), name
        )[0]

    def _make_influence_function(self, name: str, index: int) -> Callable[[slice], FloatArray]:
        formula, scores = get_metric(name).get_score_formula(), self._entries.measures[index]
        if isinstance(formula, CalibrationError):
            return _make_residual_function(self._is_positive, scores, self._entries.sums)
        get_influences = formula.make_influence_function(self._rankings[index])
        return lambda rows: get_influences(scores[rows], self._is_positive[rows])

    def _build_calibration_bins(self, index: int) -> tuple[CalibrationBins, CalibrationBins]:
        """Return the bins with their squared weights scaled for the clusters: for each bin, and for sums over bins."""
        bins, scores = CalibrationBins.from_ranking(self._rankings[index]), self._entries.measures[index]
        inner_edges = np.array(BIN_EDGES[1:-1], scores.dtype)
        bin_indices = np.searchsorted(inner_edges, scores, "right").astype(np.uint8)
        rows_by_bin = filter(len, index_groups(bin_indices, len(BIN_EDGES)))
        designs = [*map_ordered(lambda rows: self._compute_bin_design(rows, scores), rows_by_bin)]
        overall = self._sample.compute_design(_make_residual_function(self._is_positive, scores, self._entries.sums))
        bin_scales = np.concatenate([design.compute_critical_value(self._z) for design in designs]) ** 2 / self._z**2
        # Gaps in different bins are correlated, which the overall design effect includes.
        effects = np.maximum(np.concatenate([design.effect for design in designs]), overall.effect)
        sum_scales = effects * (overall.compute_critical_value(self._z) / self._z) ** 2 / overall.effect
        return (
            replace(bins, squared_weight=bins.squared_weight * bin_scales),
            replace(bins, squared_weight=bins.squared_weight * sum_scales),
        )

    def _compute_bin_design(self, rows: IntArray, scores: ScoreArray) -> ClusterDesign:
        entries = self._entries.take(rows)
        sample = ClusteredSample(entries.measures[-1], entries.sums, [np.ones(len(rows), bool)])
        return sample.compute_design(_make_residual_function(self._is_positive[rows], scores[rows], entries.sums))


def _make_residual_function(
    is_positive: Mask, scores: ScoreArray, sums: FloatArray | None
) -> Callable[[slice], FloatArray]:
    if sums is None:
        mean = is_positive.mean() - scores.mean(dtype=float)
    else:
        mean = np.average(is_positive - scores.astype(float), weights=sums[0])
    return lambda rows: is_positive[rows] - scores[rows].astype(float) - mean


def _iter_groups(
    table: MeasureTable, cell_groups: IntArray, is_positive: Mask, group_count: int, z: float
) -> Iterator[ScoredGroup]:
    # Sorted scores are located among the thresholds several times faster, because of the CPU cache.
    entries = Entries.concat([*map_ordered(lambda chunk: chunk.take(chunk.measures[0].argsort()), table.entries)])
    score_indices = range(len(entries.measures) - 1)
    rankings = [partition_rankings(table, cell_groups, is_positive, group_count, index) for index in score_indices]
    for rows, *group_rankings in zip(entries.index_by_group(cell_groups, group_count), *rankings, strict=True):
        selected = entries if len(rows) == len(entries) else entries.take(rows)
        yield ScoredGroup(selected, is_positive[selected.cell_indices], group_rankings, z)


def _iter_source_groups(
    encoder: LabelEncoder, tables: Mapping[str, MeasureTable], breakdown: Breakdown | None
) -> Iterator[ScoredGroup]:
    table = tables[get_positive_column(encoder)]
    cells, group_count = table.cells, len(breakdown.names) if breakdown else 1
    groups = np.where(find_scored_cells(encoder, cells), breakdown.get_indices(cells) if breakdown else 0, -1)
    is_positive = encoder.project_to_task(encoder.encode(cells)).actual == 1
    z = compute_z_score(encoder.config.confidence)
    return _iter_groups(to_positive_scores(encoder, table, cells), groups, is_positive, group_count, z)


def apply_clusters_to_scores(
    scores: ScoreResults, encoder: LabelEncoder, breakdowns: Mapping[BreakdownId, Breakdown]
) -> None:
    """Change `scores` in place. With an average over classes, every interval is withheld."""
    tables = encoder.tables
    grouped = [
        (results, tables.segment_scores[title], breakdowns[title]) for title, results in scores["segments"].items()
    ]
    if scores["periods"]:
        grouped.append((scores["periods"], tables.period_scores, breakdowns[Key.DAY]))
    if encoder.positive is None:
        for metrics in (
            scores["metrics"],
            scores["auc_by_class"],
            *(m for groups, *_ in grouped for m in groups.values()),
        ):
            metrics |= {name: _withhold_interval(figure) for name, figure in metrics.items()}
        return
    (whole,) = _iter_source_groups(encoder, tables.score_tables, None)
    scores["metrics"] = whole.replace_intervals(scores["metrics"])
    if scores["calibration"]:
        z, (bins, summed_bins) = compute_z_score(encoder.config.confidence), whole.get_calibration_bins(0)
        for stored, clustered in zip(scores["calibration"], list_calibration_bins(bins, z), strict=True):
            stored["observed"] = replace_interval(stored["observed"], get_interval(clustered["observed"]))
        scores["calibration_verdict"] = classify_calibration(summed_bins, z)
    for results, group_tables, breakdown in grouped:
        for name, group in zip(breakdown.names, _iter_source_groups(encoder, group_tables, breakdown), strict=True):
            results[name] = group.replace_intervals(results[name])


def _withhold_interval(figure: MetricResult) -> MetricResult:
    withheld = replace_interval(figure, None)
    return withheld | {"standard_error": None} if "standard_error" in figure else withheld


def apply_clusters_to_paired_scores(scores: ScoreResults, subject: LabelEncoder, other: LabelEncoder) -> None:
    if (table := other.tables.pair_scores) is None:
        return
    table, is_scored, is_positive = encode_pair_scores(table, subject, other)
    groups = np.where(is_scored, 0, -1)
    (group,) = _iter_groups(table, groups, is_positive, 1, compute_z_score(subject.config.confidence))
    for name, paired in scores["paired"].items():
        paired["subject"] = group.replace_interval(paired["subject"], name, 0)
        paired["other"] = group.replace_interval(paired["other"], name, 1)
        paired["difference"] = group.widen_difference(paired["difference"], name)
