"""Metrics of the order of the scores: ROC AUC and average precision.

Variances come from influence values: the derivative of the metric by the weight of one case.
The registry instantiates these classes, so this module imports NumPy lazily.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple, override

lazy import numpy as np

from cmreport.utils.array_types import FloatArray, Mask, ScoreArray
lazy from cmreport.metrics.intervals import (
    Estimate,
    compute_wilson_interval,
    estimate_correlated_difference,
    make_wald_estimate,
    safe_divide,
)
lazy from cmreport.metrics.scores.ranking import SQUARED_WEIGHT, Ranking

type InfluenceFunction = Callable[[ScoreArray, Mask], FloatArray]  # of each case's score and whether it is positive


class ScoreFormula(ABC):
    """A metric of the scores of a binary task."""

    interval_method: ClassVar[str]

    @abstractmethod
    def estimate(self, ranking: Ranking, z: float) -> Estimate: ...

    @abstractmethod
    def make_influence_function(self, ranking: Ranking) -> InfluenceFunction: ...

    def estimate_difference(
        self, first: Estimate, second: Estimate, covariance: FloatArray, ranking: Ranking, z: float
    ) -> Estimate:
        """Return first - second on the same cases, given the 2 × 2 `covariance` of their influence values."""
        correlation = safe_divide(covariance[0, 1], np.sqrt(covariance[0, 0] * covariance[1, 1]))
        size = min(ranking.positives.effective_size, ranking.negatives.effective_size)
        shrinkage = size / (size + 2)  # a small class overestimates the correlation
        return estimate_correlated_difference(first, second, np.nan_to_num(correlation) * shrinkage)


class StepInfluences(NamedTuple):
    """Influence values that change only at the thresholds of a ranking."""

    positive: FloatArray  # at each threshold
    tied_negative: FloatArray  # at each threshold
    other_negative: FloatArray  # below, between and above the thresholds


class RankFormula(ScoreFormula):
    @abstractmethod
    def compute(self, ranking: Ranking) -> float: ...

    @abstractmethod
    def compute_influences(self, ranking: Ranking, value: float) -> StepInfluences: ...

    def compute_variance(self, ranking: Ranking, value: float) -> float:
        """Return NaN unless both classes have more than one case."""
        if min(ranking.positives.effective_size, ranking.negatives.effective_size) <= 1 + 1e-9:
            return np.nan
        influences = self._compute_unbiased_influences(ranking, value)
        return float(
            np.sum(ranking.sum_tied_positives(SQUARED_WEIGHT) * influences.positive**2)
            + np.sum(ranking.sum_tied_negatives(SQUARED_WEIGHT) * influences.tied_negative**2)
            + np.sum(ranking.sum_negatives_between(SQUARED_WEIGHT) * influences.other_negative**2)
        )

    @override
    def make_influence_function(self, ranking: Ranking) -> InfluenceFunction:
        influences = self._compute_unbiased_influences(ranking, self.compute(ranking))

        def get_influences(scores: ScoreArray, is_positive: Mask) -> FloatArray:
            index = np.searchsorted(ranking.thresholds, scores)
            is_tied = ranking.thresholds.take(index, mode="clip") == scores
            negative = np.where(
                is_tied, influences.tied_negative.take(index, mode="clip"), influences.other_negative[index]
            )
            return np.where(is_positive, influences.positive.take(index, mode="clip"), negative)

        return get_influences

    def _compute_unbiased_influences(self, ranking: Ranking, value: float) -> StepInfluences:
        """Apply Bessel's correction within each class."""
        influences = self.compute_influences(ranking, value)
        sizes = ranking.positives.effective_size, ranking.negatives.effective_size
        positive_factor, negative_factor = ((size / (size - 1)) ** 0.5 if size > 1 + 1e-9 else 1 for size in sizes)
        return StepInfluences(
            influences.positive * positive_factor,
            influences.tied_negative * negative_factor,
            influences.other_negative * negative_factor,
        )


class RocAuc(RankFormula):
    """The variance of its influence values is DeLong's."""

    interval_method = "delong"

    @override
    def compute(self, ranking: Ranking) -> float:
        return _average_over_positives(ranking, _compute_placement_values(ranking))

    @override
    def compute_influences(self, ranking: Ranking, value: float) -> StepInfluences:
        positive_weight, negative_weight = ranking.positives.total_weight, ranking.negatives.total_weight
        recall = np.append(ranking.counts.tp, 0) / positive_weight
        return StepInfluences(
            (_compute_placement_values(ranking) - value) / positive_weight,
            ((recall[:-1] + recall[1:]) / 2 - value) / negative_weight,
            (recall - value) / negative_weight,
        )

    @override
    def estimate(self, ranking: Ranking, z: float) -> Estimate:
        auc = self.compute(ranking)
        return self.estimate_from_variance(ranking, auc, self.compute_variance(ranking, auc), z)

    def estimate_from_variance(self, ranking: Ranking, auc: float, variance: float, z: float) -> Estimate:
        """Use the logit scale, with the larger of `variance` and Hanley and McNeil's variance."""
        value = np.array([auc])
        m, n = ranking.positives.effective_size, ranking.negatives.effective_size
        if not 1e-15 < auc < 1 - 1e-15:
            return Estimate(value, *compute_wilson_interval(value, np.array([min(m, n)]), z))
        bernoulli_variance = auc * (1 - auc)
        hanley_factor = (1 + (m - 1) * (1 - auc) / (2 - auc) + (n - 1) * auc / (1 + auc)) / (m * n)
        standard_error = np.sqrt(np.fmax(bernoulli_variance * hanley_factor, variance))
        half_width = min(z * standard_error / bernoulli_variance, 700)  # exp overflows beyond
        low, high = (value / (auc + (1 - auc) * np.exp(shift)) for shift in (half_width, -half_width))
        return Estimate(value, low, high)

    @override
    def estimate_difference(
        self, first: Estimate, second: Estimate, covariance: FloatArray, ranking: Ranking, z: float
    ) -> Estimate:
        """Add one unobserved case to the smaller class, because DeLong's variance is too low in small samples."""
        padding = (0.5 / min(ranking.positives.effective_size, ranking.negatives.effective_size)) ** 2
        difference = first.value - second.value
        variance = covariance.trace() - 2 * covariance[0, 1] + padding
        return make_wald_estimate(difference, difference, variance, z, limit=1)


class AveragePrecision(RankFormula):
    interval_method = "influence"

    @override
    def compute(self, ranking: Ranking) -> float:
        return _average_over_positives(ranking, _compute_precisions(ranking))

    @override
    def compute_influences(self, ranking: Ranking, value: float) -> StepInfluences:
        """A case changes the precision at every threshold up to its score."""
        precision, positive_weight = _compute_precisions(ranking), ranking.positives.total_weight
        leverage = np.nan_to_num(safe_divide(ranking.sum_tied_positives(), ranking.counts.tp + ranking.counts.fp))
        negative = -np.cumsum(leverage * precision) / positive_weight
        positive = (precision - value + np.cumsum(leverage * (1 - precision))) / positive_weight
        return StepInfluences(positive, negative, np.append(0, negative))

    @override
    def estimate(self, ranking: Ranking, z: float) -> Estimate:
        """Return Wilson's interval at the sample size that gives the variance, at most the number of positives."""
        value = self.compute(ranking)
        trials = safe_divide([value * (1 - value)], self.compute_variance(ranking, value))
        trials = np.fmin(np.where(trials > 0, trials, np.nan), ranking.positives.effective_size)
        return Estimate(np.array([value]), *compute_wilson_interval(np.array([value]), trials, z))


def _compute_placement_values(ranking: Ranking) -> FloatArray:
    """Return the share of the negatives below each threshold; a tie counts half."""
    return safe_divide(ranking.counts.tn + ranking.sum_tied_negatives() / 2, ranking.negatives.total_weight)


def _compute_precisions(ranking: Ranking) -> FloatArray:
    return np.fmax(safe_divide(ranking.counts.tp, ranking.counts.tp + ranking.counts.fp), 0)


def _average_over_positives(ranking: Ranking, values: FloatArray) -> float:
    total_weight = ranking.positives.total_weight
    return min(float((ranking.sum_tied_positives() * values).sum()) / total_weight, 1.0) if total_weight else np.nan
