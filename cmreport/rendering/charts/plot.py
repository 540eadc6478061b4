"""A canvas with two linear axes and a legend."""

from collections.abc import Callable, Iterable
from itertools import groupby

from cmreport.rendering.charts.svg import CHARACTER_WIDTH, Canvas, Stroke, format_circle
from cmreport.rendering.scales import Span, compute_ticks, normalize_value

type Point = tuple[float | None, float | None]

SOLID = Stroke()
_LEFT_MARGIN, _RIGHT_MARGIN, _TOP_MARGIN = 40, 14, 24
_LEGEND_BASELINE = 10


def format_percent_tick(value: float) -> str:
    return f"{value * 100:.6g}%"


class Plot(Canvas):
    def __init__(
        self,
        accent: str,
        x_span: Span = (0, 1),
        y_span: Span = (0, 1),
        size: tuple[int, int] = (330, 180),
        bottom_margin: int = 34,
    ) -> None:
        super().__init__(accent, *size)
        self.x_span, self.y_span = x_span, y_span
        self._left, self._right, self._bottom = (
            float(_LEFT_MARGIN),
            self.width - _RIGHT_MARGIN,
            self.height - bottom_margin,
        )
        self._legend_start: float = self._right

    def scale_x(self, value: float) -> float:
        return self._left + (self._right - self._left) * normalize_value(value, self.x_span)

    def scale_y(self, value: float) -> float:
        return self._bottom - (self._bottom - _TOP_MARGIN) * normalize_value(value, self.y_span)

    def draw_y_axis(self, title: str = "", format_tick: Callable[[float], str] = format_percent_tick) -> None:
        """Call this first: it widens the left margin to fit the tick labels."""
        labels = {self.scale_y(tick): format_tick(tick) for tick in compute_ticks(*self.y_span, 4)}
        self._left = max(self._left, 10 + CHARACTER_WIDTH * max(map(len, labels.values())))
        self.stroke_path("".join(f"M{self._left:.1f} {y:.1f}H{self._right}" for y in labels), Stroke("rule", 0.8))
        for y, label in labels.items():
            self.draw_text(self._left - 6, y + 3.5, label, "end")
        if title:
            self.draw_text(2, _LEGEND_BASELINE, title, "start")

    def draw_x_axis(self, title: str, format_tick: Callable[[float], str] = format_percent_tick) -> None:
        self.draw_x_labels([(tick, format_tick(tick)) for tick in compute_ticks(*self.x_span, 4)], self._bottom + 14)
        self.draw_text((self._left + self._right) / 2, self.height - 4, title)

    def draw_x_labels(self, labels: list[tuple[float, str]], y: float) -> None:
        """Draw from the right, and skip each label that would touch the one before."""
        max_right_edge = float("inf")
        for value, label in reversed(labels):
            x, half_width = self.clamp_text_centre(self.scale_x(value), label), CHARACTER_WIDTH * len(label) / 2
            if x + half_width <= max_right_edge:
                self.draw_text(x, y, label)
                max_right_edge = x - half_width - 14

    def add_legend_entry(self, label: str, symbol: Stroke | str) -> None:
        """Add an entry to the left of the others. `symbol` is a line's stroke or a dot's colour."""
        x, y = self._legend_start - CHARACTER_WIDTH * len(label), _LEGEND_BASELINE - 3.5
        self.draw_text(x, _LEGEND_BASELINE, label, "start")
        if isinstance(symbol, Stroke):
            self.stroke_path(f"M{x - 19:.1f} {y}h15", symbol)
        else:
            self.fill_path(f"M{x - 8:.1f} {y}{format_circle(3.5)}", symbol)
        self._legend_start = x - (26 if isinstance(symbol, Stroke) else 18)

    def draw_line(self, points: Iterable[Point], stroke: Stroke = SOLID) -> None:
        # An isolated point is doubled, so that its round cap is drawn.
        segments = (segment if len(segment) > 1 else segment * 2 for segment in self._split_at_gaps(points))
        self.stroke_path("".join("M" + "L".join(segment) for segment in segments), stroke)

    def draw_horizontal_line(self, y: float, stroke: Stroke) -> None:
        self.draw_line([(x, y) for x in self.x_span], stroke)

    def draw_vertical_line(self, x: float, stroke: Stroke) -> None:
        self.draw_line([(x, y) for y in self.y_span], stroke)

    def draw_dots(self, points: Iterable[Point], radius: float = 2.5, colour: str = "accent") -> None:
        centres = [*segment for segment in self._split_at_gaps(points)]
        self.fill_path("".join(f"M{centre}{format_circle(radius)}" for centre in centres), colour)

    def draw_rectangles(self, rectangles: Iterable[tuple[Span, Span]], colour: str, opacity: float) -> None:
        """Fill rectangles, each given as its x span and its y span."""
        corners = ((*map(self.scale_x, x_span), *map(self.scale_y, y_span)) for x_span, y_span in rectangles)
        path = "".join(f"M{x0:.1f} {y0:.1f}H{x1:.1f}V{y1:.1f}H{x0:.1f}z" for x0, x1, y0, y1 in corners)
        self.fill_path(path, colour, opacity)

    def _split_at_gaps(self, points: Iterable[Point]) -> list[list[str]]:
        """Return the coordinates of each continuous segment. An undefined point is a gap, never a zero."""
        coordinates = (
            "" if x is None or y is None else f"{self.scale_x(x):.1f} {self.scale_y(y):.1f}" for x, y in points
        )
        return [
            [point for point, _ in groupby(segment)] for is_defined, segment in groupby(coordinates, bool) if is_defined
        ]
