"""The variables and filters of templates."""

from collections.abc import Callable
from typing import Any

import jinja2
from jinja2.runtime import Context

from cmreport.metrics.registry import get_metric
from cmreport.rendering.charts import ReportCharts
from cmreport.rendering.colours import build_palette
from cmreport.rendering.dates import format_date
from cmreport.rendering.labels import (
    capitalize_first,
    format_label,
    format_message,
    quote_label,
    quote_labels,
    wrap_label,
)
from cmreport.rendering.narrator import ReportNarrator
from cmreport.rendering.narrator.values import format_p_value
from cmreport.rendering.view_models import ReportViewModel
from cmreport.results.evaluation import get_subject
from cmreport.results.record import ResultsRecord
from cmreport.utils.formatting import format_count, format_exact, format_number, format_percent


def build_context(record: ResultsRecord, for_pdf: bool) -> dict[str, Any]:
    narrator, view = ReportNarrator(record), ReportViewModel(record, for_pdf)
    palette = build_palette(record["output"]["accent"])
    return {
        "results": record,
        "subject": get_subject(record),
        "say": narrator,
        "view": view,
        "chart": ReportCharts(record, narrator, view, palette),
        "palette": palette,
        "for_pdf": for_pdf,
    }


@jinja2.pass_context
def _format_metric_value(context: Context, value: float | None, metric: str) -> str:
    return context["say"].format_value(value, metric)


@jinja2.pass_context
def _format_metric_label(context: Context, metric: str) -> str:
    return context["say"].format_metric_label(metric, averaged=False)


FILTERS: dict[str, Callable[..., Any]] = {
    # Documented in docs/templates.md.
    "figure": _format_metric_value,
    "percent": format_percent,
    "number": format_number,
    "exact": format_exact,
    "plural": format_count,
    "name": format_label,
    "p_value": format_p_value,
    "metric_label": _format_metric_label,
    "metric_meaning": lambda metric: get_metric(metric).meaning,
    # Internal to the built-in templates.
    "capitalize_first": capitalize_first,
    "format_date": format_date,
    "format_message": format_message,
    "quote_label": quote_label,
    "quote_labels": quote_labels,
    "wrap_label": wrap_label,
}
