"""Charts of scores: curves, distributions and calibration."""

from collections.abc import Sequence
from itertools import pairwise

from markupsafe import Markup

from cmreport.rendering.charts.base import BaseChart
from cmreport.rendering.charts.plot import SOLID, Plot, Point
from cmreport.rendering.charts.svg import Stroke
from cmreport.rendering.scales import compute_span
from cmreport.results.scores import CalibrationBin, Curve, Histogram
from cmreport.utils.formatting import format_percent

_REFERENCE = Stroke("muted", 1, "4 3")
_PRECISION = Stroke("ink", 1.2, "5 3")
_RECALL = Stroke("muted", 1.6, "1.5 2.5")
_THRESHOLD = Stroke("ink", 0.8)
_MAX_STEP_COUNT = 40


def _build_steps(edges: Sequence[float | None], values: Sequence[float | None]) -> list[Point]:
    """Return a line that is constant at each value between two adjacent edges."""
    return [(edge, value) for pair, value in zip(pairwise(edges), values, strict=True) for edge in pair]


class ScoreCharts(BaseChart):
    def draw_precision_recall(self, curve: Curve) -> Markup:
        recall, precision = map(self._narrator.format_metric_label, ("recall", "precision"))
        plot = self._create_unit_plot(recall, precision, "guessing")
        plot.draw_horizontal_line(self._get_value("prevalence") or 0, _REFERENCE)
        # Steps match the sum that defines average precision; linear interpolation would overstate it.
        plot.draw_line(_build_steps([0, *curve["recall"]], curve["precision"]))
        self._mark_current_point(plot, "recall", "precision")
        area = self._narrator.format_subject_value("average_precision")
        return plot.render_svg(f"Precision against recall at every threshold. Average precision is {area}.")

    def draw_roc(self, curve: Curve) -> Markup:
        plot = self._create_unit_plot("False positive rate", self._narrator.format_metric_label("recall"), "guessing")
        plot.draw_line([(0, 0), (1, 1)], _REFERENCE)
        plot.draw_line([(0, 0), *zip(curve["false_positive_rate"], curve["recall"], strict=True)])
        self._mark_current_point(plot, "false_positive_rate", "recall")
        area = self._narrator.format_subject_value("roc_auc")
        return plot.render_svg(f"Recall against the false positive rate at every threshold. The area is {area}.")

    def draw_threshold_curves(self, curve: Curve, histogram: Histogram) -> Markup:
        plot, thresholds = self._create_score_plot(histogram, "Threshold"), curve["threshold"]
        for metric, values, stroke in (
            ("recall", curve["recall"], _RECALL),
            ("precision", curve["precision"], _PRECISION),
            (curve["f_name"], curve["f_score"], SOLID),
        ):
            # A threshold between two scores acts as the higher one, which is visible where scores are few.
            if len(thresholds) < _MAX_STEP_COUNT:
                plot.draw_line(_build_steps([*thresholds, plot.x_span[0]], values), stroke)
            else:
                plot.draw_line(zip(thresholds, values, strict=True), stroke)
            plot.add_legend_entry(self._narrator.format_metric_noun(metric), stroke)
        return plot.render_svg(
            f"Precision, recall and the F-score as the threshold moves from {thresholds[-1]:g} to {thresholds[0]:g}."
        )

    def draw_distributions(self, histogram: Histogram) -> Markup:
        edges, positive, negative = histogram["edges"], histogram["positive"], histogram["negative"]
        plot = self._create_score_plot(
            histogram, "Score", "Share of the class", compute_span([0, *positive, *negative])[1]
        )
        plot.draw_rectangles(zip(pairwise(edges), ((0, share) for share in negative), strict=True), "muted", 0.35)
        if any(positive):
            plot.draw_line([(edges[0], 0), *_build_steps(edges, positive), (edges[-1], 0)])
        return plot.render_svg(
            f"The share of positive and of negative cases in each of {len(negative)} ranges of score."
        )

    def draw_calibration(self, bins: list[CalibrationBin]) -> Markup:
        plot = self._create_unit_plot("Score", "Share that was positive", "perfect")
        plot.draw_line([(0, 0), (1, 1)], _REFERENCE)
        points = [(group["predicted"], group["observed"]) for group in bins]
        for score, observed in points:
            plot.draw_line([(score, observed["low"]), (score, observed["high"])], Stroke(width=1.1))
        plot.draw_dots([(score, observed["value"]) for score, observed in points])
        pairs = "; ".join(
            f"{score:.0%} predicted, {format_percent(observed['value'])} seen" for score, observed in points
        )
        return plot.render_svg(f"The share of positive cases against the predicted probability: {pairs}.")

    def _create_unit_plot(self, x_title: str, y_title: str, reference_label: str) -> Plot:
        plot = Plot(self._palette.accent)
        plot.draw_y_axis(y_title)
        plot.draw_x_axis(x_title)
        plot.add_legend_entry(reference_label, _REFERENCE)
        return plot

    def _create_score_plot(self, histogram: Histogram, x_title: str, y_title: str = "", y_max: float = 1) -> Plot:
        plot = Plot(self._palette.accent, (histogram["edges"][0], histogram["edges"][-1]), (0, y_max))
        plot.draw_y_axis(y_title)
        plot.draw_x_axis(x_title, lambda tick: f"{tick:.6g}".replace("-", "−"))
        threshold = self._subject["threshold"]
        if threshold is not None and plot.x_span[0] <= threshold <= plot.x_span[1]:
            plot.draw_vertical_line(threshold, _THRESHOLD)
            plot.add_legend_entry("today", _THRESHOLD)
        return plot

    def _mark_current_point(self, plot: Plot, x_metric: str, y_metric: str) -> None:
        plot.draw_dots([(self._get_value(x_metric), self._get_value(y_metric))], 4, "ink")
        plot.add_legend_entry("today", "ink")
