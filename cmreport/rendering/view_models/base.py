"""The selections that every part of a page needs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cmreport.metrics.registry import get_metric, list_headline_choices
from cmreport.results.evaluation import get_subject
from cmreport.results.gates import GateResult, list_fixed_limits
from cmreport.results.metrics import MetricResult
from cmreport.results.record import ResultsRecord

_MAX_HTML_ITEM_COUNT = 1000
_MAX_SHORT_LABEL_LENGTH = 26
_MAX_SHORT_SUMMARY_ITEMS = 6
_STATUS_ORDER = ("fail", "warn", "not_judged", "pass")


class TruncatedList(NamedTuple):
    shown: list[Any]
    omitted_count: int


class BaseViewModel:
    def __init__(self, record: ResultsRecord, for_pdf: bool = False) -> None:
        self._record, self._subject, self._metric = record, get_subject(record), record["metric"]
        self._for_pdf = for_pdf

    def truncate_list(self, items: Sequence[Any], max_pdf_count: int) -> TruncatedList:
        max_count = max_pdf_count if self._for_pdf else _MAX_HTML_ITEM_COUNT
        return TruncatedList(list(items[:max_count]), max(0, len(items) - max_count))

    def list_headline_choices(self) -> list[str]:
        return list_headline_choices(self._metric)

    def list_key_metrics(self) -> list[str]:
        """Return the headline choices, after the headline metric if it is not one of them."""
        choices = self.list_headline_choices()
        return choices if self._metric in choices else [self._metric, *choices]

    def list_gate_limits(self, metric: str, each: str | None = None) -> list[float]:
        """Return the `min` and `max` of the gates on `metric`, for the whole source or for the groups of `each`."""
        gates = (gate for gate in self._record["gates"] if gate["metric"] == metric)
        in_scope = (gate for gate in gates if ("period" if gate["period"] else gate["each"]) == each)
        return sorted(set(list_fixed_limits(in_scope)))

    def sort_gates_by_status(self) -> list[GateResult]:
        return sorted(self._record["gates"], key=lambda gate: _STATUS_ORDER.index(gate["status"]))

    def list_compared_sources(self) -> list[str]:
        """Return the other sources, except those that a threshold was selected on."""
        rules = filter(None, (source["threshold_selection"] for source in self._record["sources"].values()))
        validation_sources = {rule["select_on"] for rule in rules}
        return [name for name in self._record["comparisons"] if name not in validation_sources]

    def list_differences(self, source: str) -> list[tuple[str, MetricResult | None]]:
        """Return each key metric with its difference from `source`. Format 1 stored only the headline metric's."""
        comparison = self._record["comparisons"][source]
        differences = comparison["differences"] | {self._metric: comparison["difference"]}
        extras = [
            metric for metric in (*self.list_rule_metrics(), "value_recall") if metric in self._subject["metrics"]
        ]
        return [(metric, differences.get(metric)) for metric in dict.fromkeys(self.list_key_metrics() + extras)]

    def list_rule_metrics(self) -> list[str]:
        """Return the metrics of the rule that selected the threshold."""
        if not (rule := self._subject["threshold_selection"]):
            return []
        return [*dict.fromkeys([rule["maximize"], *(requirement["metric"] for requirement in rule["require"])])]

    def list_label_error_counts(self) -> list[tuple[float, float]]:
        """Return the number of cases with 0, 1, 2 and more wrong labels, each with its bar's width in per cent."""
        counts = self._subject["multilabel"]["cases_by_error_count"] if self._subject["multilabel"] else []
        return [(count, round(100 * count / sum(counts), 1)) for count in counts]

    def is_summary_short(self) -> bool:
        """Return whether the first page should have room for larger type. An overflow costs a second layout."""
        record, subject = self._record, self._subject
        if subject["periods"] or self.has_history() or not self.has_short_labels(subject["classes"]):
            return False
        item_count = len([*record["gates"], *record["findings"], *record["comparisons"], *subject["at_prevalence"]])
        item_count += bool(record["costs"]) + bool(subject["scores"]) + bool(subject["segments"])
        return item_count + (0 if subject["counts"] else len(subject["classes"])) <= _MAX_SHORT_SUMMARY_ITEMS

    def has_short_labels(self, labels: Iterable[str]) -> bool:
        return all(len(label) <= _MAX_SHORT_LABEL_LENGTH for label in labels)

    def has_history(self) -> bool:
        return bool(self._record["past"] and self._record["past"]["runs"])

    def has_fraction(self, metric: str) -> bool:
        """Return whether the metric's numerator and denominator are numbers of cases; an F-score's are not."""
        return "numerator" in self._subject["metrics"][metric] and get_metric(metric).beta is None
