"""A report's result as lines of plain text for the terminal."""

from cmreport.rendering.labels import LEFT_TO_RIGHT_MARK
from cmreport.rendering.narrator import ReportNarrator
from cmreport.results.evaluation import get_subject
from cmreport.results.findings import Severity, select_findings
from cmreport.results.record import ResultsRecord
from cmreport.utils.formatting import escape_control_characters


def format_headline(record: ResultsRecord) -> str:
    narrator, metric = ReportNarrator(record), record["metric"]
    result = get_subject(record)["metrics"][metric]
    interval = f" ({narrator.interval(result, metric)})" if result["low"] is not None else ""
    headline = f"{narrator.format_metric_label()} {narrator.format_subject_value(metric)}{interval}"
    verdict = narrator.verdict() if record["gates"] else narrator.format_warning_count()
    return "; ".join(filter(None, (headline, narrator.format_window(), verdict)))


def format_failed_gates(record: ResultsRecord) -> list[str]:
    return [_escape_line(f"failed: {sentence}") for sentence in ReportNarrator(record).describe_failures()]


def format_warnings(record: ResultsRecord) -> list[str]:
    """Return a line for each unmet gate of severity `warn`, and for each finding that is a warning."""
    gates = [_escape_line(f"warning: {sentence}") for sentence in ReportNarrator(record).describe_gate_warnings()]
    return gates + _format_findings(record, "warning")


def format_notes(record: ResultsRecord) -> list[str]:
    return _format_findings(record, "note")


def _format_findings(record: ResultsRecord, severity: Severity) -> list[str]:
    findings = select_findings(record["findings"], severity)
    return [_escape_line(f"{severity}: [{finding['code']}] {finding['message']}") for finding in findings]


def _escape_line(line: str) -> str:
    return escape_control_characters(line.replace(LEFT_TO_RIGHT_MARK, ""))
