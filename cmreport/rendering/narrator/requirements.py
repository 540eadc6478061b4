"""Describes what a gate requires."""

from cmreport.config.models import LAST_PASSED
from cmreport.metrics.formatting import format_metric_value
from cmreport.rendering.labels import format_label, quote_label
from cmreport.rendering.narrator.values import ValueFormatter, compute_half_margin
from cmreport.results.gates import GateResult
from cmreport.utils.formatting import format_count


def get_disparity_noun(gate: GateResult) -> str | None:
    """Return the quantity that a `min_ratio` or `max_difference` gate limits, or None for any other gate."""
    if gate["min_ratio"] is not None:
        return "ratio"
    return None if gate["max_difference"] is None else "gap"


class RequirementNarrator(ValueFormatter):
    def format_bounds(self, metric: str, minimum: float | None, maximum: float | None) -> str:
        bounds = {"at least": minimum, "at most": maximum}
        return " and ".join(
            f"{relation} {self.format_limit(limit, metric)}" for relation, limit in bounds.items() if limit is not None
        )

    def label_headline_limits(self) -> dict[float, str]:
        """Return the fixed limits on the headline metric with their labels, or else the limits from references."""
        fixed: dict[float, str] = {}
        relative: dict[float, str] = {}
        metric = self._metric
        relation = "at most" if self.get_definition().lower_is_better else "at least"
        for gate in self._record["gates"]:
            has_other_figure = gate["each"] or gate["period"] or gate["shared_cases"] or gate["joint_labels"]
            if gate["metric"] != metric or has_other_figure:
                continue
            if gate["min"] is not None:
                fixed[gate["min"]] = self.format_bounds(metric, gate["min"], None)
            if gate["max"] is not None:
                fixed[gate["max"]] = self.format_bounds(metric, None, gate["max"])
            relative |= {limit: f"{relation} {self.format_value(limit, metric)}" for limit in gate["limits"]}
        return fixed or relative

    def describe_requirement(self, gate: GateResult) -> str:
        """Return a phrase for the middle of a sentence: "recall at least 70% in each region"."""
        return f"{self._describe_quantity(gate)} {self._describe_condition(gate)}"

    def _describe_quantity(self, gate: GateResult) -> str:
        if gate["metric"] == "cases":
            return "the number of cases"
        metric = self.format_metric_noun(gate["metric"], averaged=gate["each"] != "class")
        if noun := get_disparity_noun(gate):
            return f"the {noun} in {metric} by {format_label(str(gate['each']), 60)}"
        return metric

    def _describe_condition(self, gate: GateResult) -> str:
        clauses, is_disparity = [self._describe_limit(gate)], bool(get_disparity_noun(gate))
        if gate["each"] and not is_disparity:
            is_label = gate["each"] == "class" and self._record["task"] == "multilabel"
            clauses.append(" for each label" if is_label else f" in each {format_label(gate['each'], 60)}")
        if gate["period"]:
            clauses.append(f" in the latest {self._record['every']}")
        if gate["min_cases"]:
            prefix = ", among groups with" if is_disparity else " with" if gate["each"] else ", given"
            clauses.append(f"{prefix} {format_count(gate['min_cases'], 'case')} or more")
        if gate["confident"]:
            clauses.append(f", with {self.format_confidence()} confidence")
        if gate["significant"]:
            clauses.append(", unless the gap is within chance")
        return "".join(clauses)

    def _describe_limit(self, gate: GateResult) -> str:
        metric = gate["metric"]
        if gate["min_ratio"] is not None:
            return f"at least {gate['min_ratio']:.10g}"
        if gate["max_difference"] is not None:
            return f"at most {self.format_margin(gate['max_difference'], metric)}"
        if gate["no_worse_than"]:
            margin = f"at most {self.format_margin(gate['margin'], metric)}" if gate["margin"] else "no"
            return f"{margin} worse than {self._describe_reference(gate, gate['no_worse_than'])}"
        return self.format_bounds(metric, gate["min"], gate["max"])

    def _describe_reference(self, gate: GateResult, source: str) -> str:
        best = gate["best_baseline"]
        reference = best["value"] if best else gate["reference"]
        name = "the last passing run" if source == LAST_PASSED else quote_label(source)
        if reference is None:
            return name
        half_margin = compute_half_margin(gate)
        value = format_metric_value(reference, gate["metric"], [reference + half_margin] if half_margin else [])
        if best:
            return f"the best level that an earlier run proved ({value}, in run {best['run']})"
        shared = f" on the {format_count(gate['shared_cases'], 'case')} that both used" if gate["shared_cases"] else ""
        labels = f", counting all {gate['joint_labels']:,} labels of the two" if gate["joint_labels"] else ""
        if gate["reference_scale"] is not None:
            value += f", scaled to the same {'total weight' if self._subject['weighted'] else 'number of cases'}"
        return f"{name} ({value}){shared}{labels}"
