"""Describes the verdict, the risks that qualify it, and the next step."""

from collections import Counter

from cmreport.rendering.labels import (
    format_label,
    format_message,
    join_phrases,
    join_sentences,
    quote_label,
    quote_labels,
)
from cmreport.rendering.narrator.gates import GateNarrator
from cmreport.results.findings import select_findings
from cmreport.results.gates import GateResult, GateStatus
from cmreport.results.metrics import MetricResult
from cmreport.utils.formatting import format_count, format_exact

_GATE_OUTCOMES: tuple[tuple[GateStatus, str, str], ...] = (
    ("pass", "gate", "met"),
    ("warn", "advisory gate", "not met"),
    ("not_judged", "gate", "not judged"),
)


def _conjugate_be(count: int) -> str:
    return "is" if count == 1 else "are"


def _is_clearly_lowest(result: MetricResult, others: list[MetricResult]) -> bool:
    """Return whether the interval of `result` is below every other value, and below at least one whole interval.

    It need not be below every interval, because that of a small class spans nearly everything.
    """
    if (high := result["high"]) is None:
        return False
    is_below_all_values = all(other["value"] is not None and high < other["value"] for other in others)
    return is_below_all_values and any(other["low"] is not None and high < other["low"] for other in others)


class VerdictNarrator(GateNarrator):
    def verdict(self) -> str:
        verdict, warnings = self._record["verdict"], self.format_warning_count()
        text = self.format_status(verdict)
        if warnings and verdict != "fail":
            text += f" with {warnings}" if verdict else f", with {warnings}"
        return f"{text}, but too close to call" if self._record["too_close"] else text

    def format_warning_count(self) -> str:
        count = len(self.describe_warnings())
        return format_count(count, "warning") if count else ""

    def get_verdict_css_class(self) -> str:
        """Return the verdict's style: "fail", "warn", "pass" or "not_judged". Only an unqualified pass is "pass"."""
        if self._record["verdict"] == "fail":
            return "fail"
        if self._record["too_close"] or self.describe_warnings():
            return "warn"
        return self._record["verdict"] or "not_judged"

    def summarize_gates(self) -> str:
        counts, total = Counter(gate["status"] for gate in self._record["gates"]), len(self._record["gates"])
        if not total:
            return "No gates (requirements) were set, so nothing passes or fails."
        if total in (counts["fail"], counts["pass"]):
            noun = {1: "The gate", 2: "Both gates"}.get(total, f"All {total:,} gates")
            return f"{noun} failed." if counts["fail"] else f"{noun} {_conjugate_be(total)} met."
        if counts["fail"]:
            return f"{counts['fail']:,} of {total:,} gates failed."
        phrases = [
            f"{format_count(counts[status], noun)} {_conjugate_be(counts[status])} {outcome}"
            for status, noun, outcome in _GATE_OUTCOMES
            if counts[status]
        ]
        return f"{join_phrases(phrases)}."

    def describe_next_step(self) -> str:
        verdict, is_close, warning_count = (
            self._record["verdict"],
            self._record["too_close"],
            len(self.describe_warnings()),
        )
        warnings = "the warning" if warning_count == 1 else "the warnings"
        if is_close:
            also = f", and look into {warnings}" if warning_count else ""
            return f"Chance alone could reverse the result: test on more cases{also}."
        if verdict == "fail":
            advice = self._suggest_threshold() or self._suggest_first_group()
            return join_sentences("Find the cause before relying on this model.", advice)
        if warning_count:
            return join_sentences(f"Look into {warnings} before relying on this model.", self._suggest_first_group())
        return self._describe_pass_caveat() if verdict else self._describe_weakest_class()

    def describe_failures(self) -> list[str]:
        """Return a sentence for each failed gate, the clear failures first."""
        return [self.describe_gate(gate) for gate in sorted(self._list_gates("fail"), key=lambda gate: gate["close"])]

    def describe_gate_warnings(self) -> list[str]:
        return [self.describe_gate(gate) for gate in self._list_gates("warn")]

    def describe_warnings(self) -> list[str]:
        findings = select_findings(self._record["findings"], "warning")
        return [*self.describe_gate_warnings(), *(format_message(finding["message"]) for finding in findings)]

    def describe_risks(self) -> list[str]:
        return self.describe_failures() + self.describe_warnings()

    def describe_close_calls(self) -> list[str]:
        """Return a sentence for each gate that is met, but whose interval contains its limit."""
        gates = sorted(self._list_gates("pass"), key=lambda gate: gate["severity"] == "warn")
        return [self.describe_gate(gate) for gate in gates if gate["close"]]

    def describe_unjudged_gates(self) -> list[str]:
        return [self.describe_gate(gate) for gate in self._list_gates("not_judged")]

    def describe_note_findings(self) -> list[str]:
        findings = select_findings(self._record["findings"], "note")
        return [format_message(finding["message"]) for finding in findings]

    def describe_met_gates(self) -> list[str]:
        return [self.describe_gate(gate) for gate in self._list_gates("pass") if not gate["close"]]

    def describe_accepted_baseline(self) -> str:
        reason = self._record["past"] and self._record["past"]["accepted"]
        if not reason:
            return ""
        return (
            f"This run was accepted as a new baseline, so earlier runs no longer count. Reason: {quote_label(reason)}"
        )

    def _list_gates(self, status: GateStatus) -> list[GateResult]:
        return [gate for gate in self._record["gates"] if gate["status"] == status]

    def _describe_pass_caveat(self) -> str:
        if any(gate["not_judged"] for gate in self._record["gates"]):
            return "Some groups could not be judged, and the result says nothing about them."
        comparisons = self._record["comparisons"]
        if better := [name for name in self._view.list_compared_sources() if comparisons[name]["outcome"] == "worse"]:
            return f"But its {self.format_metric_noun()} is clearly worse than that of {quote_labels(better)}."
        return "" if self._list_gates("not_judged") else "On this data the model does what is required of it."

    def _describe_weakest_class(self) -> str:
        classes = self._view.list_weakest_classes(len(self._subject["classes"]))
        if self._subject["counts"] or len(classes) < 2:
            return ""
        metric = self._view.select_group_metric(results for _, results in classes)
        weakest, *others = (results["metrics"][metric] for _, results in classes)
        return f"The model is weakest on {quote_label(classes[0][0])}." if _is_clearly_lowest(weakest, others) else ""

    def _suggest_first_group(self) -> str | None:
        """Name the worst group of a failed gate, or else the first flagged period or segment value."""
        groups = [
            (self._get_group_title(gate), gate["worst"]) for gate in self._list_gates("fail") if gate["worst"]
        ] or self._view.list_flagged_groups()
        return next((f"Start with {format_label(title, 60)} {quote_label(name)}." for title, name in groups), None)

    def _get_group_title(self, gate: GateResult) -> str:
        return self.get_class_nouns()[0] if gate["each"] == "class" else gate["each"] or "period"

    def _suggest_threshold(self) -> str | None:
        """Suggest a threshold only where it would fix every failed gate."""
        scores = self._subject["scores"]
        failed_indexes = [index for index, gate in enumerate(self._record["gates"]) if gate["status"] == "fail"]
        for point in scores["operating_points"] if scores else ():
            if point["passes_gates"] and all(point["passes_each_gate"][index] for index in failed_indexes):
                threshold = format_exact(point["typed"])
                return f"A threshold of {threshold} meets the overall limits on this data; try it on new data."
        return None
