"""The results that follow from the config and the stored counts."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import Field

from cmreport.results.counts import SourceCounts, WindowRecord
from cmreport.results.findings import Finding, select_findings
from cmreport.results.gates import GateResult
from cmreport.results.history import RunHistory, Verdict
from cmreport.results.metrics import Amount, CellCounts, MetricResult, MetricResults
from cmreport.results.multilabel import MultilabelSummary
from cmreport.results.scores import BestThresholds

Outcome = Literal["better", "worse", "different", "unclear"]  # different: the metric has no better direction


class MatrixCell(TypedDict):
    actual: str
    predicted: str
    count: Amount
    share: float


class ClassResults(TypedDict):
    support: Amount
    predicted: Amount
    counts: Annotated[CellCounts | None, Field(default=None)]  # only for a multilabel task
    metrics: MetricResults


class Disparity(TypedDict):
    """One group's rate against that of the group `reference`."""

    reference: str | None
    ratio: MetricResult
    difference: MetricResult
    significant: bool  # after the correction for all the comparisons in the segment


class GroupResults(TypedDict):
    """A segment's value or a period."""

    cases: int
    counts: CellCounts | None
    metrics: MetricResults
    cost: Annotated[Amount | None, Field(default=None)]
    flagged: Annotated[bool, Field(default=False)]
    flagged_on: Annotated[list[str], Field(default=[])]
    p_value: Annotated[float | None, Field(default=None)]  # the smallest of the adjusted p-values
    other_rows: Annotated[dict[str, float], Field(default={})]  # each tested metric in the rows of all other groups
    disparity: NotRequired[dict[str, Disparity]]


class Totals(TypedDict):
    """Sums of the matrix, for sentences. All but `cases` are weighted."""

    cases: int
    all: Amount
    right: Amount
    wrong: Amount
    positives: Amount | None
    negatives: Amount | None
    flagged: Amount | None
    commonest: str
    commonest_share: float


class CostBaselines(TypedDict):
    nothing: Amount
    everything: Amount


class PredictiveValues(TypedDict):
    """Precision and NPV in a population with another prevalence."""

    prevalence: float
    precision: MetricResult
    npv: MetricResult


class ThresholdRequirement(TypedDict):
    metric: str
    min: float | None
    max: float | None


class ThresholdSelection(TypedDict):
    """The rule that selected a source's threshold on the source `select_on`."""

    select_on: str
    maximize: str
    require: list[ThresholdRequirement]


class SourceResults(SourceCounts):
    weighted: bool
    negative: str | None
    totals: Totals
    matrix: list[MatrixCell]
    counts: CellCounts | None
    metrics: MetricResults
    per_class: dict[str, ClassResults]
    averages: dict[str, MetricResults]
    segments: dict[str, dict[str, GroupResults]]
    periods: dict[str, GroupResults]
    cost: Amount | None
    cost_of_flagging: CostBaselines | None
    best_threshold: BestThresholds | None
    latest_period: Annotated[str | None, Field(default=None)]
    binned_segments: Annotated[list[str], Field(default=[])]
    fairness_segments: Annotated[list[str], Field(default=[])]
    at_prevalence: Annotated[list[PredictiveValues], Field(default=[])]
    threshold_selection: Annotated[ThresholdSelection | None, Field(default=None)]
    multilabel: Annotated[MultilabelSummary | None, Field(default=None)]


class McNemar(TypedDict):
    only_subject_right: int
    only_other_right: int
    p_value: float


class Comparison(TypedDict):
    """The subject minus another source, in the headline metric."""

    paired: bool
    cases: int | None
    difference: MetricResult
    differences: Annotated[MetricResults, Field(default={})]  # also in the five usual headline metrics
    outcome: Outcome
    mcnemar: McNemar | None  # null for independent or weighted sources


class About(TypedDict):
    model: str | None
    purpose: str | None
    rationale: str | None
    owner: str | None
    intended_use: Annotated[str | None, Field(default=None)]
    population: Annotated[str | None, Field(default=None)]
    reference_standard: Annotated[str | None, Field(default=None)]
    limitations: Annotated[str | None, Field(default=None)]
    sign_off: list[str]


class Costs(TypedDict):
    false_positive: float
    false_negative: float | Literal["value"]
    currency: str | None


def _infer_task(fields: dict[str, Any]) -> str:
    """Return the task of results that were stored before they had a `task` field."""
    return "multiclass" if fields["positive_class"] is None else "binary"


class AnalysisResults(TypedDict):
    """All that follows from the config and the counts."""

    about: About
    metric: str
    metric_alias: Annotated[str | None, Field(default=None)]  # the name in the config, where that is another
    positive_class: str | None
    task: Annotated[Literal["binary", "multiclass", "multilabel"], Field(default_factory=_infer_task)]
    average: Literal["macro", "weighted", "micro"] | None
    exclude_from_average: list[str]
    confidence: float
    costs: Costs | None
    every: str | None
    window: Annotated[WindowRecord | None, Field(default=None)]
    subject: str
    verdict: Verdict | None
    too_close: bool
    sources: dict[str, SourceResults]
    comparisons: dict[str, Comparison]
    gates: list[GateResult]
    findings: list[Finding]
    past: RunHistory | None
    change: float | None


def get_subject(results: AnalysisResults) -> SourceResults:
    return results["sources"][results["subject"]]


def has_warnings(results: AnalysisResults) -> bool:
    """Return whether any finding is a warning, or any gate of severity warn is not met."""
    has_unmet_gate = any(gate["status"] == "warn" for gate in results["gates"])
    return has_unmet_gate or bool(select_findings(results["findings"], "warning"))


def get_joint_label_count_if_larger(subject: SourceResults, other: SourceResults) -> int | None:
    """Return the number of labels of two paired multilabel sources, where that is more than one of them has."""
    if not (joint := other["tally"]["joint"]) or not subject["multilabel"]:
        return None
    label_count = len(joint["classes"])
    return label_count if label_count > min(len(subject["classes"]), len(other["classes"])) else None
