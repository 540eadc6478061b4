"""The results that are computed from scores."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field

from cmreport.results.metrics import Amount, CellCounts, MetricResult, MetricResults

CalibrationCode = Literal["calibrated", "inconclusive", "too-high", "too-low", "miscalibrated"]


class BestThreshold(TypedDict):
    threshold: float
    value: float
    passes_gates: Annotated[bool | None, Field(default=None)]


class BestThresholds(TypedDict):
    metric: BestThreshold | None
    cost: BestThreshold | None


class OperatingPoint(TypedDict):
    """The counts at one threshold. `goal` is a metric name or "cost", and `reach` its target level, if any."""

    goal: str
    reach: float | None
    threshold: float
    typed: float  # the shortest decimal that gives the same counts
    counts: CellCounts
    precision: float | None
    recall: float | None
    cost: Amount | None
    beats_today: bool  # better than the source's threshold on `goal`
    more_caught: Amount
    more_false_alarms: Amount
    passes_gates: Annotated[bool | None, Field(default=None)]
    passes_each_gate: Annotated[list[bool | None], Field(default=[])]  # null for a gate that is not checked here


class Curve(TypedDict):
    """A subset of the thresholds for plotting, in descending order."""

    threshold: list[float]
    precision: list[float | None]
    recall: list[float | None]
    false_positive_rate: list[float | None]
    f_score: list[float | None]
    f_name: str


class Histogram(TypedDict):
    edges: list[float]
    positive: list[float]
    negative: list[float]


class CalibrationBin(TypedDict):
    predicted: float
    observed: MetricResult
    cases: Amount


class CalibrationVerdict(TypedDict):
    """Whether the probabilities are within `tolerance` of the observed rates, on average."""

    code: CalibrationCode
    mean_predicted: float
    observed_rate: float
    tolerance: float


class PairedScoreMetric(TypedDict):
    """One metric on the cases that both the subject and this source have a score for."""

    subject: MetricResult
    other: MetricResult
    difference: MetricResult


class ScoreResults(TypedDict):
    """The results that need the scores, and so cannot be recomputed from the stored counts."""

    metrics: MetricResults
    auc_by_class: MetricResults
    best_threshold: BestThresholds | None
    operating_points: list[OperatingPoint]
    curve: Curve | None
    histogram: Histogram | None
    calibration: list[CalibrationBin]
    calibration_verdict: Annotated[CalibrationVerdict | None, Field(default=None)]
    segments: Annotated[dict[str, dict[str, MetricResults]], Field(default={})]  # by title, then by value
    periods: Annotated[dict[str, MetricResults], Field(default={})]
    paired: Annotated[dict[str, PairedScoreMetric], Field(default={})]
