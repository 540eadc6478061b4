"""The results of the score metrics: of one ranking, or averaged over the rankings of all classes."""

from collections.abc import Iterable

import numpy as np

from cmreport.analysis.conversion import make_undefined_metric, to_estimate, to_metric_results
from cmreport.metrics.definition import MetricDefinition, MetricInput
from cmreport.metrics.intervals import Estimate, make_undefined_estimate, safe_divide
from cmreport.metrics.registry import get_metric
from cmreport.metrics.scores.losses import MeanLoss
from cmreport.metrics.scores.rank_metrics import RankFormula, RocAuc
from cmreport.metrics.scores.ranking import Ranking, SortedScores
from cmreport.results.metrics import MetricResult, MetricResults
from cmreport.utils.concurrency import map_ordered
from cmreport.utils.messages import Message

_MIN_THREADED_SCORES = 100_000
NOT_PROBABILITIES = Message(
    "not-probabilities", "the scores are not probabilities, since they do not all lie between 0 and 1"
)
_NOT_NORMALIZED = Message("scores-not-normalized", "the class scores of a case do not add up to 1")
_BIASED_AVERAGE = Message("averaged-scores", "no reliable method exists for this metric averaged over classes")


def estimate_score_metric(ranking: Ranking, metric: MetricDefinition, z: float) -> MetricResult:
    formula = metric.get_score_formula()
    if not isinstance(formula, RocAuc):
        return to_metric_results(formula.estimate(ranking, z), metric.name)[0]
    auc = formula.compute(ranking)
    variance = formula.compute_variance(ranking, auc)
    (result,) = to_metric_results(formula.estimate_from_variance(ranking, auc, variance, z), metric.name)
    return result | {"standard_error": None if np.isnan(variance) else variance**0.5}


def estimate_score_metrics(
    ranking: Ranking, metrics: Iterable[MetricDefinition], z: float, has_probabilities: bool
) -> MetricResults:
    """`has_probabilities` is about the whole source, of which `ranking` may be a group."""

    def estimate_item(metric: MetricDefinition) -> tuple[str, MetricResult]:
        if metric.required_input is MetricInput.PROBABILITIES and not has_probabilities:
            return metric.name, make_undefined_metric(NOT_PROBABILITIES)
        return metric.name, estimate_score_metric(ranking, metric, z)

    is_large = len(ranking.positives.scores) + len(ranking.negatives.scores) >= _MIN_THREADED_SCORES
    return dict(map_ordered(estimate_item, metrics) if is_large else map(estimate_item, metrics))


class ClassScoreAverager:
    """Accumulates the one-against-the-rest rankings of one group. Only a micro average retains their scores."""

    def __init__(self, metrics: list[MetricDefinition], average: str, z: float) -> None:
        self._average, self._z, self._class_count = average, z, 0
        self._rank_formulas = {
            metric.name: metric.score_formula for metric in metrics if isinstance(metric.score_formula, RankFormula)
        }
        self._losses = {
            metric.name: metric.score_formula for metric in metrics if isinstance(metric.score_formula, MeanLoss)
        }
        self._retained: list[Ranking] = []
        self._weighted_results: list[tuple[float, MetricResults]] = []
        self._moments = {name: np.zeros(5) for name in self._losses}
        self._negative_losses = dict.fromkeys(self._losses, 0.0)
        self.has_probabilities = True

    def add(self, ranking: Ranking, is_included: bool) -> MetricResults:
        """Add one class, and return its rank metrics."""
        self._class_count += 1
        self.has_probabilities &= ranking.has_probabilities
        for name, loss in self._losses.items() if self.has_probabilities else ():
            self._moments[name] += loss.compute_moments(ranking.positives, is_positive=True)
            if loss.sums_over_classes:
                self._negative_losses[name] += loss.sum_negative_losses(ranking.negatives)
        results, support = self._estimate_rank_metrics(ranking), ranking.positives.total_weight
        if is_included and self._average == "micro":
            self._retained.append(ranking)
        elif is_included and support:
            self._weighted_results.append((support if self._average == "weighted" else 1, results))
        return results

    def compute_results(self, has_probabilities: bool) -> MetricResults:
        if self._retained:
            sides = zip(*((ranking.positives, ranking.negatives) for ranking in self._retained), strict=True)
            self._weighted_results = [(1, self._estimate_rank_metrics(Ranking(*map(SortedScores.merge, sides))))]
        results = {name: to_metric_results(self._average_rank_metric(name), name)[0] for name in self._rank_formulas}
        return results | {
            name: to_metric_results(self._estimate_loss(name), name)[0]
            if has_probabilities
            else make_undefined_metric(NOT_PROBABILITIES)
            for name in self._losses
        }

    def _estimate_rank_metrics(self, ranking: Ranking) -> MetricResults:
        """Only ROC AUC gets an interval: the bias of the others in small classes would not average out."""
        return {
            name: estimate_score_metric(ranking, get_metric(name), self._z)
            if isinstance(formula, RocAuc)
            else {"value": formula.compute(ranking), "low": None, "high": None}
            for name, formula in self._rank_formulas.items()
        }

    def _average_rank_metric(self, name: str) -> Estimate:
        """Double the variance of independent classes, because they share their cases; for two classes that is exact."""
        weights = np.array([weight for weight, _ in self._weighted_results], float)
        if not len(weights):
            return make_undefined_estimate()
        estimates = np.hstack([to_estimate(results[name])[:3] for _, results in self._weighted_results])
        values, lows, highs = estimates * weights / weights.sum()
        value = np.minimum(values.sum(keepdims=True), 1)
        low, high = value - np.linalg.norm(values - lows) * 2**0.5, value + np.linalg.norm(highs - values) * 2**0.5
        return Estimate(value, np.maximum(low, 0), np.minimum(high, 1), _BIASED_AVERAGE)

    def _estimate_loss(self, name: str) -> Estimate:
        """The scores of the wrong classes at most double the loss of the actual class, and so its margins."""
        loss, moments = self._losses[name], self._moments[name]
        estimate = loss.estimate_from_moments(moments, self._z)
        if not loss.sums_over_classes:
            return estimate
        value = estimate.value + safe_divide(self._negative_losses[name], moments[0])
        low, high = (np.clip(value + 2 * (end - estimate.value), 0, 2 * loss.maximum) for end in estimate[1:3])
        scale = 0.5 if self._class_count == 2 else 1  # as in scikit-learn, two classes give the binary value
        is_unbounded = value > 2.02 * estimate.value + 1e-4
        return Estimate(value * scale, low * scale, high * scale).withhold_interval(is_unbounded, _NOT_NORMALIZED)
