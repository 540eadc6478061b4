"""The difference between two metric results."""

from cmreport.analysis.conversion import make_undefined_metric, to_estimate, to_metric_results
from cmreport.metrics.definition import ONE_UNDEFINED
from cmreport.metrics.intervals import estimate_independent_difference
from cmreport.results.metrics import MetricResult


def subtract_independent(first: MetricResult, second: MetricResult) -> MetricResult:
    (difference,) = to_metric_results(estimate_independent_difference(to_estimate(first), to_estimate(second)), "")
    return explain_undefined(difference)


def explain_undefined(difference: MetricResult) -> MetricResult:
    return make_undefined_metric(ONE_UNDEFINED) if difference["value"] is None else difference
