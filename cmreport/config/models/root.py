"""The top level of a config."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field

from cmreport.config.fields import (
    CASE_INSENSITIVE,
    SCALAR,
    SECTION,
    Name,
    Names,
    Number,
    Text,
    accept_shorthand,
    accept_single_item,
)
from cmreport.config.models.base import Section, define_key, define_section
from cmreport.config.models.breakdowns import Period, Segment
from cmreport.config.models.gates import Gate, MetricSection
from cmreport.config.models.output import About, ArchiveConfig, Output
from cmreport.config.models.selection import Window
from cmreport.config.models.source import Source, ThresholdRule
from cmreport.metrics.tasks import TaskType

_Cost = Annotated[Number, Field(ge=0, le=1e15)]
_MissCost = Annotated[
    Annotated[_Cost, SCALAR] | Annotated[Literal["value"], CASE_INSENSITIVE, SECTION],
    Discriminator(lambda cost: (SECTION if str(cost).lower() == "value" else SCALAR).tag),
]
_PredictionPolicy = Annotated[Literal["error", "drop", "wrong"], CASE_INSENSITIVE]
_Prevalence = Annotated[Number, Field(gt=0, lt=1)]
_Rank = Annotated[int, Field(ge=1, le=1000)]
_Segment = Annotated[Segment, accept_shorthand("column", Name | list[Name] | Segment)]


class Missing(Section):
    actual: Annotated[Literal["error", "drop"], CASE_INSENSITIVE] = define_key(
        "For a missing label, date or weight.", "error"
    )
    predicted: _PredictionPolicy = define_key("For a missing prediction.", "error")


class Costs(Section):
    false_positive: _Cost = define_key("The cost of one false alarm.", ...)
    false_negative: _MissCost = define_key("The cost of one miss, or value for the row's value.", ...)
    currency: Text | None = define_key("The unit shown beside costs.")


_APPLY_TO_BOTH_COLUMNS = BeforeValidator(
    lambda policy: {"actual": policy, "predicted": policy} if isinstance(policy, str) else policy,
    json_schema_input_type=Literal["error", "drop"] | Missing,
)


def infer_task_type(task: object, average: object) -> TaskType:
    if str(task).lower() == TaskType.MULTILABEL:
        return TaskType.MULTILABEL
    return TaskType.MULTICLASS if average else TaskType.BINARY


class Config(MetricSection):
    """A cmreport config."""

    extends: Names = define_key("Configs whose keys this one inherits.", ())
    title: Text | None = define_key("The report's title. Default: the config's name.")
    vars: dict[str, Text] = define_key("Values for ${name}; --set overrides them.", {})
    about: About = define_section("Free text for the reader.", About)
    task: Annotated[Literal["multilabel"], CASE_INSENSITIVE] | None = define_key("Set it if a case has several labels.")
    positive_class: Name | None = define_key("The class that the model is meant to find.")
    average: Annotated[Literal["macro", "weighted", "micro"], CASE_INSENSITIVE] | None = define_key(
        "How to combine all classes."
    )
    confidence: Number = define_key("The level of every interval.", 0.95, ge=0.5, le=0.999999)
    exclude_from_average: Names = define_key("Classes that the average leaves out.", ())
    top_k: Annotated[tuple[_Rank, ...], accept_single_item(_Rank)] = define_key("Ranks for top-k accuracy.", ())
    prevalence: Annotated[tuple[_Prevalence, ...], accept_single_item(_Prevalence)] = define_key(
        "Other prevalences at which to report precision and NPV.", ()
    )
    classes: tuple[Name, ...] = define_key("The only labels allowed, in display order.", ())
    relabel: dict[str, Text] = define_key("Labels to rename, in the actual and the predicted column.", {})
    missing: Annotated[Missing, _APPLY_TO_BOTH_COLUMNS] = define_section("What a missing value does.", Missing)
    unknown: _PredictionPolicy = define_key("What a predicted label that is no class does.", "error")
    window: Window | None = define_key("The dates that the report covers.")
    subject: Name | None = define_key("The source that the report is about.")
    sources: dict[Name, Source] = define_key("Where the predictions are, by name.", ..., min_length=1)
    segments: Annotated[tuple[_Segment, ...], accept_single_item(Any)] = define_key("Groups to compare.", ())
    period: Period | None = define_key("A date column for the trend.")
    costs: Costs | None = define_key("What each kind of error costs.")
    gates: tuple[Gate, ...] = define_key("Conditions that the subject must meet.", ())
    output: Output = define_section("What to write, where, and in which style.", Output)
    archive: Annotated[ArchiveConfig, accept_shorthand("path", Name | ArchiveConfig)] | None = define_key(
        "A directory that keeps every run."
    )

    @property
    def validation_sources(self) -> set[str]:
        """The sources on which a threshold is selected."""
        rules = (source.threshold for source in self.sources.values())
        return {rule.select_on for rule in rules if isinstance(rule, ThresholdRule)}

    @property
    def subject_name(self) -> str:
        return self.subject or next(iter(self.sources))

    @property
    def task_type(self) -> TaskType:
        return infer_task_type(self.task, self.average)

    def get_relabel(self, source: Source, column: Literal["actual", "predicted"]) -> dict[str, str]:
        """Return the map that applies to one column of `source`."""
        column_map: dict[str, str] | None = getattr(source.relabel, column)
        return self.relabel if column_map is None else column_map
