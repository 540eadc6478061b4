"""Facts about the data or the model that a reader could overlook. A finding is one function with `register_finding`."""

from collections.abc import Iterator, Mapping

from cmreport.analysis.findings import gates, groups, labels, performance, rows
from cmreport.analysis.findings.registry import FINDING_RULES, FindingContext
from cmreport.config import Config
from cmreport.results.evaluation import SourceResults
from cmreport.results.findings import Finding
from cmreport.results.gates import GateResult
from cmreport.results.history import RunHistory
from cmreport.utils.messages import render_message

# In order of priority, because the summary has space for only a few findings.
_MODULE_NAMES = [module.__name__ for module in (performance, gates, groups, rows, labels)]
_RULES = sorted(FINDING_RULES, key=lambda rule: _MODULE_NAMES.index(rule.check.__module__))


def list_findings(
    sources: Mapping[str, SourceResults], gate_results: list[GateResult], history: RunHistory | None, config: Config
) -> list[Finding]:
    """Return warnings before notes, and the subject's first. Another source repeats none of the subject's."""
    subject = sources[config.subject_name]
    context = FindingContext(config.subject_name, subject, subject, gate_results, history, config)
    findings = [*_iter_findings(context)]
    subject_messages = {finding["message"] for finding in findings}
    for name, source in sources.items():
        if source is not subject:
            findings += [
                finding | {"message": render_message(t"{name}: {finding['message']}")}
                for finding in _iter_findings(context._replace(source_name=name, source=source))
                if finding["message"] not in subject_messages
            ]
    return sorted(findings, key=lambda finding: finding["severity"] != "warning")


def _iter_findings(context: FindingContext) -> Iterator[Finding]:
    for code, check, severity, subject_only in _RULES:
        if (context.source is context.subject or not subject_only) and (template := check(context)):
            yield {
                "code": code,
                "severity": severity(context) if callable(severity) else severity,
                "source": context.source_name,
                "message": render_message(template),
            }
