"""Evaluates the scores of one source: the whole source, its segments and its periods."""

from collections.abc import Mapping

from cmreport.aggregation.count_table import Sum
from cmreport.aggregation.source_tables import ScoreTables
from cmreport.analysis.counts.breakdowns import Breakdown
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.analysis.scores.charts import build_curve, build_histogram, classify_calibration, list_calibration_bins
from cmreport.analysis.scores.columns import iter_class_rankings, rank_scores, sum_binary_cells
from cmreport.analysis.scores.comparison import list_requested_score_metrics
from cmreport.analysis.scores.metrics import ClassScoreAverager, estimate_score_metrics
from cmreport.analysis.scores.validation import validate_scores
from cmreport.analysis.thresholds import ThresholdOptimizer
from cmreport.metrics.definition import MetricInput
from cmreport.metrics.intervals import compute_z_score
from cmreport.metrics.registry import get_metric, list_metric_names
from cmreport.metrics.scores.calibration import CalibrationBins
from cmreport.metrics.tasks import TaskType
from cmreport.parsing.labels.text import LabelIndex
from cmreport.results.metrics import MetricResults
from cmreport.results.scores import ScoreResults


def evaluate_scores(
    encoder: LabelEncoder, segments: Mapping[str, Breakdown] = frozendict(), periods: Breakdown | None = None
) -> ScoreResults:
    validate_scores(encoder)
    evaluator, tables = ScoreEvaluator(encoder), encoder.tables
    results = evaluator.evaluate_whole()
    for title in filter(tables.segment_scores.get, segments):
        results["segments"][title] = evaluator.evaluate_groups(tables.segment_scores[title], segments[title])
    if periods and tables.period_scores:
        results["periods"] = evaluator.evaluate_groups(tables.period_scores, periods)
    return results


class ScoreEvaluator:
    """`evaluate_whole` determines whether the scores are probabilities, so it precedes `evaluate_groups`."""

    def __init__(self, encoder: LabelEncoder) -> None:
        self._encoder, self._config = encoder, encoder.config
        self._z = compute_z_score(self._config.confidence)
        names = list_metric_names(self._config.task_type, (MetricInput.SCORES, MetricInput.PROBABILITIES))
        self._metrics = [*map(get_metric, names)]
        self._excluded_classes = LabelIndex(self._config.exclude_from_average)
        self._has_probabilities = False

    def evaluate_whole(self) -> ScoreResults:
        return self._evaluate_binary() if self._config.task_type is TaskType.BINARY else self._evaluate_multiclass()

    def evaluate_groups(self, tables: ScoreTables, breakdown: Breakdown) -> dict[str, MetricResults]:
        metrics, names = list_requested_score_metrics(self._config), breakdown.names
        cell_groups = breakdown.get_indices(next(iter(tables.values())).cells)
        class_rankings = iter_class_rankings(self._encoder, tables, cell_groups, len(names))
        if self._config.task_type is TaskType.BINARY:
            ((_, rankings),) = class_rankings
            results = [estimate_score_metrics(item, metrics, self._z, self._has_probabilities) for item in rankings]
        else:
            averagers = [ClassScoreAverager(metrics, str(self._config.average), self._z) for _ in names]
            for label, rankings in class_rankings:
                for averager, ranking in zip(averagers, rankings, strict=True):
                    averager.add(ranking, is_included=not self._excluded_classes.find(label))
            results = [averager.compute_results(self._has_probabilities) for averager in averagers]
        return dict(zip(names, results, strict=True))

    def _evaluate_binary(self) -> ScoreResults:
        ranking, _ = rank_scores(self._encoder)
        self._has_probabilities = ranking.has_probabilities
        results = _make_results(estimate_score_metrics(ranking, self._metrics, self._z, self._has_probabilities))
        if not len(ranking.score_range):
            return results
        values = sum_binary_cells(self._encoder, Sum.VALUE) if self._encoder.tables.source.value else None
        optimizer = ThresholdOptimizer(ranking, *sum_binary_cells(self._encoder, Sum.WEIGHT), self._config, values)
        results["best_threshold"] = optimizer.get_best_thresholds()
        results["operating_points"] = optimizer.list_operating_points()
        results["curve"] = build_curve(ranking, self._config.metric)
        results["histogram"] = build_histogram(ranking)
        if self._has_probabilities:
            bins = CalibrationBins.from_ranking(ranking)
            results["calibration"] = list_calibration_bins(bins, self._z)
            results["calibration_verdict"] = classify_calibration(bins, self._z)
        return results

    def _evaluate_multiclass(self) -> ScoreResults:
        averager, auc_by_class = ClassScoreAverager(self._metrics, str(self._config.average), self._z), {}
        for label, (ranking,) in iter_class_rankings(self._encoder, self._encoder.tables.score_tables):
            auc_by_class[label] = averager.add(ranking, is_included=not self._excluded_classes.find(label))["roc_auc"]
        self._has_probabilities = averager.has_probabilities
        metrics = averager.compute_results(self._has_probabilities)
        return _make_results(metrics) | {"auc_by_class": auc_by_class}


def _make_results(metrics: MetricResults) -> ScoreResults:
    return {
        "metrics": metrics,
        "auc_by_class": {},
        "best_threshold": None,
        "operating_points": [],
        "curve": None,
        "histogram": None,
        "calibration": [],
        "calibration_verdict": None,
        "segments": {},
        "periods": {},
        "paired": {},
    }
