"""Describes the outcome of one gate."""

from cmreport.rendering.labels import capitalize_first, join_sentences, quote_label, quote_labels
from cmreport.rendering.narrator.requirements import RequirementNarrator
from cmreport.results.gates import GateResult
from cmreport.results.metrics import MetricResult
from cmreport.utils.formatting import compare_with_tolerance

_STATUS_LABELS = {"pass": "Passed", "fail": "Failed", "warn": "Warning", "not_judged": "Not judged"}


class GateNarrator(RequirementNarrator):
    def format_status(self, status: str | None) -> str:
        """Return the label of a gate's status or a run's verdict."""
        return _STATUS_LABELS[status or "not_judged"]

    def describe_gate(self, gate: GateResult) -> str:
        quantity = capitalize_first(self._describe_quantity(gate))
        demand = f"{'should' if gate['severity'] == 'warn' else 'must'} be {self._describe_condition(gate)}"
        if gate["reason"] or gate["figure"] is None:
            outcome = "was not judged" if gate["status"] == "not_judged" else "that cannot be shown"
            groups = f" for {quote_labels(gate['failed'])}" if gate["failed"] else ""
            return f"{quantity} {demand}, but {outcome}{groups}: {gate['reason']}."
        is_worst_close = gate["close"] and gate["close_group"] in (None, gate["worst"])
        needs_interval = (is_worst_close or gate["confident"]) and not gate["significant"]
        interval = self.format_gate_interval(gate) if needs_interval else ""
        is_overall = (self._subject["segments"] or self._subject["periods"]) and not (gate["each"] or gate["period"])
        observation = join_sentences(
            self.format_value_with_group(gate), "overall" if is_overall else None, interval and f"({interval})"
        )
        return join_sentences(
            f"{quantity} is {observation}, {'and' if gate['status'] == 'pass' else 'but'} {demand}.",
            self.describe_extremes(gate),
            f"It also falls short for {quote_labels(gate['failed'][1:])}." if gate["failed"][1:] else None,
            self.describe_close_group(gate),
            self.describe_unjudged_groups(gate),
        )

    def describe_extremes(self, gate: GateResult) -> str:
        if not (extremes := gate["extremes"]):
            return ""
        if not compare_with_tolerance(value := extremes["lowest"]["value"], extremes["highest"]["value"]):
            return f"Every group that was judged has {self.format_value(value, gate['metric'])}."
        lowest, highest = (
            f"{self.format_value(extreme['value'], gate['metric'])} for {quote_label(extreme['group'])}"
            for extreme in (extremes["lowest"], extremes["highest"])
        )
        return f"The lowest is {lowest}, the highest {highest}."

    def describe_close_group(self, gate: GateResult) -> str:
        """Name the group that makes a gate close, unless it is the worst group, which is named anyway."""
        group, result = gate["close_group"], gate["close_figure"]
        if group is None or result is None or group == gate["worst"]:
            return ""
        value = self.format_value(result["value"], gate["metric"])
        interval = self._format_deciding_interval(gate, result, gate["close_difference"])
        return f"The close call is {quote_label(group)}, at {value} ({interval})."

    def describe_unjudged_groups(self, gate: GateResult) -> str:
        too_small = set(gate["too_few_cases"])
        undefined = [group for group in gate["not_judged"] if group not in too_small]
        cause = "cannot be compared" if gate["no_worse_than"] else "is undefined"
        return join_sentences(
            f"Too few cases to judge {quote_labels(gate['too_few_cases'])}." if too_small else None,
            f"It {cause}, and so was not judged, for {quote_labels(undefined)}." if undefined else None,
        )

    def format_value_with_group(self, gate: GateResult) -> str:
        """Return the value that was compared with the limit, and its group."""
        value = gate["figure"]["value"] if gate["figure"] else None
        if gate["min_ratio"] is not None:
            return self.format_ratio(value, *gate["limits"])
        if gate["max_difference"] is not None and value is not None:
            return self.format_absolute_difference(value, gate["metric"], *gate["limits"])
        text = self.format_value(value, gate["metric"])
        return f"{text} for {quote_label(gate['worst'])}" if gate["worst"] else text

    def format_gate_interval(self, gate: GateResult) -> str:
        return self._format_deciding_interval(gate, gate["figure"], gate["difference"]) if gate["figure"] else ""

    def _format_deciding_interval(self, gate: GateResult, result: MetricResult, difference: MetricResult | None) -> str:
        """Against a reference, the interval that decides is that of the difference."""
        metric, margin = gate["metric"], gate["margin"]
        if difference and not gate["best_baseline"]:
            interval = self.format_difference_interval(difference, metric, margin, -margin)
            return interval and f"interval of the difference {interval}"
        if gate["min_ratio"] is not None:
            interval = self.format_ratio_interval(result, *gate["limits"])
        elif gate["max_difference"] is not None:
            interval = self.format_difference_interval(result, metric, *gate["limits"]).replace("+", "")
        else:
            interval = self.interval(result, metric)
        return interval and f"interval {interval}"
