"""An SVG canvas.

Colours are attributes, because WeasyPrint applies no page CSS inside SVG; the classes serve dark mode.
User-supplied text stays out, because WeasyPrint reverses right-to-left text in SVG.
"""

from typing import NamedTuple

from markupsafe import Markup, escape

COLOURS = {"ink": "#1c2530", "muted": "#566170", "rule": "#d9dee4", "error": "#b84a08"}
CHARACTER_WIDTH = 5.7  # an average, because text cannot be measured before layout
_FONT_FAMILY = "cmreport Inter, Inter, sans-serif"


class Stroke(NamedTuple):
    colour: str = "accent"
    width: float = 1.8
    dash: str = ""


def format_circle(radius: float) -> str:
    """Return the path data of a circle around the current point."""
    return f"m-{radius} 0a{radius} {radius} 0 1 0 {2 * radius} 0a{radius} {radius} 0 1 0 -{2 * radius} 0"


class Canvas:
    def __init__(self, accent: str, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.elements: list[str] = []
        self._colours = COLOURS | {"accent": accent}

    def draw_text(self, x: float, y: float, text: str, anchor: str = "middle", attributes: str = "") -> None:
        self.elements.append(
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{COLOURS["muted"]}"{attributes}>'
            f"{escape(text)}</text>"
        )

    def clamp_text_centre(self, x: float, text: str) -> float:
        """Return the x nearest to `x` at which centred `text` stays on the canvas."""
        half_width = CHARACTER_WIDTH * len(text) / 2 + 2
        return min(max(x, half_width), self.width - half_width)

    def stroke_path(self, path: str, stroke: Stroke) -> None:
        style = f'stroke-dasharray="{stroke.dash}"' if stroke.dash else 'stroke-linecap="round"'
        if path:
            self.elements.append(
                f'<path d="{path}" class="line-{stroke.colour}" fill="none" stroke="{self._colours[stroke.colour]}" '
                f'stroke-width="{stroke.width}" stroke-linejoin="round" {style}/>'
            )

    def fill_path(self, path: str, colour: str, opacity: float = 1) -> None:
        if path:
            self.elements.append(
                f'<path d="{path}" class="area-{colour}" fill="{self._colours[colour]}" fill-opacity="{opacity}"/>'
            )

    def render_svg(self, description: str) -> Markup:
        return Markup(
            f'<svg viewBox="0 0 {self.width} {self.height}" role="img" font-family="{_FONT_FAMILY}" font-size="10">'
            f"<title>{escape(description)}</title>{''.join(self.elements)}</svg>"
        )
