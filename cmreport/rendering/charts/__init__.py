"""The report's SVG charts. Each has a text description for screen readers."""

from cmreport.rendering.charts.gauge import GaugeChart
from cmreport.rendering.charts.heat_map import HeatMapChart
from cmreport.rendering.charts.scores import ScoreCharts
from cmreport.rendering.charts.time_series import TimeSeriesCharts


class ReportCharts(GaugeChart, HeatMapChart, ScoreCharts, TimeSeriesCharts):
    """The `chart` object of templates. The methods that are not named verb_noun are documented in docs/templates.md."""
