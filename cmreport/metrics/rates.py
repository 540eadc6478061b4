"""Formulas of one class against the rest, with their intervals.

The registry instantiates these classes, so this module imports NumPy lazily.
"""

from dataclasses import dataclass
from typing import ClassVar, Self, override

lazy import numpy as np

from cmreport.utils.array_types import FloatArray
lazy from cmreport.metrics.confusion import BinaryCounts, compute_case_weights, has_unequal_weights
lazy from cmreport.metrics.intervals import (
    Estimate,
    compute_poisson_bound,
    compute_wilson_interval,
    estimate_independent_difference,
    estimate_independent_ratio,
    safe_divide,
)

type CellWeights = tuple[float, ...]  # of tp, fn, fp and tn


@dataclass(frozen=True)
class Rate:
    """successes / (successes + failures), each a weighted sum of cells. Covers all proportions and F-scores."""

    success_weights: CellWeights
    failure_weights: CellWeights
    interval_method: ClassVar[str] = "wilson"

    @classmethod
    def from_cells(cls, successes: str, failures: str) -> Self:
        """Return the proportion whose successes and failures are the named cells, such as "tp tn"."""
        cells = ("tp", "fn", "fp", "tn")
        return cls(*(tuple(int(cell in names.split()) for cell in cells) for names in (successes, failures)))

    def count_successes(self, counts: BinaryCounts) -> FloatArray:
        return _sum_weighted_cells(self.success_weights, counts)

    def count_failures(self, counts: BinaryCounts) -> FloatArray:
        return _sum_weighted_cells(self.failure_weights, counts)

    def count_cases(self, counts: BinaryCounts) -> FloatArray:
        is_used = tuple(map(any, zip(self.success_weights, self.failure_weights, strict=True)))
        return _sum_weighted_cells(is_used, counts)

    def compute(self, counts: BinaryCounts) -> FloatArray:
        successes = self.count_successes(counts)
        return safe_divide(successes, successes + self.count_failures(counts))

    def compute_gradient(self, counts: BinaryCounts) -> FloatArray:
        """Return the partial derivatives by tp, fn, fp and tn, along the first axis."""
        value = self.compute(counts)
        weights = zip(self.success_weights, self.failure_weights, strict=True)
        numerators = [success * (1 - value) - failure * value for success, failure in weights]
        return safe_divide(numerators, self.count_successes(counts) + self.count_failures(counts))

    def estimate(
        self, counts: BinaryCounts, squares: BinaryCounts, z: float, use_poisson_bounds: bool = False
    ) -> Estimate:
        """Return Wilson's interval for successes against effective failures, transformed to the metric's scale.

        Ratios and unequal weights amplify its error at very small counts, so they use the Poisson bounds there.
        """
        effective = self.compute_effective_counts(counts, squares)
        failure_weight, successes = self._compute_failure_weight(effective), self.count_successes(effective)
        is_unequal = np.False_ if effective is counts else has_unequal_weights(counts, squares)
        if is_unequal.any():  # an empty cell may stand for many cases, and so may dominate the failures
            empty_cell_weight = np.max((np.array(counts) == 0) * np.array(self.failure_weights)[:, None], axis=0)
            failure_weight = np.maximum(failure_weight, empty_cell_weight * is_unequal)
        trials = successes + self.count_failures(effective) / failure_weight
        proportion = safe_divide(successes, trials)
        low, high = compute_wilson_interval(proportion, trials, z)
        if (is_bounded := is_unequal | use_poisson_bounds).any():
            low = np.where(is_bounded, compute_poisson_bound(low, proportion, trials, z), low)
            high = np.where(is_bounded, 1 - compute_poisson_bound(1 - high, 1 - proportion, trials, z), high)
        low, high = (end / (end + failure_weight * (1 - end)) for end in (low, high))
        return Estimate(self.compute(counts), low, high)

    def compute_effective_counts(
        self, counts: BinaryCounts, squares: BinaryCounts, min_empty_weights: FloatArray | float = 0
    ) -> BinaryCounts:
        """Scale weighted `counts` to the unweighted sample size that gives the same variance."""
        if np.array_equal(counts, squares):
            return counts
        cells, case_weights = np.array(counts), compute_case_weights(counts, squares, min_empty_weights)
        padded = cells + case_weights / 2
        variances = padded * self.compute_gradient(BinaryCounts(*padded)) ** 2
        return BinaryCounts(*cells * safe_divide(variances.sum(0), (variances * case_weights).sum(0)))

    def _compute_failure_weight(self, counts: BinaryCounts) -> FloatArray | float:
        """Return the weight of a typical failure: failures divided by it have the variance of a count."""
        if {*self.failure_weights} <= {0, 1}:
            return 1
        padded = BinaryCounts(*(cell + 0.5 for cell in counts))
        squared_weights = tuple(weight**2 for weight in self.failure_weights)
        return _sum_weighted_cells(squared_weights, padded) / self.count_failures(padded)


class ValueRate(Rate):
    """A rate whose weights are amounts of money or other values, which are often heavy-tailed."""

    @override
    def estimate(
        self, counts: BinaryCounts, squares: BinaryCounts, z: float, use_poisson_bounds: bool = False
    ) -> Estimate:
        """Each end allows for one unobserved large case on the other side."""
        large_value = safe_divide(self.count_cases(squares), self.count_cases(counts))
        ends = []
        for weights in (self.failure_weights, self.success_weights):
            added = np.outer(weights, large_value)
            ends.append(
                super().estimate(
                    BinaryCounts(*counts + added), BinaryCounts(*squares + added**2), z, use_poisson_bounds
                )
            )
        return Estimate(self.compute(counts), ends[0].low, ends[1].high)


@dataclass(frozen=True)
class RateMean:
    """The mean of two rates over disjoint cases, or the one that is defined."""

    first: Rate
    second: Rate
    interval_method: ClassVar[str] = "newcombe"

    def compute(self, counts: BinaryCounts) -> FloatArray:
        first, second = self.first.compute(counts), self.second.compute(counts)
        return np.where(np.isnan(first + second), np.fmax(first, second), (first + second) / 2)

    def estimate(self, counts: BinaryCounts, squares: BinaryCounts, z: float) -> Estimate:
        """Combine Wilson's intervals, because the jackknife variance of a class without errors is 0."""
        first, second = (rate.estimate(counts, squares, z) for rate in (self.first, self.second))
        total = estimate_independent_difference(first, Estimate(-second.value, -second.high, -second.low))
        value, low, high = np.where(np.isnan(total.value), np.fmax(first[:3], second[:3]), np.divide(total[:3], 2))
        return Estimate(value, low, high)


@dataclass(frozen=True)
class RateRatio:
    """The ratio of two rates over disjoint cases."""

    numerator: Rate
    denominator: Rate
    interval_method: ClassVar[str] = "mover"

    def compute(self, counts: BinaryCounts) -> FloatArray:
        return safe_divide(self.numerator.compute(counts), self.denominator.compute(counts))

    def compute_gradient(self, counts: BinaryCounts) -> FloatArray:
        numerator, denominator = (rate.compute_gradient(counts) for rate in (self.numerator, self.denominator))
        return safe_divide(numerator - self.compute(counts) * denominator, self.denominator.compute(counts))

    def estimate(self, counts: BinaryCounts, squares: BinaryCounts, z: float) -> Estimate:
        rates = self.numerator, self.denominator
        return estimate_independent_ratio(
            *(rate.estimate(counts, squares, z, use_poisson_bounds=True) for rate in rates)
        )


def _sum_weighted_cells(weights: CellWeights, counts: BinaryCounts) -> FloatArray:
    """Skip weights of 0 and 1, because a threshold search passes millions of counts."""
    first, *others = (
        cell if weight == 1 else weight * cell for weight, cell in zip(weights, counts, strict=True) if weight
    )
    return sum(others, first)
