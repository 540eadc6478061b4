"""Ratios and differences between the values of a segment."""

from collections.abc import Mapping, Sequence
from math import comb

import numpy as np

from cmreport.analysis.conversion import make_undefined_metric, to_estimate, to_metric_results
from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.metrics.intervals import (
    Estimate,
    compute_z_score,
    estimate_independent_difference,
    estimate_independent_ratio,
)
from cmreport.metrics.registry import FAIRNESS_METRICS
from cmreport.parsing.labels.text import LabelIndex
from cmreport.results.evaluation import Disparity, GroupResults
from cmreport.results.metrics import MetricResult
from cmreport.utils.messages import Message

MIN_REFERENCE_SHARE = 0.02  # of the segment's cases: a smaller value's rate is too noisy to be the default reference

_UNDEFINED_RATE = Message("rate-undefined", "the rate is undefined for this value or for the reference")
_ZERO_REFERENCE = Message("reference-zero", "the rate that it would be divided by is 0")


def add_disparities(groups: Mapping[str, GroupResults], title: str, reference: str | None, confidence: float) -> None:
    """Compare each group with `reference`, or else with the group that is highest on each metric."""
    named = None if reference is None else _find_reference(groups, title, reference)
    # A reference that is selected for being highest makes every pair of groups a candidate.
    test_count = len(FAIRNESS_METRICS) * max(len(groups) - 1 if named else comb(len(groups), 2), 1)
    scale = _compute_bonferroni_scale(test_count, confidence)
    disparities = {
        metric: _compare_with_reference(groups, metric, named or _find_highest(groups, metric), scale)
        for metric in FAIRNESS_METRICS
    }
    for index, group in enumerate(groups.values()):
        group["disparity"] = {metric: by_group[index] for metric, by_group in disparities.items()}


def estimate_extreme_disparity(figures: Sequence[MetricResult], as_ratio: bool, confidence: float) -> MetricResult:
    """Return the lowest value over the highest, or the highest minus the lowest.

    The pair is selected by the data. So the end towards parity comes from intervals that are widened for the number
    of pairs (Bonferroni); the other end is that of the least favourable pair, which needs no correction.
    """
    estimate = _stack_estimates(figures)
    if as_ratio and not estimate.value.max() > 0:
        return make_undefined_metric(_ZERO_REFERENCE)
    widened = _widen_interval(estimate, _compute_bonferroni_scale(comb(len(figures), 2), confidence))
    if as_ratio:
        widened = widened._replace(low=np.maximum(widened.low, 0))
    pairs, widened_pairs = (_compare_pairs(part, as_ratio) for part in (estimate, widened))
    if as_ratio:  # an upper end of NaN is unbounded
        ends = pairs.value.min(), pairs.low.min(), np.fmin.reduce(widened_pairs.high, initial=1)
    else:
        ends = pairs.value.max(), widened_pairs.low.max(initial=0), pairs.high.max()
    value, low, high = np.reshape(ends, (3, 1))
    return to_metric_results(Estimate(value, low, high, estimate.interval_reason), "")[0]


def _compute_bonferroni_scale(test_count: int, confidence: float) -> float:
    """Return the factor on the half-widths of intervals at which `test_count` of them hold together."""
    return compute_z_score(1 - (1 - confidence) / test_count) / compute_z_score(confidence)


def _widen_interval(estimate: Estimate, scale: float) -> Estimate:
    value, low, high, _ = estimate
    return Estimate(value, value - scale * (value - low), value + scale * (high - value))


def _compare_pairs(estimate: Estimate, as_ratio: bool) -> Estimate:
    """Compare every ordered pair of different groups; ratios leave out the pairs that would divide by 0."""
    is_compared = ~np.eye(len(estimate.value), dtype=bool) & ((estimate.value > 0) | (not as_ratio))
    first, second = (
        Estimate(estimate.value[indices], estimate.low[indices], estimate.high[indices])
        for indices in np.nonzero(is_compared)
    )
    return (estimate_independent_ratio if as_ratio else estimate_independent_difference)(first, second)


def _find_reference(groups: Mapping[str, GroupResults], title: str, reference: str) -> str:
    if (name := LabelIndex(groups).find(reference)) is None:
        suggestion, values = format_suggestion(reference, groups), list(groups)
        raise CmreportError(
            "fairness-reference-not-found",
            t"fairness.reference {reference:quoted} is not a value of the segment {title:quoted}, "
            t"which has {values:quoted_list}.{suggestion}",
            key=("segments",),
        )
    return name


def _find_highest(groups: Mapping[str, GroupResults], metric: str) -> str | None:
    """Where no group is large enough, as in a finely crossed segment, all are candidates."""
    values = {name: value for name, group in groups.items() if (value := group["metrics"][metric]["value"]) is not None}
    min_cases = MIN_REFERENCE_SHARE * sum(group["cases"] for group in groups.values())
    return max(values, key=lambda name: (groups[name]["cases"] >= min_cases, values[name]), default=None)


def _compare_with_reference(
    groups: Mapping[str, GroupResults], metric: str, reference: str | None, scale: float
) -> list[Disparity]:
    figures = [group["metrics"][metric] for group in groups.values()]
    index = 0 if reference is None else list(groups).index(reference)
    estimates = _stack_estimates(figures), _stack_estimates([figures[index]])
    ratios = to_metric_results(estimate_independent_ratio(*estimates), "")
    difference_estimate = estimate_independent_difference(*estimates)
    differences, widened = to_metric_results(difference_estimate, ""), _widen_interval(difference_estimate, scale)
    significance = ((widened.low > 0) | (widened.high < 0)).tolist()
    disparities: list[Disparity] = []
    for name, ratio, difference, is_significant in zip(groups, ratios, differences, significance, strict=True):
        if difference["value"] is None:
            ratio = difference = make_undefined_metric(_UNDEFINED_RATE)
        elif name == reference:  # a figure does not vary against itself
            ratio, difference = {"value": 1.0, "low": 1.0, "high": 1.0}, {"value": 0.0, "low": 0.0, "high": 0.0}
        elif ratio["value"] is None:
            ratio = make_undefined_metric(_ZERO_REFERENCE)
        disparities.append(
            {"reference": reference, "ratio": ratio, "difference": difference, "significant": is_significant}
        )
    return disparities


def _stack_estimates(figures: Sequence[MetricResult]) -> Estimate:
    value, low, high = np.array([(figure["value"], figure["low"], figure["high"]) for figure in figures], float).T
    reasons = (to_estimate(figure).interval_reason for figure in figures if "interval_reason" in figure)
    return Estimate(value, low, high, next(reasons, None))
