"""One source of predictions."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator

from cmreport.config.fields import (
    BY_SHAPE,
    CASE_INSENSITIVE,
    COLLECTION,
    SCALAR,
    SECTION,
    Name,
    Names,
    Number,
    Parameters,
    Text,
    accept_shorthand,
    accept_single_item,
    is_false,
)
from cmreport.config.models.base import Section, define_key, define_section
from cmreport.config.models.gates import MetricName, Requirement
from cmreport.config.models.inputs import InputConfig, LabelColumns, Spark, Truth, TypedCounts, list_columns
from cmreport.config.models.selection import Condition, Duplicates, Window


class CrossValidate(Section):
    estimator: Name = define_key("The name of a scikit-learn classifier.", ...)
    params: Parameters = define_key("The classifier's parameters.", {})
    folds: int = define_key("The number of stratified, unshuffled folds.", 5, ge=2, le=1000)
    features: Names = define_key("Feature columns. Default: all except actual, id, weight, cluster and value.", ())


class ColumnRelabel(Section):
    actual: dict[str, Text] | None = define_key("Replaces the top-level relabel for the actual column.")
    predicted: dict[str, Text] | None = define_key("Replaces the top-level relabel for the predicted column.")


class ThresholdRule(Section):
    select_on: Name = define_key("The source on which the threshold is selected.", ...)
    maximize: MetricName = define_key("The count-based metric to maximize.", ...)
    require: Annotated[tuple[Requirement, ...], accept_single_item(Requirement)] = define_key(
        "Limits that the selected threshold must meet.", ()
    )


def is_threshold_rule(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(("select_on", "maximize"))


def _get_threshold_tag(value: Any) -> str:
    return (SECTION if is_threshold_rule(value) else COLLECTION if isinstance(value, dict) else SCALAR).tag


_Threshold = Annotated[
    Annotated[Number, SCALAR] | Annotated[dict[Name, Number], COLLECTION] | Annotated[ThresholdRule, SECTION],
    Discriminator(_get_threshold_tag),
]
_ScoreColumns = Annotated[Annotated[Name, SCALAR] | Annotated[dict[Name, Name], COLLECTION], BY_SHAPE]
_Condition = Annotated[Condition, accept_shorthand("in", Name | list[Name] | Condition)]
_OptionalWindow = Annotated[
    Window | None,
    BeforeValidator(lambda value: None if is_false(value) else value, json_schema_input_type=Window | bool | None),
]


class Source(InputConfig):
    spark: Spark | None = define_key("Rows in Spark, counted there.")
    counts: TypedCounts | None = define_key("The four counts of a confusion matrix.")
    actual: LabelColumns = define_key("The column of actual labels, or a 0/1 column for each label.", "actual")
    predicted: LabelColumns | None = define_key(
        'The column of predicted labels, ranked columns, or a 0/1 column for each label. Default: "predicted".'
    )
    label_separator: str | None = define_key("What separates the labels in one cell.", min_length=1)
    extract: Name | None = define_key("A regular expression whose first group is the predicted label.")
    relabel: ColumnRelabel = define_section("Labels to rename in one column.", ColumnRelabel)
    score: _ScoreColumns | None = define_key("The column of scores, or one column for each class.")
    score_of: Annotated[Literal["positive", "predicted"], CASE_INSENSITIVE] | None = define_key(
        "Whether the score is the positive class's, or the confidence in the predicted label."
    )
    threshold: _Threshold | None = define_key("Predict positive where the score is at least this.")
    frequency: Name | None = define_key("A column that says how many cases each row stands for.")
    weight: Name | None = define_key("A column of sampling weights.")
    value: Name | None = define_key("A column with each case's value, such as an amount of money.")
    cluster: Name | None = define_key("A column whose equal values mark rows that are not independent.")
    where: dict[Name, _Condition] = define_key("Conditions that rows must meet, by column.", {})
    duplicates: Duplicates | None = define_key("Which row to keep where an id is repeated.")
    window: _OptionalWindow = define_key("Keys that override the top-level window, or false for none.")
    truth: Truth | None = define_key("Another file or query that holds the actual labels.")
    paired: bool | None = define_key("false compares this source as a separate sample.")
    cross_validate: CrossValidate | None = define_key("Make out-of-fold predictions from a table of features.")

    @property
    def actual_columns(self) -> list[str]:
        return list_columns(self.actual)

    @property
    def actual_column(self) -> str:
        return self.actual_columns[0]

    @property
    def predicted_columns(self) -> list[str]:
        """Empty where the prediction follows from the scores."""
        is_from_scores = self.threshold is not None or isinstance(self.score, dict)
        return list_columns(self.predicted or (None if is_from_scores else "predicted"))

    @property
    def predicted_column(self) -> str | None:
        return next(iter(self.predicted_columns), None)

    @property
    def score_columns(self) -> list[str]:
        return list_columns(self.score)

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold if isinstance(self.threshold, float) else None
