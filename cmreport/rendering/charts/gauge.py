"""The headline metric on a scale, with a label at each mark."""

from markupsafe import Markup

from cmreport.rendering.charts.base import BaseChart
from cmreport.rendering.charts.svg import CHARACTER_WIDTH, Canvas, Stroke
from cmreport.rendering.scales import compute_interval_span, normalize_value
from cmreport.rendering.view_models.bars import compute_full_span

_WIDTH, _TRACK_HEIGHT = 310, 11


def _draw_mark_labels(canvas: Canvas, marks: list[tuple[float, str]], y: float) -> None:
    """Centre one or two labels on their marks, and move two apart if they would touch."""
    (left, left_label), (right, right_label) = marks[0], marks[-1]
    if len(marks) == 1:
        canvas.draw_text(canvas.clamp_text_centre(left, left_label), y, left_label)
        return
    min_distance = CHARACTER_WIDTH * (len(left_label) + len(right_label)) / 2 + 10
    half_distance = max(right - left, min_distance) / 2
    centre = (left + right) / 2
    for x, label in ((centre - half_distance, left_label), (centre + half_distance, right_label)):
        centre += canvas.clamp_text_centre(x, label) - x
    canvas.draw_text(centre - half_distance, y, left_label)
    canvas.draw_text(centre + half_distance, y, right_label)


class GaugeChart(BaseChart):
    def draw_gauge(self) -> Markup:
        metric, narrator = self._metric, self._narrator
        result, limit_labels = self._subject["metrics"][metric], narrator.label_headline_limits()
        limits = sorted(limit_labels)
        if result["value"] is None:
            return Markup()
        # On the whole range, a narrow interval would hide on which side of a limit it is.
        span = compute_interval_span([result], limits) if limits else compute_full_span(result, metric)
        start_label, end_label = (narrator.format_limit(end, metric) for end in span)
        left, right = CHARACTER_WIDTH * len(start_label) + 12, _WIDTH - CHARACTER_WIDTH * len(end_label) - 12
        top = 17 if limits else 4
        canvas = Canvas(self._palette.accent, _WIDTH, top + _TRACK_HEIGHT + 17)

        def scale_x(value: float) -> float:
            return round(left + (right - left) * normalize_value(value, span), 1)

        canvas.fill_path(f"M{left} {top}H{right}v{_TRACK_HEIGHT}H{left}z", "rule", 0.6)
        canvas.draw_text(0, top + 9, start_label, "start")
        canvas.draw_text(_WIDTH, top + 9, end_label, "end")
        if result["low"] is not None and result["high"] is not None:
            ends = [(scale_x(end), narrator.format_value(end, metric)) for end in (result["low"], result["high"])]
            canvas.fill_path(f"M{ends[0][0]} {top}H{ends[1][0]}v{_TRACK_HEIGHT}H{ends[0][0]}z", "accent", 0.4)
            _draw_mark_labels(canvas, ends, canvas.height - 3)
        canvas.stroke_path(f"M{scale_x(result['value'])} {top - 1}v{_TRACK_HEIGHT + 2}", Stroke(width=2))
        if limits:
            path = "".join(f"M{scale_x(limit)} {top - 5}v{_TRACK_HEIGHT + 8}" for limit in limits)
            canvas.stroke_path(path, Stroke("ink", 1.2, "3 1.5"))
            outermost = dict.fromkeys((limits[0], limits[-1]))
            _draw_mark_labels(canvas, [(scale_x(x), limit_labels[x]) for x in outermost], 9)
        return canvas.render_svg(f"{narrator.format_metric_label()} on a scale from {start_label} to {end_label}.")
