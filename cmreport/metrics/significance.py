"""Exact tests. They are summed here because importing scipy.stats would double the time of a small build."""

from collections.abc import Callable, Sequence
from math import ceil, exp, floor, lgamma, log, sqrt

import numpy as np

from cmreport.metrics.confusion import BinaryCounts, has_unequal_weights
from cmreport.metrics.definition import MetricDefinition
from cmreport.metrics.intervals import safe_divide
from cmreport.metrics.rates import Rate
from cmreport.utils.array_types import FloatArray

_ROUNDING_TOLERANCE = 1e-6
_UNEQUAL_WEIGHT_FACTOR = 0.9  # effective counts understate skewness: without it, the false alarm rate reached 5.7%


def compute_mcnemar_p_value(only_first_correct: int, only_second_correct: int) -> float:
    """Return the two-sided exact p-value for the cases that exactly one of two models predicts correctly."""
    trials, observed = only_first_correct + only_second_correct, min(only_first_correct, only_second_correct)
    if trials - 2 * observed <= 1:
        return 1.0
    log_probability = _compute_log_binomial(trials, observed) - trials * log(2)
    tail = _sum_lower_tail(observed, 0, trials / 2, sqrt(trials) / 2, log_probability, lambda k: k / (trials - k + 1))
    return min(1.0, 2 * tail)


def compute_fisher_p_value(successes: float, failures: float, other_successes: float, other_failures: float) -> float:
    """Return the one-sided exact p-value for a group having a lower success rate than the others.

    Effective counts are fractional, and each is rounded in the group's favour.
    """
    successes, other_failures = ceil(successes - _ROUNDING_TOLERANCE), ceil(other_failures - _ROUNDING_TOLERANCE)
    failures, other_successes = floor(failures + _ROUNDING_TOLERANCE), floor(other_successes + _ROUNDING_TOLERANCE)
    trials, all_successes, all_failures = successes + failures, successes + other_successes, failures + other_failures
    if not (trials and all_successes and all_failures):
        return 1.0
    rate = all_successes / (all_successes + all_failures)
    log_probability = (
        _compute_log_binomial(all_successes, successes)
        + _compute_log_binomial(all_failures, failures)
        - _compute_log_binomial(all_successes + all_failures, trials)
    )
    return _sum_lower_tail(
        successes,
        max(0, trials - all_failures),
        trials * rate,
        sqrt(trials * rate * (1 - rate)),
        log_probability,
        lambda k: k * (all_failures - trials + k) / ((all_successes - k + 1) * (trials - k + 1)),
    )


def adjust_holm(p_values: FloatArray) -> FloatArray:
    """Adjust `p_values`, of any shape, for the family-wise error rate. NaN is no test, and stays NaN."""
    test_count = np.count_nonzero(~np.isnan(p_values))
    order = np.argsort(p_values, axis=None, kind="stable")[:test_count]
    adjusted = np.full(p_values.shape, np.nan)
    adjusted.flat[order] = np.maximum.accumulate(p_values.flat[order] * np.arange(test_count, 0, -1))
    return np.minimum(adjusted, 1)


def compare_groups_with_rest(
    metrics: Sequence[MetricDefinition], counts: BinaryCounts, squares: BinaryCounts, group_index: int | None = None
) -> dict[str, FloatArray]:
    """Return, for each metric, each group's p-value for being worse than all other groups together.

    Holm's correction covers all metrics and groups. With `group_index`, only that group is tested.
    """
    p_values = np.full((len(metrics), len(counts.tp)), np.nan)
    for metric_index, metric in enumerate(metrics):
        tables = _build_fisher_tables(metric, counts, squares)
        for index in range(len(tables)) if group_index is None else [group_index]:
            if not np.isnan(tables[index]).any():
                p_values[metric_index, index] = compute_fisher_p_value(*tables[index].tolist())
    return dict(zip((metric.name for metric in metrics), adjust_holm(p_values), strict=True))


def _build_fisher_tables(metric: MetricDefinition, counts: BinaryCounts, squares: BinaryCounts) -> FloatArray:
    """Return the arguments of `compute_fisher_p_value` for each group; NaN where a rate is undefined."""
    rate = metric.rate
    if metric.lower_is_better:
        rate = Rate(rate.failure_weights, rate.success_weights)
    pooled_weights = safe_divide(np.array(squares).sum(1), np.array(counts).sum(1))[:, None]
    group = rate.compute_effective_counts(counts, squares, pooled_weights)
    rest = rate.compute_effective_counts(sum_other_groups(counts), sum_other_groups(squares), pooled_weights)
    columns = [count(side) for side in (group, rest) for count in (rate.count_successes, rate.count_failures)]
    factor = np.where(has_unequal_weights(counts, squares), _UNEQUAL_WEIGHT_FACTOR, 1)
    return np.where(np.isnan(rate.compute(group) + rate.compute(rest)), np.nan, columns * factor).T


def sum_other_groups(counts: BinaryCounts) -> BinaryCounts:
    return BinaryCounts(*(np.maximum(cell.sum() - cell, 0) for cell in counts))


def _compute_log_binomial(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _sum_lower_tail(
    observed: int,
    minimum: int,
    mean: float,
    standard_deviation: float,
    log_probability: float,
    compute_ratio: Callable[[FloatArray], FloatArray],
) -> float:
    """Return P(X ≤ observed), given log P(X = observed) and the ratio P(k-1) / P(k)."""
    half_width = 12 * standard_deviation + 50  # terms further from the mean are negligible
    if observed > mean + half_width:
        return 1.0
    values = np.arange(observed, max(minimum, int(min(observed, mean) - half_width)), -1, dtype=float)
    log_terms = log_probability + np.log(compute_ratio(values)).cumsum()
    return min(1.0, exp(log_probability) + float(np.exp(log_terms).sum()))
