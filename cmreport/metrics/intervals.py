"""Estimates with confidence intervals: Wilson's interval, and intervals derived from those of other estimates."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cmreport.utils.array_types import FloatArray, Mask
from cmreport.utils.messages import Message


class Estimate(NamedTuple):
    """An undefined value is NaN. `interval_reason` applies to the elements that have a value and NaN ends."""

    value: FloatArray
    low: FloatArray
    high: FloatArray
    interval_reason: Message | None = None

    def withhold_interval(self, where: Mask, reason: Message) -> Estimate:
        if not where.any():
            return self
        return Estimate(self.value, np.where(where, np.nan, self.low), np.where(where, np.nan, self.high), reason)


def make_undefined_estimate() -> Estimate:
    undefined = np.array([np.nan])
    return Estimate(undefined, undefined, undefined)


def compute_z_score(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def safe_divide(numerator: ArrayLike, denominator: ArrayLike) -> FloatArray:
    """Return the quotient; NaN where `denominator` is not positive."""
    denominator = np.asarray(denominator, float)
    return np.asarray(numerator, float) / np.where(denominator > 0, denominator, np.nan)


def replace_nan(values: FloatArray) -> FloatArray:
    """Replace NaN with 0; on small arrays this is several times faster than `np.nan_to_num`."""
    return np.where(np.isnan(values), 0, values)


def compute_wilson_interval(
    proportion: FloatArray, trials: FloatArray, z: float | FloatArray
) -> tuple[FloatArray, FloatArray]:
    """This form of the formula gives exactly 0 and 1 at those proportions, and never exceeds them."""
    proportion, shrinkage = np.minimum(np.maximum(proportion, 0), 1), safe_divide(z * z / 2, trials)
    complement = 1 - proportion
    margin = shrinkage + np.sqrt(shrinkage * (shrinkage + 2 * proportion * complement))
    return proportion**2 / (proportion + margin), 1 - complement**2 / (complement + margin)


def estimate_proportion(successes: ArrayLike, trials: ArrayLike, z: float) -> Estimate:
    proportion = safe_divide(successes, trials)
    return Estimate(proportion, *compute_wilson_interval(proportion, np.asarray(trials, float), z))


def compute_gamma_quantile(mean: FloatArray, variance: FloatArray, z: float) -> FloatArray:
    """Approximate the quantile by Wilson and Hilferty's cube."""
    relative_variance = np.nan_to_num(safe_divide(variance, mean**2))
    return mean * np.maximum(1 - relative_variance / 9 + z * np.sqrt(relative_variance) / 3, 0) ** 3


def compute_poisson_bound(wilson_low: FloatArray, proportion: FloatArray, trials: FloatArray, z: float) -> FloatArray:
    """Return the lower end of a proportion. With up to three successes, `wilson_low` is too high."""
    poisson_low = compute_gamma_quantile(proportion, safe_divide(proportion, trials), -z)
    poisson_low = poisson_low.clip(wilson_low / 10, wilson_low)  # the approximation is 0 for a large z
    return np.where(proportion * trials <= 3 + 1e-9, poisson_low, wilson_low)


def make_wald_estimate(value: FloatArray, centre: FloatArray, variance: FloatArray, z: float, limit: float) -> Estimate:
    """Return an interval around `centre` that contains `value` and lies within ±`limit`."""
    half_width = z * np.sqrt(variance)
    low, high = np.minimum(centre - half_width, value), np.maximum(centre + half_width, value)
    return Estimate(value, np.maximum(low, -limit), np.minimum(high, limit))


def estimate_correlated_difference(first: Estimate, second: Estimate, correlation: float | FloatArray) -> Estimate:
    """Return first - second, by the method of variance estimates recovery (MOVER)."""

    def combine_margins(first_margin: FloatArray, second_margin: FloatArray) -> FloatArray:
        covariance = correlation * first_margin * second_margin
        return np.sqrt(np.maximum(first_margin**2 + second_margin**2 - 2 * covariance, 0))

    difference = first.value - second.value
    low = difference - combine_margins(first.value - first.low, second.high - second.value)
    high = difference + combine_margins(first.high - first.value, second.value - second.low)
    return Estimate(difference, low, high, first.interval_reason or second.interval_reason)


def estimate_independent_difference(first: Estimate, second: Estimate) -> Estimate:
    """Return first - second. For two proportions this is Newcombe's interval."""
    return estimate_correlated_difference(first, second, 0)


def estimate_independent_ratio(numerator: Estimate, denominator: Estimate) -> Estimate:
    """Return the ratio of two non-negative estimates, with Donner and Zou's MOVER interval."""
    low = _compute_ratio_lower_bound(numerator, denominator)
    high = safe_divide(1, _compute_ratio_lower_bound(denominator, numerator))
    reason = numerator.interval_reason or denominator.interval_reason
    return Estimate(safe_divide(numerator.value, denominator.value), low, high, reason)


def estimate_at_prevalence(recall: Estimate, specificity: Estimate, prevalence: float) -> dict[str, Estimate]:
    """Return precision and NPV in a population with the given `prevalence`."""
    return {
        "precision": _estimate_predictive_value(recall, specificity, prevalence),
        "npv": _estimate_predictive_value(specificity, recall, 1 - prevalence),
    }


def _estimate_predictive_value(recall: Estimate, other_recall: Estimate, prior: float) -> Estimate:
    """Apply Bayes' rule to the interval of the likelihood ratio, which may be 0 or infinite."""
    error_rate = Estimate(1 - other_recall.value, 1 - other_recall.high, 1 - other_recall.low)
    lowest_ratio = _compute_ratio_lower_bound(recall, error_rate)
    lowest_inverse_ratio = _compute_ratio_lower_bound(error_rate, recall)
    return Estimate(
        safe_divide(prior * recall.value, prior * recall.value + (1 - prior) * error_rate.value),
        safe_divide(prior * lowest_ratio, prior * lowest_ratio + 1 - prior),
        safe_divide(prior, prior + (1 - prior) * lowest_inverse_ratio),
        recall.interval_reason or other_recall.interval_reason,
    )


def _compute_ratio_lower_bound(numerator: Estimate, denominator: Estimate) -> FloatArray:
    """Return the ratio r at which the MOVER interval of numerator - r × denominator starts at 0."""
    product = numerator.value * denominator.value
    constant = numerator.low * (2 * numerator.value - numerator.low)
    quadratic = denominator.high * (2 * denominator.value - denominator.high)
    root = safe_divide(constant, product + np.sqrt(np.maximum(product**2 - constant * quadratic, 0)))
    return np.where(constant == 0, 0, root)
