"""Computes the SVG path of a small trend line."""

from collections.abc import Sequence

_LEFT, _WIDTH, _TOP, _HEIGHT = 4, 112, 4, 24  # within a view box of 120 by 32
_MIN_RELATIVE_SPAN = 0.1  # so that noise in a stable metric does not fill the height


def format_sparkline_path(values: Sequence[float | None]) -> str:
    """Return path data with a gap at each undefined value; empty unless two values are defined."""
    defined = [value for value in values if value is not None]
    if len(defined) < 2:
        return ""
    middle = (min(defined) + max(defined)) / 2
    span = max(max(defined) - min(defined), abs(middle) * _MIN_RELATIVE_SPAN) or 1
    commands = []
    for index, value in enumerate(values):
        if value is not None:
            x, y = _LEFT + _WIDTH * index / (len(values) - 1), _TOP + _HEIGHT * (0.5 - (value - middle) / span)
            starts_line = index == 0 or values[index - 1] is None
            commands.append(f"M{x:.1f} {y:.1f}h0" if starts_line else f"L{x:.1f} {y:.1f}")  # h0 draws a lone point
    return "".join(commands)
