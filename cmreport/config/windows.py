"""Resolves a window to its first and last day."""

from calendar import monthrange
from datetime import date, timedelta
from typing import Any, NamedTuple

from cmreport.config.errors import ConfigValueError
from cmreport.config.models.selection import Duration, Window

MONTHS_PER_UNIT = {"month": 1, "quarter": 3, "year": 12}
_DAYS_PER_UNIT = {"day": 1, "week": 7}
_UNIT_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


class DateRange(NamedTuple):
    start: date
    end: date  # included
    label: str  # the value of ${window}


def add_duration(day: date, length: int, unit: str) -> date:
    if unit in _DAYS_PER_UNIT:
        return day + timedelta(days=length * _DAYS_PER_UNIT[unit])
    year, month_index = divmod(12 * day.year + day.month - 1 + length * MONTHS_PER_UNIT[unit], 12)
    return date(year, month_index + 1, min(day.day, monthrange(year, month_index + 1)[1]))


def get_unit_start(day: date, unit: str) -> date:
    if unit in _DAYS_PER_UNIT:
        return day - timedelta(days=day.weekday() if unit == "week" else 0)
    return date(day.year, day.month - (day.month - 1) % MONTHS_PER_UNIT[unit], 1)


def format_unit(day: date, unit: str) -> str:
    """Name the unit that contains `day`: 2026-11-30, 2026-W48, 2026-11, 2026-Q4 or 2026."""
    return f"{day.year:04}-Q{(day.month + 2) // 3}" if unit == "quarter" else day.strftime(_UNIT_FORMATS[unit])


def drop_replaced_bounds(inherited: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return a window's inherited keys without `last` where `overrides` has fixed bounds, and the reverse."""
    replaced: tuple[str, ...] = ()
    if overrides.get("from") or overrides.get("to"):
        replaced = ("last", "delay")
    elif overrides.get("last"):
        replaced = ("from", "to")
    return {name: value for name, value in inherited.items() if name not in replaced}


def resolve_window(window: Window, as_of: date) -> DateRange:
    _validate_bounds(window)
    try:
        stop, (length, unit) = _get_stop_and_duration(window, as_of)
        stop = add_duration(stop, -window.offset * length, unit)
        start, end = add_duration(stop, -length, unit), stop - timedelta(days=1)
    except ValueError, OverflowError:
        raise ConfigValueError("window-out-of-range", "the window must lie within the years 1 to 9998.") from None
    return DateRange(start, end, format_unit(start, unit) if length == 1 else f"{start}_{end}")


def _validate_bounds(window: Window) -> None:
    keys = window.model_fields_set & {"last", "delay", "start", "end"}
    if keys not in ({"last"}, {"last", "delay"}, {"start", "end"}):
        raise ConfigValueError("window-bounds-invalid", "set either last, with an optional delay, or both from and to.")
    if window.last and not window.last.length:
        raise ConfigValueError("window-empty", t"last must be at least 1 {window.last.unit}.")
    if window.start > window.end:
        raise ConfigValueError("window-empty", t"from={window.start} is after to={window.end}.")


def _get_stop_and_duration(window: Window, as_of: date) -> tuple[date, Duration]:
    """Return the day after the window, and the window's length."""
    if window.last:
        delay = window.delay or Duration(0, "day")
        return get_unit_start(add_duration(as_of, -delay.length, delay.unit), window.last.unit), window.last
    start, stop = window.start, window.end + timedelta(days=1)
    for unit in ("year", "quarter", "month", "week"):
        if get_unit_start(start, unit) == start and add_duration(start, 1, unit) == stop:
            return stop, Duration(1, unit)
    if start.day == stop.day == 1:
        return stop, Duration(12 * (stop.year - start.year) + stop.month - start.month, "month")
    return stop, Duration((stop - start).days, "day")
