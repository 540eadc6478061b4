"""Linear scales with round ends, for bars and charts."""

import math
from collections.abc import Iterable

from cmreport.results.metrics import MetricResult

type Span = tuple[float, float]


def normalize_value(value: float, span: Span) -> float:
    """Return the position of `value` in `span`, clipped to [0, 1]."""
    return min(1, max(0, (value - span[0]) / (span[1] - span[0])))


def compute_ticks(low: float, high: float, max_step_count: int) -> list[float]:
    min_step = (high - low) / max_step_count
    unit = 10.0 ** math.floor(math.log10(min_step))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= min_step * (1 - 1e-9))
    return [round(step * n, 12) for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def compute_span(values: Iterable[float | None]) -> Span:
    """Return a span with round ends that contains `values`, and crosses 0 or 1 only where they do."""
    defined = [value for value in values if value is not None] or [0, 1]
    low, high = min(defined), max(defined)
    padding = max((high - low) / 20, abs(high) * 1e-6, 1e-9) if high > low else max(abs(high), 1) / 100
    first, second, *_ = compute_ticks(low - padding, high + padding, 6)
    step = second - first
    start = round(step * math.floor((low - padding) / step), 12)
    stop = round(step * math.ceil((high + padding) / step), 12)
    return max(start, 0) if low >= 0 else start, min(stop, 1) if high <= 1 else stop


def compute_interval_span(results: Iterable[MetricResult], marks: Iterable[float | None] = ()) -> Span:
    """Return a span that contains `results`, their intervals and `marks`."""
    ends = [end for result in results for end in (result["low"], result["value"], result["high"])]
    return compute_span([*ends, *marks])
