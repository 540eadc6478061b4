"""Formats metric names, values, intervals and amounts for one report."""

from collections import defaultdict
from functools import cached_property

from cmreport.metrics.definition import MetricDefinition
from cmreport.metrics.formatting import format_difference_with_unit, format_metric_difference, format_metric_value
from cmreport.metrics.registry import get_metric
from cmreport.rendering.labels import format_label
from cmreport.rendering.view_models import ReportViewModel
from cmreport.results.evaluation import SourceResults, get_subject
from cmreport.results.gates import GateResult, list_fixed_limits
from cmreport.results.metrics import MetricResult
from cmreport.results.record import ResultsRecord
from cmreport.utils.formatting import compare_with_tolerance, format_number, format_rounded


def format_p_value(value: float | None) -> str:
    if value is None:
        return "not tested"
    return "<0.001" if value < 0.001 else format_rounded(value, (0.01, 0.05, 0.1, 1), 1, 3)


def compute_half_margin(gate: GateResult) -> float:
    """Return how far a gate's value and its reference may each be rounded towards the other; 0 for a tie."""
    value = gate["figure"]["value"] if gate["figure"] and gate["reference"] is not None else None
    if value is None or not compare_with_tolerance(value, gate["limits"][0]):
        return 0
    return (value - gate["limits"][0]) / 2


class ValueFormatter:
    """The base class of every narrator."""

    def __init__(self, record: ResultsRecord) -> None:
        self._record, self._subject, self._metric = record, get_subject(record), record["metric"]
        self._view = ReportViewModel(record)

    @cached_property
    def _rounding_limits(self) -> dict[str, list[float]]:
        limits: dict[str, list[float]] = defaultdict(list)
        for gate in self._record["gates"]:
            limits[gate["metric"]] += list_fixed_limits([gate])
            if half_margin := compute_half_margin(gate):
                limits[gate["metric"]].append(gate["limits"][0] + half_margin)
        return limits

    def get_definition(self, metric: str | None = None) -> MetricDefinition:
        """Return the definition of `metric` (default: the headline), labelled with the alias that the config uses."""
        metric = metric or self._metric
        return get_metric((self._record["metric_alias"] or metric) if metric == self._metric else metric)

    def format_metric_label(self, metric: str | None = None, averaged: bool = True) -> str:
        definition, average = self.get_definition(metric), self._record["average"]
        if averaged and average and definition.is_per_class:
            return f"{average.capitalize()} {self.format_metric_noun(metric, averaged=False)}"
        return definition.label

    def format_metric_noun(self, metric: str | None = None, averaged: bool = True) -> str:
        """Return the label as it is written inside a sentence."""
        label = self.format_metric_label(metric, averaged)
        if self.get_definition(metric).is_eponymous or not label[1].islower():
            return label
        return label[0].lower() + label[1:]

    def format_value(self, value: float | None, metric: str) -> str:
        """Return `value` with enough digits to keep it on its side of every gate's limit."""
        return format_metric_value(value, metric, self._rounding_limits[metric])

    def format_subject_value(self, metric: str) -> str:
        return self.format_source_value(self._subject, metric)

    def format_subject_values(self) -> list[str]:
        return [*map(self.format_subject_value, self._subject["metrics"])]

    def format_source_value(self, source: SourceResults, metric: str) -> str:
        """A source without scores has no entry for a metric that needs them."""
        result = source["metrics"].get(metric)
        return self.format_value(result["value"] if result else None, metric)

    def interval(self, result: MetricResult, metric: str) -> str:
        if result["low"] is None:
            return "withheld" if result.get("interval_reason") else ""
        return f"{self.format_value(result['low'], metric)} to {self.format_value(result['high'], metric)}"

    def format_limit(self, value: float, metric: str) -> str:
        """Return a number from the config, or an axis tick, unrounded."""
        if get_metric(metric).is_proportion:
            return f"{value * 100:.10g}%"
        return f"{value:,.15g}".replace("-", "−")

    def format_margin(self, value: float, metric: str) -> str:
        """Return a difference from the config, unrounded."""
        if not get_metric(metric).is_proportion:
            return self.format_limit(value, metric)
        return "1 point" if value == 0.01 else f"{value * 100:.10g} points"

    def format_difference(self, value: float | None, metric: str, *limits: float) -> str:
        return format_difference_with_unit(value, metric, limits)

    def format_difference_interval(self, difference: MetricResult, metric: str, *limits: float) -> str:
        if difference["low"] is None:
            return ""
        low = format_metric_difference(difference["low"], metric, limits)
        return f"{low} to {self.format_difference(difference['high'], metric, *limits)}"

    def format_absolute_difference(self, difference: float, metric: str, *limits: float) -> str:
        """Return the size of a difference, without its sign."""
        return self.format_difference(abs(difference), metric, *limits).lstrip("+")

    def format_ratio(self, value: float | None, *limits: float) -> str:
        return "undefined" if value is None else format_rounded(value, (1, *limits), 1, 2)

    def format_ratio_interval(self, ratio: MetricResult, *limits: float) -> str:
        if ratio["low"] is None:
            return ""
        return f"{self.format_ratio(ratio['low'], *limits)} to {self.format_ratio(ratio['high'], *limits)}"

    def get_class_nouns(self) -> tuple[str, str]:
        return ("label", "labels") if self._record["task"] == "multilabel" else ("class", "classes")

    def format_confidence(self) -> str:
        return f"{self._record['confidence'] * 100:.10g}%"

    def format_money(self, amount: float | None) -> str:
        currency = self._record["costs"] and self._record["costs"]["currency"]
        return f"{format_number(amount)} {format_label(currency, 12)}" if currency else format_number(amount)
