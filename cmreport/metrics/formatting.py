"""Formats metric values and differences in each metric's unit."""

from collections.abc import Iterable

from cmreport.metrics.definition import Unit
from cmreport.metrics.registry import get_metric
from cmreport.utils.formatting import UNDEFINED, compare_with_tolerance, format_number, format_percent, format_rounded


def format_metric_value(value: float | None, metric: str, limits: Iterable[float] = ()) -> str:
    """Format `value` with enough digits to keep it on its side of each of `limits`."""
    unit = get_metric(metric).unit
    if value is None or unit is Unit.PROPORTION:
        return format_percent(value, limits)
    if unit is not Unit.NUMBER:
        return _format_amount(value, limits)
    return format_rounded(value, (1, -1, *limits), 1, 3 if abs(value) <= 1 else 0)


def format_metric_difference(value: float | None, metric: str, limits: Iterable[float] = ()) -> str:
    """Format a signed difference; that of two proportions is in percentage points."""
    if value is None:
        return UNDEFINED
    match get_metric(metric).unit:
        case Unit.PROPORTION:
            text = format_rounded(value, limits, 100, 1)
        case Unit.NUMBER:
            text = format_rounded(value, limits, 1, 3)
        case _:
            text = _format_amount(value, limits)
    return "+" + text if compare_with_tolerance(value, 0) > 0 else text


def format_difference_with_unit(value: float | None, metric: str, limits: Iterable[float] = ()) -> str:
    unit = " points" if value is not None and get_metric(metric).is_proportion else ""
    return format_metric_difference(value, metric, limits) + unit


def _format_amount(value: float, limits: Iterable[float]) -> str:
    limits_within_rounding = [limit for limit in limits if 0 < abs(value - limit) < 1]
    return format_rounded(value, limits_within_rounding, 1, 0) if limits_within_rounding else format_number(value)
