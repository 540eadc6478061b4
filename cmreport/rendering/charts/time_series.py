"""Charts of a metric over periods and over archived runs."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from markupsafe import Markup

from cmreport.rendering.charts.base import BaseChart
from cmreport.rendering.charts.plot import Plot, Point
from cmreport.rendering.charts.svg import Stroke
from cmreport.rendering.dates import get_run_date
from cmreport.rendering.scales import compute_interval_span, compute_span
from cmreport.utils.formatting import format_count

_LIMIT = Stroke("ink", 1, "4 3")
_BASELINE = Stroke("muted", 1.4, "1.5 2.5")
_MAX_DOT_COUNT = 40


def _draw_limits(plot: Plot, limits: Sequence[float]) -> None:
    for limit in limits:
        plot.draw_horizontal_line(limit, _LIMIT)
    if limits:
        plot.add_legend_entry("limit", _LIMIT)


def _draw_series(plot: Plot, points: Sequence[Point], marked: Sequence[Point], mark_label: str) -> None:
    is_sparse = len(points) <= _MAX_DOT_COUNT
    plot.draw_line(points, Stroke(width=1.8 if is_sparse else 1))
    if is_sparse:
        plot.draw_dots(points)
    if marked:
        plot.draw_dots(marked, 4.5, "error")
        plot.add_legend_entry(mark_label, "error")


def _draw_volumes(plot: Plot, case_counts: Sequence[int]) -> None:
    baseline, max_count = plot.height - 17, max(case_counts)
    bars = (
        (plot.scale_x(index - 0.38), plot.scale_x(index + 0.38), 16 * count / max_count)
        for index, count in enumerate(case_counts)
        if count
    )
    path = "".join(f"M{left:.1f} {baseline}H{right:.1f}v-{height:.1f}H{left:.1f}z" for left, right, height in bars)
    plot.fill_path(path, "muted", 0.3)
    plot.draw_text(34, baseline - 4, "cases", "end")


def _compute_run_positions(dates: Sequence[str | None]) -> list[int]:
    """Return day numbers if every run is dated, so that gaps are visible; else indexes."""
    days = [date.fromisoformat(day).toordinal() for day in dates if day]
    return days if len(days) == len(dates) else [*range(len(dates))]


class TimeSeriesCharts(BaseChart):
    def trend(self, wide: bool = False, metric: str | None = None) -> Markup:
        periods, narrator = self._subject["periods"], self._narrator
        metric = metric or self._view.select_group_metric(periods.values())
        limits = self._view.list_gate_limits(metric, "period") or self._view.list_gate_limits(metric)
        results = [period["metrics"][metric] for period in periods.values()]
        y_span, size = compute_interval_span(results, limits), (680, 190) if wide else (330, 175)
        plot = Plot(self._palette.accent, (-0.5, len(periods) - 0.5), y_span, size, bottom_margin=42)
        bands = [
            ((index - 0.5, index + 0.5), (result["low"], result["high"]))
            for index, result in enumerate(results)
            if result["low"] is not None and result["high"] is not None
        ]
        legend = f"Band: {narrator.format_confidence()} interval" if bands else "No interval is given"
        plot.draw_y_axis(legend, partial(narrator.format_limit, metric=metric))
        plot.draw_rectangles(bands, "accent", 0.16)
        _draw_limits(plot, limits)
        points = [(index, result["value"]) for index, result in enumerate(results)]
        flagged = [
            point for point, period in zip(points, periods.values(), strict=True) if metric in period["flagged_on"]
        ]
        _draw_series(plot, points, flagged, "clearly worse")
        _draw_volumes(plot, [period["cases"] for period in periods.values()])
        plot.draw_x_labels([*enumerate(periods)], plot.height - 4)
        scope = f"each of {format_count(len(periods), str(self._record['every']))}"
        return plot.render_svg(self._describe_series(metric, scope, points))

    def history(self, wide: bool = False) -> Markup:
        record, metric = self._record, self._metric
        runs, limits = record["past"]["runs"] if record["past"] else [], self._view.list_gate_limits(metric)
        positions = _compute_run_positions([*(run["date"] for run in runs), record["run"]["date"]])
        values = [*(run["value"] for run in runs), self._get_value(metric)]
        padding = (positions[-1] - positions[0]) / len(positions) / 2 or 0.5
        x_span, size = (positions[0] - padding, positions[-1] + padding), (680, 160) if wide else (330, 160)
        plot = Plot(self._palette.accent, x_span, compute_span([*values, *limits]), size, bottom_margin=20)
        plot.draw_y_axis(format_tick=partial(self._narrator.format_limit, metric=metric))
        _draw_limits(plot, limits)
        reasons = [*(run["accepted"] for run in runs), record["past"] and record["past"]["accepted"]]
        if baselines := [position for position, reason in zip(positions, reasons, strict=True) if reason]:
            for position in baselines:
                plot.draw_vertical_line(position, _BASELINE)
            plot.add_legend_entry("new baseline", _BASELINE)
        points, verdicts = (
            [*zip(positions, values, strict=True)],
            [*(run["verdict"] for run in runs), record["verdict"]],
        )
        failed = [point for point, verdict in zip(points, verdicts, strict=True) if verdict == "fail"]
        _draw_series(plot, points, failed, "failed")
        plot.draw_x_labels([*zip(positions, [*map(get_run_date, runs), "this run"], strict=True)], plot.height - 4)
        return plot.render_svg(self._describe_series(metric, format_count(len(points), "run"), points))

    def _describe_series(self, metric: str, scope: str, points: Sequence[Point]) -> str:
        title = f"{self._narrator.format_metric_label(metric)} in {scope}."
        if not (values := [value for _, value in points if value is not None]):
            return f"{title} It is undefined throughout."
        low, high = (self._narrator.format_value(value, metric) for value in (min(values), max(values)))
        return f"{title} It ranges from {low} to {high}."
