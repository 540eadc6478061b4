"""Describes the headline metric, and the outcome in numbers of cases."""

from typing import Literal

from cmreport.metrics.definition import Direction
from cmreport.metrics.registry import get_metric
from cmreport.rendering.labels import join_sentences, quote_label, quote_labels
from cmreport.rendering.narrator.values import ValueFormatter
from cmreport.results.evaluation import MatrixCell
from cmreport.results.metrics import CellCounts
from cmreport.utils.formatting import format_count, format_number

type ErrorFocus = Literal["fp", "fn", "both"]

# The metrics outside the F-beta family that count only one kind of error.
_ONE_SIDED_METRICS: dict[str, ErrorFocus] = {
    **dict.fromkeys(("specificity", "false_positive_rate", "false_discovery_rate"), "fp"),
    **dict.fromkeys(("npv", "false_negative_rate", "value_recall"), "fn"),
}
_USE_CASES = {
    "fp": "a false alarm does more harm than a miss",
    "fn": "a miss does more harm than a false alarm",
    "both": "misses and false alarms do equal harm",
}
_EXPLANATIONS = {
    "precision": "It is the share of the flagged cases that were right, and it ignores misses.",
    "recall": "It is the share of the real cases that were caught, and it ignores false alarms.",
}
_AVERAGES = {
    "macro": "It is the mean over the {plural}, so a rare {singular} counts as much as a common one.",
    "weighted": "It is the mean over the {plural}, each weighted by its number of cases.",
    "micro": "It pools the cases of all {plural}, so common {plural} count most.",
}
_DIRECTIONS = {Direction.HIGHER: "higher is better", Direction.LOWER: "lower is better", Direction.NONE: ""}
_PLAIN_MEANINGS = {
    "recall": "real cases found",
    "precision": "flags that were right",
    "specificity": "negative cases cleared",
}


class HeadlineNarrator(ValueFormatter):
    def get_error_focus(self) -> ErrorFocus:
        """Return the kind of error that the headline metric weighs most."""
        weight = self.get_definition().recall_weight
        if weight is None:
            return _ONE_SIDED_METRICS.get(self._metric, "both")
        return "fp" if weight < 0.5 else "fn" if weight > 0.5 else "both"

    def list_counterparts(self) -> list[str]:
        """Return the metrics to read beside the headline metric."""
        metrics = ["precision", "recall"] if self.get_error_focus() == "fp" else ["recall", "precision"]
        if self._record["metric_alias"] == "sensitivity" and self._subject["counts"]:
            metrics.insert(0, "specificity")
        return [metric for metric in metrics if metric != self._metric]

    def get_plain_meaning(self, metric: str) -> str:
        return _PLAIN_MEANINGS[metric] if self._subject["counts"] else ""

    def describe_direction(self) -> str:
        return _DIRECTIONS[self.get_definition().direction]

    def describe_counted_errors(self, metric: str) -> str:
        """Return the errors that a metric of the F-beta family counts."""
        weight = get_metric(metric).recall_weight or 0
        exact = {0: "counts false alarms", 0.5: "weighs both equally", 1: "counts misses"}
        return exact.get(weight) or ("stresses misses" if weight > 0.5 else "stresses false alarms")

    def get_cell_captions(self, counts: CellCounts) -> dict[str, str]:
        if self._subject["fairness_segments"]:
            return {"tn": "correct", "fp": "wrongly predicted", "fn": "missed", "tp": "correct"}
        alarms = "false alarm" if counts["fp"] == 1 else "false alarms"
        return {"tn": "rightly cleared", "fp": alarms, "fn": "missed", "tp": "caught"}

    def in_cases(self) -> str:
        counts = self._subject["counts"]
        outcome = self._describe_binary_outcome(counts) if counts else self._describe_class_outcome()
        return f"By weight: {outcome[0].lower()}{outcome[1:]}" if self._subject["weighted"] else outcome

    def why(self) -> str:
        definition, average = self.get_definition(), self._record["average"]
        sentences = [definition.meaning]
        if definition.recall_weight is not None:
            explanation = _EXPLANATIONS.get(self._metric) or f"It puts p{definition.meaning[1:]}"
            sentences = [f"{definition.label} suits a task where {_USE_CASES[self.get_error_focus()]}.", explanation]
        if average and definition.is_per_class:
            singular, plural = self.get_class_nouns()
            sentences.append(_AVERAGES[average].format(singular=singular, plural=plural))
            sentences.append(self.describe_exclusions("It leaves"))
        return join_sentences(*sentences)

    def describe_exclusions(self, opening: str = "The averages leave") -> str:
        excluded = self._record["exclude_from_average"]
        return f"{opening} out {quote_labels(excluded)}." if excluded else ""

    def describe_confusion(self, cell: MatrixCell) -> str:
        has_prediction = cell["predicted"] in self._subject["per_class"]
        outcome = f"was taken for {quote_label(cell['predicted'])}" if has_prediction else "got no prediction"
        return f"{quote_label(cell['actual'])} {outcome} in {format_count(cell['count'], 'case')}."

    def _describe_class_outcome(self) -> str:
        totals, classes = self._subject["totals"], format_count(len(self._subject["classes"]), *self.get_class_nouns())
        right = f"{format_number(totals['right'])} of {format_count(totals['all'], 'case')}"
        wrong = format_number(totals["wrong"])
        if self._record["task"] == "multilabel":
            errors = f", and at least one of the {classes} wrong in {wrong}" if totals["wrong"] else ""
            return f"Got every label right in {right}{errors}."
        verb = "With its first choice, got" if self.get_definition().top_k else "Got"
        return f"{verb} {right} right and {wrong} wrong, across {classes}."

    def _describe_binary_outcome(self, counts: CellCounts) -> str:
        totals, positive = self._subject["totals"], quote_label(str(self._subject["positive"]))
        cases = format_count(totals["positives"] or 0, f"{positive} case")
        caught, missed, flagged = map(format_number, (counts["tp"], counts["fn"], totals["flagged"]))
        alarms = format_count(counts["fp"], "false alarm")
        base = f"{flagged} flagged"
        if self._metric in ("false_positive_rate", "specificity"):
            base = format_count(totals["negatives"] or 0, f"{quote_label(str(self._subject['negative']))} case")
        if self._subject["fairness_segments"]:  # the positive class may be a good outcome, which is no alarm
            errors = format_count(counts["fp"], "time")
            return f"Wrongly predicted {positive} {errors}, among {base}. Missed {missed} of {cases}."
        return {
            "fp": f"Raised {alarms} among {base}. Caught {caught} of {cases} and missed {missed}.",
            "fn": f"Missed {missed} of {cases} and caught {caught}. Raised {alarms}.",
            "both": f"Caught {caught} of {cases}, missed {missed} and raised {alarms}.",
        }[self.get_error_focus()]
