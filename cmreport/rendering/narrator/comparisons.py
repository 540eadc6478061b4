"""Describes the subject against other sources and against earlier runs."""

from cmreport.rendering.dates import format_date, get_run_date
from cmreport.rendering.labels import quote_label
from cmreport.rendering.narrator.values import ValueFormatter
from cmreport.results.evaluation import get_joint_label_count_if_larger
from cmreport.utils.formatting import compare_with_tolerance, format_count


class ComparisonNarrator(ValueFormatter):
    def comparison(self, source: str) -> str:
        comparison, other = self._record["comparisons"][source], quote_label(source)
        difference, metric = comparison["difference"], self._metric
        if difference["value"] is None:
            return f"Cannot be compared with {other}: {difference['reason']}."
        if comparison["outcome"] != "unclear":
            claim = self._describe_difference(difference["value"], other, comparison["outcome"])
            return f"{claim}, which is unlikely to be chance."
        size = self.format_difference(difference["value"], metric)
        if interval := self.format_difference_interval(difference, metric):
            return f"No clear difference from {other} in {self.format_metric_noun()}: {size} (interval {interval})."
        claim = f"{self.format_metric_label()} differs from {other} by {size}"
        return f"{claim}. There is no interval to say whether that is chance."

    def format_difference_heading(self, source: str) -> str:
        """If one source lacks some cases or labels, a paired difference is not that of the two sources' own values."""
        shared_count, other = self._record["comparisons"][source]["cases"], self._record["sources"][source]
        case_counts, heading = {self._subject["totals"]["cases"], other["totals"]["cases"]}, "Difference"
        if shared_count is not None and case_counts != {shared_count}:
            heading += f" on the {format_count(shared_count, 'shared case')}"
        label_count = get_joint_label_count_if_larger(self._subject, other)
        return f"{heading} over all {label_count:,} labels" if label_count else heading

    def describe_change_since_last_run(self) -> str:
        """Describe the headline metric against the previous run."""
        history, change = self._record["past"], self._record["change"]
        if change is None or not history:
            return ""
        previous, step = history["runs"][-1], "unchanged"
        if compare_with_tolerance(change, 0):
            step = f"{'up' if change > 0 else 'down'} {self.format_absolute_difference(change, self._metric)}"
        before = f"{self.format_value(previous['value'], self._metric)} on {format_date(get_run_date(previous))}"
        direction = " Lower is better." if self.get_definition().lower_is_better else ""
        return f"{self.format_metric_label()} is {step} since the last run ({before}).{direction}"

    def _describe_difference(self, difference: float, other: str, outcome: str) -> str:
        distance, is_higher = self.format_absolute_difference(difference, self._metric), difference > 0
        if self._subject["counts"] and self._metric in ("recall", "precision"):
            amount = f"{distance.removesuffix(' points')} {'more' if is_higher else 'fewer'} in 100"
            claim = f"Catches {amount} real cases" if self._metric == "recall" else f"Is right on {amount} flags"
            return f"{claim} than {other}"
        relation = "higher" if is_higher else "lower"
        if self.get_definition().lower_is_better:
            relation += f", and so {outcome},"
        return f"{self.format_metric_label()} is {distance} {relation} than for {other}"
