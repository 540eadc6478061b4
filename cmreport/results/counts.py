"""The stored counts of one source."""

from typing import Annotated, NotRequired, TypedDict

from pydantic import Field

from cmreport.results.clusters import ClusteredPair, ClusteredSource
from cmreport.results.inputs import FileObservations, merge_file_observations
from cmreport.results.metrics import Amount
from cmreport.results.scores import ScoreResults
from cmreport.results.selection import SelectionRecord

WindowRecord = TypedDict("WindowRecord", {"from": str, "to": str})  # ISO dates, both included


class LabelCells(TypedDict):
    """The counts of each label of a multilabel task, column by column.

    `state` is 1 if the label is actual, plus 2 if it is predicted, plus 4 if the other source predicts it. A true
    negative, which is state 0, is not stored. `cooccurrence[s - 1]` is the sum, over the cases, of the squared weight
    times the number of the case's averaged labels in state s.
    """

    group: NotRequired[list[int]]
    label: list[int]
    state: list[int]
    cases: list[int]
    weight: NotRequired[list[Amount]]
    square: NotRequired[list[Amount]]
    cooccurrence: list[list[Amount]]
    averages_absent_labels: bool  # a label that is neither actual nor predicted counts as 0 in a macro average


class Cells(TypedDict):
    """The non-empty cells of confusion matrices, column by column.

    Classes are indices into `classes`, and one past the last is a missing prediction. Except in a source's
    `whole`, a binary task has only 0 (negative) and 1 (positive). In a multilabel task, `actual` is 0 and `predicted`
    is the number of wrong labels.
    """

    group: NotRequired[list[int]]
    actual: list[int]
    predicted: list[int]
    other: NotRequired[list[int]]
    rank: NotRequired[list[int]]  # of the actual class among the predictions, from 0, capped at the largest top_k
    other_rank: NotRequired[list[int]]
    cases: list[int]
    weight: NotRequired[list[float]]
    square: NotRequired[list[float]]  # the sum of squared weights
    value: NotRequired[list[float]]  # the sum of weight times value
    value_square: NotRequired[list[float]]
    labels: NotRequired[LabelCells]


class GroupedCells(TypedDict):
    names: list[str]
    cells: Cells


class JointCells(TypedDict):
    """The subject's predictions beside this source's (`other`), on the cases that both used."""

    classes: list[str]
    cells: Cells
    # By the subject's groups, where a gate compares the sources in each.
    segments: Annotated[dict[str, GroupedCells], Field(default={})]
    periods: Annotated[GroupedCells | None, Field(default=None)]


class StoredCounts(TypedDict):
    """The counts that every count-based figure follows from."""

    whole: Cells
    segments: dict[str, GroupedCells]
    periods: GroupedCells | None
    joint: JointCells | None


class RowCounts(TypedDict):
    read: int
    used: int
    excluded: int


class ClassExclusions(TypedDict):
    """The rows of one actual class."""

    read: int
    excluded: int


class SourceCounts(TypedDict):
    """What was read from one source."""

    origin: str
    threshold: float | None
    window: Annotated[WindowRecord | None, Field(default=None)]
    selection: Annotated[SelectionRecord | None, Field(default=None)]
    file_observations: Annotated[FileObservations, Field(default=merge_file_observations())]
    rows: RowCounts
    exclusions: dict[str, int]  # rows by the first reason that excluded them
    excluded_by_class: Annotated[dict[str, ClassExclusions], Field(default={})]  # only classes with excluded rows
    counted_wrong: int
    unknown_predictions: Annotated[int, Field(default=0)]  # rows that `unknown` applied to
    merged: dict[str, list[str]]
    pooled_values: Annotated[dict[str, int], Field(default={})]  # by segment, the number of values in (other)
    classes: list[str]
    positive: str | None
    tally: StoredCounts
    scores: ScoreResults | None
    clusters: Annotated[int | None, Field(default=None)]  # their number, with `cluster`
    clustered: Annotated[ClusteredSource | None, Field(default=None)]
    clustered_pair: Annotated[ClusteredPair | None, Field(default=None)]
