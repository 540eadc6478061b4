"""The archived runs that a build was compared with."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field

from cmreport.results.gates import BestBaseline, GateSettings
from cmreport.results.metrics import MetricResults

Verdict = Literal["pass", "fail"]
NoBaselineCause = Literal["failed-runs", "other-task", "undated-run", "later-runs"]
IsoDate = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")]


class RunSummary(TypedDict):
    """One archived run. `value` is its headline metric."""

    run: str
    built_at: str
    verdict: Verdict | None
    value: float | None
    date: Annotated[IsoDate | None, Field(default=None)]
    accepted: Annotated[str | None, Field(default=None)]
    note: Annotated[str | None, Field(default=None)]


class Baseline(TypedDict):
    """The last run that did not fail, and the best bounds of all such runs since the last `--accept`."""

    run: str
    metrics: MetricResults
    best_bounds: Annotated[dict[str, BestBaseline], Field(default={})]


class PreviousGates(TypedDict):
    """The gates of the run that was archived last."""

    run: str
    gates: list[GateSettings]


class RunHistory(TypedDict):
    """The archive as this build read it. `runs` are the recent earlier runs of the same task, oldest first."""

    runs: list[RunSummary]
    last_passed: Baseline | None
    previous_gates: Annotated[PreviousGates | None, Field(default=None)]
    accepted: Annotated[str | None, Field(default=None)]  # this build's --accept reason; last_passed is then null
    # Why a last_passed gate has no baseline. Null for a first run and for a retry of the first date, which expect none.
    no_baseline_cause: Annotated[NoBaselineCause | None, Field(default=None)]
