"""Calibration: predicted probabilities against observed rates, in bins of equal width.

The registry instantiates `CalibrationError`, so this module imports NumPy lazily.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self, override

lazy import numpy as np

from cmreport.metrics.scores.rank_metrics import InfluenceFunction, ScoreFormula
from cmreport.utils.array_types import FloatArray
lazy from cmreport.metrics.intervals import Estimate, estimate_proportion, make_undefined_estimate, safe_divide
lazy from cmreport.metrics.scores.ranking import SQUARED_WEIGHT, WEIGHT, Ranking

BIN_COUNT = 10
BIN_EDGES = tuple(index / BIN_COUNT for index in range(BIN_COUNT + 1))
_CERTAIN_SIGN_Z = 2.5  # a bin's gap within this many standard errors of 0 may have the wrong sign


@dataclass(frozen=True)
class CalibrationBins:
    """Sums over each non-empty bin."""

    weight: FloatArray
    squared_weight: FloatArray
    positive_weight: FloatArray
    weighted_scores: FloatArray

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> Self:
        edges, sums = np.array(BIN_EDGES), []
        for side in (ranking.positives, ranking.negatives):
            boundaries = side.find_bin_boundaries(edges)
            weighted_scores = [
                sum(chunk.sum_weighted(chunk.probabilities) for chunk in side.iter_probabilities(start, stop))
                for start, stop in pairwise(boundaries.tolist())
            ]
            weight, squared_weight = (np.diff(side.sum_before(boundaries, row)) for row in (WEIGHT, SQUARED_WEIGHT))
            sums.append(np.array([weight, squared_weight, weighted_scores]))
        is_filled = sums[0][0] + sums[1][0] > 0
        weight, squared_weight, weighted_scores = (sums[0] + sums[1])[:, is_filled]
        return cls(weight, squared_weight, sums[0][0, is_filled], np.asarray(weighted_scores))

    @cached_property
    def predicted(self) -> FloatArray:
        return np.clip(self.weighted_scores / self.weight, 0, 1)

    @cached_property
    def observed(self) -> FloatArray:
        return self.positive_weight / self.weight

    @property
    def gaps(self) -> FloatArray:
        """Each bin's contribution to the mean of predicted - observed."""
        return (self.predicted - self.observed) * self.weight / self.weight.sum()

    @property
    def gap_variances(self) -> FloatArray:
        """Use the predicted rate where it gives the larger variance, as in a bin without positives."""
        variances = np.maximum(self.observed * (1 - self.observed), self.predicted * (1 - self.predicted))
        return (variances + (self.predicted - self.observed) ** 2) * self.squared_weight / self.weight.sum() ** 2

    def estimate_observed(self, z: float) -> Estimate:
        trials = safe_divide(self.weight**2, self.squared_weight)
        return estimate_proportion(self.observed * trials, trials, z)

    def estimate_error(self, z: float) -> Estimate:
        """Return the mean absolute gap. Noise biases it upwards, so the lower end is extended by that bias."""
        if not len(self.weight):
            return make_undefined_estimate()
        gaps, standard_errors = np.abs(self.gaps), np.sqrt(self.gap_variances)
        bias = math.sqrt(2 / math.pi) * standard_errors[gaps < _CERTAIN_SIGN_Z * standard_errors].sum()
        value, half_width = gaps.sum(keepdims=True), z * np.linalg.norm(standard_errors)
        unobserved_error = self.squared_weight.sum() / self.weight.sum() ** 2 * z * z / 2
        low, high = value - bias - half_width, value + half_width + unobserved_error
        return Estimate(value, np.maximum(low, 0), np.minimum(high, 1))


class CalibrationError(ScoreFormula):
    interval_method = "normal"

    @override
    def estimate(self, ranking: Ranking, z: float) -> Estimate:
        return CalibrationBins.from_ranking(ranking).estimate_error(z)

    @override
    def make_influence_function(self, ranking: Ranking) -> InfluenceFunction:
        """The absolute gap has no derivative at 0, so two models are compared as if they were independent."""
        return lambda scores, _: np.zeros(len(scores))
