"""One finding about the data, the model or the gates."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field

Severity = Literal["warning", "note"]


def _infer_severity(fields: dict[str, Any]) -> Severity:
    """Return the severity of a finding that was stored without one."""
    return "warning" if fields["code"] in ("scores-reversed", "no-better-than-chance", "segment-flagged") else "note"


class Finding(TypedDict):
    code: str
    severity: Annotated[Severity, Field(default_factory=_infer_severity)]
    source: str
    message: str


def select_findings(findings: Iterable[Finding], severity: Severity) -> list[Finding]:
    return [finding for finding in findings if finding["severity"] == severity]
