"""Estimates the count-based intervals and tests of a source with `cluster`, and those of its pair."""

from collections.abc import Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cmreport.aggregation.count_table import BreakdownId, Key
from cmreport.aggregation.measure_table import MeasureTable
from cmreport.aggregation.source_counter import split_breakdowns
from cmreport.analysis.clusters.intervals import get_interval
from cmreport.analysis.clusters.scores import apply_clusters_to_paired_scores, apply_clusters_to_scores
from cmreport.analysis.clusters.tables import ClusteredMatrices, build_clustered_matrices, count_clusters
from cmreport.analysis.conversion import to_metric_results
from cmreport.analysis.counts.breakdowns import Breakdown, SourceBreakdowns
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.joint_counts import JointCellBuilder
from cmreport.analysis.tasks import list_cell_metrics, make_multiclass_task, make_task
from cmreport.metrics.classification import BinaryTask
from cmreport.metrics.clusters.cells import ClusterCells, split_by_class
from cmreport.metrics.clusters.jackknife import ClusterJackknife
from cmreport.metrics.clusters.significance import compute_clustered_mcnemar_p_value, compute_flag_p_values
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.intervals import Estimate
from cmreport.metrics.registry import get_metric, list_headline_choices
from cmreport.results.clusters import (
    ClusteredGroup,
    ClusteredPair,
    ClusteredSource,
    Interval,
    Intervals,
    PairedIntervals,
)
from cmreport.results.counts import JointCells, SourceCounts
from cmreport.utils.concurrency import get_worker_count

type Breakdowns = Mapping[BreakdownId, Breakdown]


def add_cluster_results(counts: SourceCounts, source: SourceBreakdowns, subject: SourceBreakdowns) -> None:
    """Fill in the cluster fields of `counts`, and replace the intervals of its scores."""
    encoder, tables, scores = source.encoder, source.encoder.tables, counts["scores"]
    if tables.clusters:
        breakdowns = _select_breakdowns(source, tables.clusters)
        counts["clusters"], counts["clustered"] = _SourceEstimator(counts, encoder).count_and_estimate(breakdowns)
        if scores:
            apply_clusters_to_scores(scores, encoder, breakdowns)
    if tables.pair_clusters and (joint := counts["tally"]["joint"]) and joint["cells"]["cases"]:
        breakdowns = _select_breakdowns(subject, tables.pair_clusters)
        counts["clustered_pair"] = _PairEstimator(joint, subject.encoder, encoder).estimate(breakdowns)
        if scores:
            apply_clusters_to_paired_scores(scores, subject.encoder, encoder)


def _select_breakdowns(source: SourceBreakdowns, names: Container[BreakdownId]) -> Breakdowns:
    breakdowns: list[tuple[BreakdownId, Breakdown | None]] = [*source.segments.items(), (Key.DAY, source.periods)]
    return {name: breakdown for name, breakdown in breakdowns if breakdown and name in names}


def _list_intervals(estimate: Estimate) -> list[Interval]:
    return [*map(get_interval, to_metric_results(estimate, ""))]


def _estimate_groups(jackknife: ClusterJackknife, matrices: ConfusionMatrices, names: Iterable[str]) -> list[Intervals]:
    columns = {name: _list_intervals(jackknife.estimate_metric(matrices, name)) for name in names}
    return [{name: column[index] for name, column in columns.items()} for index in range(matrices.group_count)]


def _estimate_at_prevalence(jackknife: ClusterJackknife, matrices: ConfusionMatrices, prevalence: float) -> Intervals:
    estimates = jackknife.estimate_at_prevalence(matrices, prevalence)
    return {name: _list_intervals(estimate)[0] for name, estimate in estimates.items()}


class _SourceEstimator:
    def __init__(self, counts: SourceCounts, encoder: LabelEncoder) -> None:
        self._encoder, self._config, self._classes = encoder, encoder.config, encoder.classes
        self._task = make_task(self._classes, self._config)
        self._names = list_cell_metrics(counts["tally"]["whole"], self._config)

    def count_and_estimate(self, breakdowns: Breakdowns) -> tuple[int, ClusteredSource]:
        """Return the number of clusters too. The breakdowns are estimated on other threads meanwhile."""
        with ThreadPoolExecutor(max(1, get_worker_count() - 1)) as pool:
            grouped = pool.map(self._estimate_breakdown, breakdowns, breakdowns.values())
            cluster_count, results = self._count_and_estimate_whole()
        _, segments, periods = split_breakdowns({None: {}} | dict(zip(breakdowns, grouped, strict=True)))
        return cluster_count, results | {"segments": segments, "periods": periods or {}}

    def _count_and_estimate_whole(self) -> tuple[int, ClusteredSource]:
        encoder, table = self._encoder, self._encoder.tables.clusters[None]
        encoded, groups = encoder.encode(table.cells), np.zeros(len(table.cells), np.intp)
        whole = build_clustered_matrices(table, [encoded], len(self._classes), groups, 1)
        (full,), cells, _ = whole
        matrices = full if encoder.positive is None else full.binarize(self._classes.index(encoder.positive))
        jackknife = ClusterJackknife(self._task, cells)
        (metrics,) = _estimate_groups(jackknife, matrices, self._names)
        return count_clusters(table, encoded.used, whole), {
            "metrics": metrics,
            "per_class": self._estimate_classes(cells, full, metrics),
            "averages": self._estimate_averages(cells, full),
            "at_prevalence": [_estimate_at_prevalence(jackknife, matrices, rate) for rate in self._config.prevalence],
            "segments": {},
            "periods": {},
        }

    def _estimate_classes(
        self, cells: ClusterCells, matrices: ConfusionMatrices, source_metrics: Intervals
    ) -> dict[str, Intervals]:
        class_cells, class_matrices = split_by_class(cells, matrices)
        names = [name for name in self._names if get_metric(name).is_per_class]
        intervals = _estimate_groups(ClusterJackknife(BinaryTask(self._task.z), class_cells), class_matrices, names)
        per_class = dict(zip(self._classes, intervals, strict=True))
        if (positive := self._encoder.positive) is not None:
            # Only the source's metrics count a missing prediction as a false positive.
            per_class[positive] = {name: source_metrics[name] for name in names}
        return per_class

    def _estimate_averages(self, cells: ClusterCells, matrices: ConfusionMatrices) -> dict[str, Intervals]:
        names, averages = list_headline_choices(self._config.metric), {}
        for average in ("macro", "weighted", "micro"):
            jackknife = ClusterJackknife(make_multiclass_task(self._classes, average, self._config), cells)
            (averages[average],) = _estimate_groups(jackknife, matrices, names)
        return averages

    def _estimate_breakdown(self, name: BreakdownId, breakdown: Breakdown) -> dict[str, ClusteredGroup]:
        encoder, table = self._encoder, self._encoder.tables.clusters[name]
        encoded, class_count = (
            encoder.project_to_task(encoder.encode(table.cells)),
            2 if encoder.positive else len(self._classes),
        )
        groups = breakdown.get_indices(table.cells)
        (matrices,), cells, cluster = build_clustered_matrices(
            table, [encoded], class_count, groups, len(breakdown.names)
        )
        jackknife = ClusterJackknife(self._task, cells.deduplicate())
        latest_period = int(groups[encoded.used].max()) if name is Key.DAY else None
        p_values = compute_flag_p_values(jackknife, matrices, cells, cluster, latest_period)
        return {
            group: {
                "metrics": intervals,
                "p_values": {metric: float(p[index]) for metric, p in p_values.items() if not np.isnan(p[index])},
            }
            for index, (group, intervals) in enumerate(
                zip(breakdown.names, _estimate_groups(jackknife, matrices, self._names), strict=True)
            )
        }


class _PairEstimator:
    def __init__(self, joint: JointCells, subject: LabelEncoder, other: LabelEncoder) -> None:
        self._builder, self._other, config = JointCellBuilder(subject, other), other, subject.config
        self._class_count, self._task = len(joint["classes"]), make_task(joint["classes"], config)
        requested = {*list_headline_choices(config.metric), config.metric, *(gate.metric for gate in config.gates)}
        self._names = [name for name in list_cell_metrics(joint["cells"], config) if name in requested]

    def estimate(self, breakdowns: Breakdowns) -> ClusteredPair:
        tables = self._other.tables.pair_clusters
        whole = self._build_matrices(tables[None], None)
        grouped = {
            name: dict(
                zip(breakdown.names, self._estimate_groups(self._build_matrices(tables[name], breakdown)), strict=True)
            )
            for name, breakdown in breakdowns.items()
        }
        _, segments, periods = split_breakdowns({None: {}} | grouped)
        return {
            "metrics": self._estimate_groups(whole)[0],
            "segments": segments,
            "periods": periods or {},
            "mcnemar_p_value": compute_clustered_mcnemar_p_value(whole.cells, *whole.models),
        }

    def _build_matrices(self, table: MeasureTable, breakdown: Breakdown | None) -> ClusteredMatrices:
        models = self._builder.encode(table.cells)
        groups = breakdown.get_indices(table.cells) if breakdown else np.zeros(len(table.cells), np.intp)
        matrices = build_clustered_matrices(
            table, models, self._class_count, groups, len(breakdown.names) if breakdown else 1
        )
        return matrices._replace(cells=matrices.cells.deduplicate())

    def _estimate_groups(self, matrices: ClusteredMatrices) -> list[dict[str, PairedIntervals]]:
        jackknife, (first, second) = ClusterJackknife(self._task, matrices.cells), matrices.models
        subject, other = (_estimate_groups(jackknife, model, self._names) for model in (first, second))
        differences = {
            name: _list_intervals(jackknife.estimate_difference(first, second, name)) for name in self._names
        }
        return [
            {
                name: {"subject": subject[index][name], "other": other[index][name], "difference": column[index]}
                for name, column in differences.items()
            }
            for index in range(first.group_count)
        ]
