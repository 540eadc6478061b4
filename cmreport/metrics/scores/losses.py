"""Metrics that are the mean of a loss over the cases: the Brier score and log loss.

The registry instantiates `MeanLoss`, so this module imports NumPy lazily.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import override

lazy import numpy as np

from cmreport.metrics.scores.rank_metrics import InfluenceFunction, ScoreFormula
from cmreport.utils.array_types import FloatArray, Mask, ScoreArray
lazy from cmreport.metrics.intervals import Estimate, compute_gamma_quantile, make_wald_estimate, safe_divide
lazy from cmreport.metrics.scores.ranking import SQUARED_WEIGHT, Ranking, SortedScores

# Of the probabilities of one class, whether the cases belong to it, and the machine epsilon of the score column.
type LossFunction = Callable[[FloatArray, bool, float], FloatArray]


def compute_squared_error(probabilities: FloatArray, is_positive: bool, _: float) -> FloatArray:
    return np.square(1 - probabilities if is_positive else probabilities)


def compute_log_loss(probabilities: FloatArray, is_positive: bool, epsilon: float) -> FloatArray:
    """Clip the probability of the truth as scikit-learn does."""
    return -np.log((probabilities if is_positive else 1 - probabilities).clip(epsilon, 1 - epsilon))


@dataclass(frozen=True)
class MeanLoss(ScoreFormula):
    compute_loss: LossFunction
    maximum: float
    sums_over_classes: bool = False  # with class scores, the loss also covers the scores of the wrong classes
    interval_method = "gamma"

    def compute_moments(self, side: SortedScores, is_positive: bool) -> FloatArray:
        """Return the sums of w, w·loss, w², w²·loss and w²·loss² over the cases of one class."""
        moments = np.array([side.total_weight, 0, side.total_squared_weight, 0, 0])
        for chunk in side.iter_probabilities():
            losses = self.compute_loss(chunk.probabilities, is_positive, _get_epsilon(side.scores))
            total = chunk.sum_weighted(losses)
            moments[1] += total
            moments[3] += total if chunk.sums is None else chunk.sum_weighted(losses, SQUARED_WEIGHT)
            moments[4] += chunk.sum_weighted(losses * losses, SQUARED_WEIGHT)
        return moments

    def sum_negative_losses(self, negatives: SortedScores) -> float:
        return sum(
            chunk.sum_weighted(self.compute_loss(chunk.probabilities, False, _get_epsilon(negatives.scores)))
            for chunk in negatives.iter_probabilities()
        )

    @override
    def estimate(self, ranking: Ranking, z: float) -> Estimate:
        return self.estimate_from_moments(self._compute_ranking_moments(ranking), z)

    def estimate_from_moments(self, moments: FloatArray, z: float) -> Estimate:
        """Return Fay and Feuer's gamma interval, which allows for one unobserved confident error or perfect score."""
        weight, loss, squared_weight, first_moment, second_moment = moments[:, None]
        mean = safe_divide(loss, weight)
        variance = safe_divide(
            np.maximum(second_moment - 2 * mean * first_moment + mean**2 * squared_weight, 0), weight**2
        )
        sample_size = safe_divide(weight**2, squared_weight)
        increment, decrement = self._compute_increment(sample_size), mean / (sample_size + 1)
        low = compute_gamma_quantile(mean - decrement, variance + decrement**2, -z)
        high = compute_gamma_quantile(mean + increment, variance + increment**2, z)
        return Estimate(mean, low, np.minimum(high, self.maximum))

    @override
    def make_influence_function(self, ranking: Ranking) -> InfluenceFunction:
        weight, loss, *_ = self._compute_ranking_moments(ranking)

        def get_influences(scores: ScoreArray, is_positive: Mask) -> FloatArray:
            probabilities = scores.astype(float).clip(0, 1)
            positive, negative = (
                self.compute_loss(probabilities, side, _get_epsilon(scores)) for side in (True, False)
            )
            return (np.where(is_positive, positive, negative) - loss / weight) / weight

        return get_influences

    @override
    def estimate_difference(
        self, first: Estimate, second: Estimate, covariance: FloatArray, ranking: Ranking, z: float
    ) -> Estimate:
        """Add one unobserved confident error to the variance of the mean difference."""
        squared_weight = ranking.positives.total_squared_weight + ranking.negatives.total_squared_weight
        increment = self._compute_increment(np.array([ranking.total_weight**2 / squared_weight]))
        difference = first.value - second.value
        variance = covariance.trace() - 2 * covariance[0, 1] + increment**2
        return make_wald_estimate(difference, difference, variance, z, self.maximum)

    def _compute_increment(self, sample_size: FloatArray) -> FloatArray:
        """Return the increase in the mean from one case whose truth has the probability 1 / (n + 1)."""
        return self.compute_loss(1 / (sample_size + 1), True, 0) / sample_size

    def _compute_ranking_moments(self, ranking: Ranking) -> FloatArray:
        return self.compute_moments(ranking.positives, True) + self.compute_moments(ranking.negatives, False)


def _get_epsilon(scores: ScoreArray) -> float:
    return float(np.finfo(scores.dtype).eps)
