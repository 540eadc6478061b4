"""Derives readable colours from any accent. The shades of one scale differ in lightness, so they survive greyscale."""

import colorsys
from typing import NamedTuple

type Colour = tuple[float, ...]

SHADE_STARTS = (0.02, 0.1, 0.25, 0.5, 0.75)  # the row shares at which the next shade starts
_WHITE, _BLACK, _SLATE = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0), (0.25, 0.31, 0.39)
_SHADE_STRENGTHS = (0.07, 0.16, 0.28, 0.42, 0.88, 1)  # neither black nor white text is readable between 0.42 and 0.88
_ERROR_SHADES = ["#fde8d4", "#fcd3a8", "#f9b572", "#f2913d", "#b84a08", "#8f3200"]


class Palette(NamedTuple):
    """`shades` colour correct cases and `error_shades` errors, both from light to dark."""

    accent: str
    on_dark: str
    band: str
    shades: list[str]
    error_shades: list[str]


def build_palette(accent: str) -> Palette:
    digits = accent[1:] if len(accent) == 7 else "".join(2 * digit for digit in accent[1:])
    dark = light = tuple(byte / 255 for byte in bytes.fromhex(digits))
    while _compute_luminance(dark) > 0.1:
        dark = _mix_colours(dark, _BLACK, 0.97)
    while _compute_luminance(light) < 0.42:
        light = _mix_colours(light, _WHITE, 0.95)
    correct = dark if _is_distinct_from_errors(dark) else _SLATE
    shades = [_format_hex(_mix_colours(correct, _WHITE, strength)) for strength in _SHADE_STRENGTHS]
    band = _mix_colours(dark, _WHITE, 0.4)
    return Palette(_format_hex(dark), _format_hex(light), _format_hex(band), shades, _ERROR_SHADES)


def _is_distinct_from_errors(colour: Colour) -> bool:
    """Return whether the hue is between teal and violet: colour-blind readers confuse the others with orange."""
    return 170 <= 360 * colorsys.rgb_to_hsv(*colour)[0] <= 290


def _mix_colours(colour: Colour, other: Colour, weight: float) -> Colour:
    return tuple(a * weight + b * (1 - weight) for a, b in zip(colour, other, strict=True))


def _compute_luminance(colour: Colour) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def _format_hex(colour: Colour) -> str:
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in colour)
