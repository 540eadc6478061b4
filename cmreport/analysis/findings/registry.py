"""The registry of findings. Each code has an entry in docs/findings.md."""

from collections.abc import Callable
from typing import NamedTuple

from cmreport.config import Config
from cmreport.results.evaluation import SourceResults
from cmreport.results.findings import Severity
from cmreport.results.gates import GateResult
from cmreport.results.history import RunHistory
from cmreport.utils.messages import MessageTemplate


class FindingContext(NamedTuple):
    source_name: str
    source: SourceResults  # the source that is being checked
    subject: SourceResults
    gates: list[GateResult]
    history: RunHistory | None
    config: Config


type FindingCheck = Callable[[FindingContext], MessageTemplate | None]
type SeverityRule = Severity | Callable[[FindingContext], Severity]


class FindingRule(NamedTuple):
    code: str
    check: FindingCheck
    severity: SeverityRule
    subject_only: bool


FINDING_RULES: list[FindingRule] = []


def register_finding(
    code: str, severity: SeverityRule, *, subject_only: bool = False
) -> Callable[[FindingCheck], FindingCheck]:
    """Register a function that returns the finding's message, or None where the finding does not apply."""

    def register_check(check: FindingCheck) -> FindingCheck:
        FINDING_RULES.append(FindingRule(code, check, severity, subject_only))
        return check

    return register_check
