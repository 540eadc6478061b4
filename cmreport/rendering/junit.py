"""Renders the gates as JUnit XML, which CI systems show as test results."""

from collections import Counter
from xml.etree import ElementTree

from cmreport.rendering.narrator import ReportNarrator
from cmreport.results.findings import select_findings
from cmreport.results.gates import GateResult
from cmreport.results.record import ResultsRecord
from cmreport.utils.formatting import escape_control_characters, format_exact

_OUTCOME_TAGS = {"fail": "failure", "not_judged": "skipped", "warn": "system-err", "pass": "system-out"}
_NAME_KEYS = ("min", "max", "no_worse_than", "min_ratio", "max_difference", "each", "period")


def render_junit(record: ResultsRecord) -> bytes:
    narrator, name = ReportNarrator(record), escape_control_characters(record["output"]["name"])
    status_counts = Counter(gate["status"] for gate in record["gates"])
    totals = {"tests": status_counts.total(), "failures": status_counts["fail"], "errors": 0}
    root = ElementTree.Element("testsuites", {key: str(count) for key, count in totals.items()})
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        root.attrib,
        name=escape_control_characters(record["title"]),
        skipped=str(status_counts["not_judged"]),
        timestamp=record["provenance"]["built_at"].removesuffix("Z"),
    )
    for number, gate in enumerate(record["gates"], 1):
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=f"{number}. {_format_gate_name(gate)}")
        outcome = ElementTree.SubElement(case, _OUTCOME_TAGS[gate["status"]])
        outcome.text = escape_control_characters(narrator.describe_gate(gate))
        if gate["status"] in ("fail", "not_judged"):
            outcome.set("message", outcome.text)
    if warnings := [finding["message"] for finding in select_findings(record["findings"], "warning")]:
        ElementTree.SubElement(suite, "system-err").text = "\n".join(map(escape_control_characters, warnings))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _format_gate_name(gate: GateResult) -> str:
    """The name has settings and no figures, because CI systems track a test across runs by its name."""
    settings = [
        f"{key}={format_exact(value) if isinstance(value, float) else value}"
        for key, value in gate.items()
        if key in _NAME_KEYS and value is not None
    ]
    return escape_control_characters(" ".join([gate["metric"], *settings]))
