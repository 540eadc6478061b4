"""Formats numbers, text and lists, for reports and messages alike."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice

UNDEFINED = "undefined"
TOLERANCE = 1e-12  # values this close are equal, so that floating-point error decides no gate
_JOINERS = "\u200c\u200d"  # not printable, but part of the spelling in Persian and Indic scripts


def compare_with_tolerance(value: float, limit: float) -> int:
    """Return -1, 0 or 1 as `value` is below, at or above `limit`."""
    return 0 if abs(value - limit) <= TOLERANCE else 1 if value > limit else -1


def format_rounded(value: float, limits: Iterable[float], scale: int, min_decimals: int) -> str:
    """Format `value * scale` with three significant digits, or as many as keep `value` on its side of each limit."""
    if not compare_with_tolerance(value, 0):
        return f"{0:.{min_decimals}f}"
    decimals = max(min_decimals, 2 - math.floor(math.log10(abs(value) * scale)))
    sides = {limit: compare_with_tolerance(value, limit) for limit in limits}
    while any(
        compare_with_tolerance(round(value * scale, decimals) / scale, limit) != side for limit, side in sides.items()
    ):
        decimals += 1
    return f"{value * scale:,.{decimals}f}".replace("-", "−")


def format_percent(value: float | None, limits: Iterable[float] = ()) -> str:
    if value is None:
        return UNDEFINED
    if 0 < value <= TOLERANCE:
        return f"<{TOLERANCE:.10%}"
    return f"{value:z.0%}" if value in (0, 1) else format_rounded(value, (1, *limits), 100, 1) + "%"


def format_number(value: float | None) -> str:
    """Format an integer exactly, and any other count or amount with at least three significant digits."""
    if value is None:
        return UNDEFINED
    if value == round(value) or abs(value) >= 100:
        return f"{value:,.0f}".replace("-", "−")
    return format_rounded(value, (), 1, 0)


def format_exact(value: float) -> str:
    """Format a config value, such as a threshold, without rounding."""
    return repr(float(value)).removesuffix(".0")


def format_count(count: float, singular: str, plural: str = "") -> str:
    return f"{format_number(count)} {singular if count == 1 else plural or singular + 's'}"


def truncate_middle(text: str, max_length: int = 60) -> str:
    """Keep both ends, because long names tend to differ at their ends."""
    suffix_length = (max_length - 1) // 2
    return text if len(text) <= max_length else f"{text[: max_length - 1 - suffix_length]}…{text[-suffix_length:]}"


def escape_control_characters(text: str) -> str:
    """Replace each unprintable character with its escape sequence, so that `text` cannot control a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in text)


def quote_text(text: object) -> str:
    return f'"{escape_control_characters(truncate_middle(str(text)))}"'


def format_list(items: Sequence[str], max_count: int = 8) -> str:
    text = ", ".join(escape_control_characters(truncate_middle(item, 80)) for item in islice(items, max_count))
    return text + (f" and {len(items) - max_count:,} more" if len(items) > max_count else "")


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Align `rows` in columns for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(escape_control_characters(line.rstrip()) for line in lines)
