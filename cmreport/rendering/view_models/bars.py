"""Positions a metric's value, interval and limits on a horizontal bar."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cmreport.metrics.registry import get_metric
from cmreport.rendering.scales import Span, compute_interval_span, normalize_value
from cmreport.rendering.view_models.base import BaseViewModel
from cmreport.results.metrics import MetricResult


class Bar(NamedTuple):
    """Positions in per cent of the bar's width."""

    interval_start: float
    interval_width: float
    value: float
    marks: list[float]


def compute_full_span(result: MetricResult, metric: str) -> Span:
    """Return the metric's whole range; for an unbounded metric, a span from its minimum."""
    definition = get_metric(metric)
    if math.isfinite(definition.maximum):
        return definition.minimum, definition.maximum
    return compute_interval_span([result], [definition.minimum])


class BarViewModel(BaseViewModel):
    def compute_span(self, results: Iterable[MetricResult], marks: Iterable[float | None] = ()) -> Span:
        return compute_interval_span(results, marks)

    def build_bar(
        self, result: MetricResult, metric: str, marks: Sequence[float | None] = (), span: Span | None = None
    ) -> Bar | None:
        if (value := result["value"]) is None:
            return None
        span = span or compute_full_span(result, metric)

        def get_position(number: float) -> float:
            return round(100 * normalize_value(number, span), 1)

        low, high = (get_position(value if end is None else end) for end in (result["low"], result["high"]))
        positions = [get_position(mark) for mark in marks if mark is not None]
        return Bar(low, round(high - low, 1), get_position(value), positions)
