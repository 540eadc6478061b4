"""The type of a registry entry: all that config validation, analysis and rendering know about a metric."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from cmreport.metrics.class_statistics import ClassStatistic
from cmreport.metrics.rates import Rate, RateMean, RateRatio
from cmreport.metrics.scores.rank_metrics import ScoreFormula
from cmreport.metrics.tasks import TaskType
from cmreport.utils.array_types import FloatArray
from cmreport.utils.messages import Message
lazy from cmreport.metrics.confusion import BinaryCounts

type CountFormula = Rate | RateMean | RateRatio | ClassStatistic

NO_CASES = Message("no-cases", "there are no cases")
ONE_UNDEFINED = Message("one-undefined", "the metric is undefined for one of the two")  # of a comparison


class Direction(StrEnum):
    """Which of two values is better. NONE is for a metric that describes the data or the workload."""

    HIGHER = "higher"
    LOWER = "lower"
    NONE = "none"


class ThresholdOptimum(StrEnum):
    """Where on the range of thresholds a metric is best. One that is best at an end gets target levels."""

    LOWEST = "lowest"
    INTERIOR = "interior"
    HIGHEST = "highest"


class Unit(StrEnum):
    PROPORTION = "proportion"  # formatted as a percentage
    NUMBER = "number"
    COUNT = "count"
    CURRENCY = "currency"


class MetricInput(StrEnum):
    """The data that a metric is computed from."""

    COUNTS = "counts"  # the confusion matrix
    SCORES = "scores"
    PROBABILITIES = "probabilities"  # scores in [0, 1]
    RANKS = "ranks"  # the rank of the actual class among the predictions
    VALUES = "values"  # the source's `value` column
    COSTS = "costs"
    ROWS = "rows"  # the row counts of the source


@dataclass(frozen=True)
class MetricDefinition:
    """`label` and `meaning` are report text. The type of `formula` determines the interval method."""

    name: str
    label: str
    meaning: str
    formula: CountFormula | None = None  # None if the value does not follow from a confusion matrix
    multiclass_formula: ClassStatistic | None = None  # if it differs from `formula`
    score_formula: ScoreFormula | None = None
    aliases: Mapping[str, str] = frozendict()  # name -> label
    minimum: float = 0
    maximum: float = 1
    direction: Direction = Direction.HIGHER
    unit: Unit = Unit.PROPORTION
    required_input: MetricInput = MetricInput.COUNTS
    tasks: tuple[TaskType, ...] = (TaskType.BINARY,)
    is_per_class: bool = False  # computed for each class, and combined by `average`
    has_interval: bool = True
    is_eponymous: bool = False  # its label keeps the capital inside a sentence
    component_rates: tuple[str, ...] = ()  # it is as uncertain as the one of these with the fewest cases
    threshold_optimum: ThresholdOptimum | None = None  # None if no threshold is suggested for it
    depends_on_prevalence: bool = True  # so it misleads in a comparison of sources whose prevalence differs
    needs_varied_predictions: bool = False  # a constant prediction can make it undefined, which fails a gate
    undefined_reason: Message = NO_CASES
    recall_weight: float | None = None  # position between precision (0) and recall (1)
    beta: float | None = None
    top_k: int | None = None

    @property
    def lower_is_better(self) -> bool:
        return self.direction is Direction.LOWER

    @property
    def is_proportion(self) -> bool:
        return self.unit is Unit.PROPORTION

    @property
    def needs_scores(self) -> bool:
        return self.required_input in (MetricInput.SCORES, MetricInput.PROBABILITIES)

    @property
    def interval_method(self) -> str | None:
        return (self.formula or self.score_formula or Rate).interval_method if self.has_interval else None

    @property
    def count_formula(self) -> CountFormula:
        if self.formula is None:
            raise TypeError(f"{self.name} is not computed from a confusion matrix.")
        return self.formula

    @property
    def rate(self) -> Rate:
        if not isinstance(self.formula, Rate):
            raise TypeError(f"the formula of {self.name} is not a Rate.")
        return self.formula

    def get_score_formula(self) -> ScoreFormula:
        if self.score_formula is None:
            raise TypeError(f"{self.name} is not computed from scores.")
        return self.score_formula

    def compute(self, counts: BinaryCounts) -> FloatArray:
        """Return the value for each element of `counts`; NaN where it is undefined."""
        return self.count_formula.compute(counts)

    def count_cases(self, counts: BinaryCounts) -> FloatArray:
        """Return the number of cases that the value depends on, such as tp + fn for recall."""
        return self.formula.count_cases(counts) if isinstance(self.formula, Rate) else counts.total
