"""Describes the data that a report covers, and accounts for its rows."""

from cmreport.rendering.dates import format_date_range
from cmreport.rendering.labels import format_label, join_phrases, join_sentences
from cmreport.rendering.narrator.values import ValueFormatter
from cmreport.results.evaluation import SourceResults
from cmreport.utils.formatting import format_count, format_number


class ScopeNarrator(ValueFormatter):
    def format_window(self, source: SourceResults | None = None) -> str:
        window = (source or self._record)["window"]
        return format_date_range(window["from"], window["to"]) if window else ""

    def format_time_span(self) -> str:
        """Return the window, else the first and last period."""
        periods = [*self._subject["periods"]]
        return self.format_window() or " to ".join(dict.fromkeys(periods[:1] + periods[-1:]))

    def format_case_count(self) -> str:
        cases, clusters = format_count(self._subject["totals"]["cases"], "case"), self._subject["clusters"]
        return f"{cases} in {format_count(clusters, 'cluster')}" if clusters else cases

    def format_run_number(self) -> str:
        number = self._record["run"]["number"]
        return f"Run {number}" if number else ""

    def describe_intervals(self) -> str:
        condition = "allowing for the clusters" if self._subject["clusters"] else "if the cases are independent"
        return f"A {self.format_confidence()} interval shows how far chance could move a figure, {condition}."

    def describe_row_counts(self, source: SourceResults) -> str:
        rows, totals = source["rows"], source["totals"]
        reasons = "; ".join(f"{format_label(reason, 200)}: {count:,}" for reason, count in source["exclusions"].items())
        selection, row_count = self._describe_selection(source), format_count(rows["read"], "row")
        return join_sentences(
            f"{selection} That leaves {row_count}:" if selection else f"{row_count} read:",
            f"{rows['used']:,} used, {rows['excluded']:,} left out{reasons and f' ({reasons})'}.",
            f"The rows used stand for {format_count(totals['cases'], 'case')}."
            if totals["cases"] != rows["used"]
            else None,
            f"Their weights add up to {format_number(totals['all'])}." if source["weighted"] else None,
            f"Of those used, {source['counted_wrong']:,} had no prediction and count as wrong."
            if source["counted_wrong"]
            else None,
        )

    def _describe_selection(self, source: SourceResults) -> str:
        if not (selection := source["selection"]):
            return ""
        removed = [
            (selection["filtered"] - selection["undated"], "row", "outside the filter or window"),
            (selection["undated"], "row", "without a date"),
            (selection["duplicates"], "row", "with a repeated id"),
            (selection["unmatched_truth"], "label", "with no matching prediction"),
        ]
        phrases = [f"{format_count(count, noun)} {reason}" for count, noun, reason in removed if count]
        return f"Set aside before counting: {join_phrases(phrases)}." if phrases else ""
