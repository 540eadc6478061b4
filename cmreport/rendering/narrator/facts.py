"""The short facts that follow the headline on the first page."""

from cmreport.metrics.registry import get_metric
from cmreport.rendering.labels import format_label, join_phrases, join_sentences, quote_label
from cmreport.rendering.narrator.comparisons import ComparisonNarrator
from cmreport.rendering.narrator.scope import ScopeNarrator
from cmreport.rendering.narrator.scores import ScoreNarrator
from cmreport.utils.formatting import compare_with_tolerance

_MAX_LISTED_COUNT = 2  # of sources and of prevalences; the full report has all


def _is_tied(first: float | None, second: float | None) -> bool:
    return first is not None and second is not None and not compare_with_tolerance(first, second)


class FactNarrator(ComparisonNarrator, ScoreNarrator, ScopeNarrator):
    def list_summary_facts(self) -> list[tuple[str, str]]:
        """Return the title and text of each fact that applies."""
        facts = {
            "Compared": self._describe_comparisons(),
            "Change": self.describe_change_since_last_run(),
            "Fairness": self._describe_clearest_disparity(),
            "Segments": self._describe_weakest_segment(),
            "Ranking": self._describe_top_k(),
            "Other populations": self._describe_other_prevalences(),
            "Value": self._describe_value(),
            "Cost": self.describe_cost(),
            "Threshold": self._describe_threshold(),
        }
        return [(title, text) for title, text in facts.items() if text]

    def format_class_ranking(self) -> str:
        """Return the adjective for the first classes of a table. Where all are tied, they are sorted by size."""
        classes = [results for results in self._subject["per_class"].values() if results["support"]]
        metric = self._view.select_group_metric(classes)
        values = [results["metrics"][metric]["value"] for results in classes]
        return "largest" if all(_is_tied(value, values[0]) for value in values) else "weakest"

    def _describe_comparisons(self) -> str:
        sources = self._view.list_compared_sources()
        omitted_count = len(sources[_MAX_LISTED_COUNT:])
        remainder = f"The full report has {omitted_count:,} more." if omitted_count else None
        return join_sentences(*map(self.comparison, sources[:_MAX_LISTED_COUNT]), remainder)

    def _describe_clearest_disparity(self) -> str:
        if not self._subject["fairness_segments"]:
            return ""
        if (entry := self._view.find_clearest_disparity()) is None:
            return "No gap between groups is shown to be more than chance, though too few cases can hide one."
        groups = self._subject["segments"][entry.segment]
        own, reference = (
            f"{self.format_value(groups[name]['metrics'][entry.metric]['value'], entry.metric)} for {quote_label(name)}"
            for name in (entry.name, str(entry.disparity["reference"]))
        )
        metric = self.format_metric_noun(entry.metric)
        return f"The clearest gap is by {format_label(entry.segment, 60)}: {metric} is {own}, against {reference}."

    def _describe_weakest_segment(self) -> str:
        if (weakest := self._view.find_weakest_segment()) is None:
            return ""
        metric = self._view.select_group_metric([weakest.group])
        value, summary = (
            weakest.group["metrics"][metric]["value"],
            "No group has clearly higher error rates than the rest.",
        )
        groups = [*groups.values() for groups in self._subject["segments"].values() if len(groups) > 1]
        if sum(_is_tied(group["metrics"][metric]["value"], value) for group in groups) > 1:
            return summary
        return (
            f"{summary} The worst {self.format_metric_noun(metric)} is {self.format_value(value, metric)}, "
            f"for {format_label(weakest.segment, 60)} {quote_label(weakest.name)}."
        )

    def _describe_top_k(self) -> str:
        phrases = [
            f"the top {top_k} in {self.format_subject_value(metric)}"
            for metric in self._subject["metrics"]
            if (top_k := get_metric(metric).top_k)
        ]
        return f"The right class is among {join_phrases(phrases)} of cases." if phrases else ""

    def _describe_other_prevalences(self) -> str:
        sentences = [
            f"Where {self.format_limit(entry['prevalence'], 'prevalence')} of cases are positive, "
            f"{self.format_value(entry['precision']['value'], 'precision')} of the flags would be right."
            for entry in self._subject["at_prevalence"][:_MAX_LISTED_COUNT]
            if entry["precision"]["value"] is not None
        ]
        return join_sentences(*sentences)

    def _describe_value(self) -> str:
        result = self._subject["metrics"].get("value_recall")
        if result is None or result["value"] is None:
            return ""
        return f"Caught {self.format_subject_value('value_recall')} of the value of the positive cases."

    def _describe_threshold(self) -> str:
        if not (rule := self._subject["threshold_selection"]):
            return self.describe_best_threshold()
        validation = self._record["sources"][rule["select_on"]]
        phrases = [
            f"{self.format_metric_noun(metric)} {self.format_subject_value(metric)} "
            f"({self.format_source_value(validation, metric)} on {quote_label(rule['select_on'])})"
            for metric in self._view.list_rule_metrics()
            if metric in self._subject["metrics"]
        ]
        expectation = f"Expect the figures of {quote_label(self._record['subject'])}: {join_phrases(phrases)}."
        return join_sentences(self.describe_threshold_rule(), expectation)
