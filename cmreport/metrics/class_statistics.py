"""Formulas over all classes: averages, MCC and kappa. Each is a function of sums of per-class terms.

The registry instantiates `ClassStatistic`, so this module imports NumPy lazily.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

lazy import numpy as np

from cmreport.metrics.rates import Rate
from cmreport.utils.array_types import FloatArray, IntArray, Mask
lazy from cmreport.metrics.confusion import BinaryCounts, compute_case_weights
lazy from cmreport.metrics.intervals import replace_nan, safe_divide

type TermFunction = Callable[[BinaryCounts, IntArray], list[FloatArray]]
type CombineFunction = Callable[..., FloatArray]


@dataclass(frozen=True)
class ClassStatistic:
    compute_terms: TermFunction  # of each class's counts and index; must not depend on tn
    combine_sums: CombineFunction  # of the sum of each term over the classes
    minimum: float = 0
    class_rate: Rate | None = None  # set for a mean of this rate, whose terms are (weight × rate, weight)
    is_macro_average: bool = False
    interval_method: ClassVar[str] = "jackknife"

    def compute(self, counts: BinaryCounts) -> FloatArray:
        """Return the value for each element of the counts of a binary task."""
        negative_counts = BinaryCounts(*reversed(counts))
        terms = (self.compute_terms(side, np.array(index)) for index, side in enumerate((negative_counts, counts)))
        return np.clip(self.combine_sums(*map(np.add, *terms, strict=True)), self.minimum, 1)

    def compute_empty_cell_variance(self, counts: BinaryCounts, squares: BinaryCounts) -> FloatArray:
        """Return the variance of half a case in each empty cell of a binary task, which a jackknife cannot see."""
        cells = np.array(counts)
        increments = np.eye(4)[:, :, None] * (cells == 0) * compute_case_weights(counts, squares)
        changes = self.compute(BinaryCounts(*cells[:, None] + increments)) - self.compute(counts)
        return np.sum(replace_nan(changes) ** 2, axis=0) / 2


def make_average_statistic(rate: Rate, average: str, included: Mask) -> ClassStatistic:
    """Average `rate` as scikit-learn does: an undefined class counts as 0, and an absent class is skipped."""

    def compute_terms(counts: BinaryCounts, class_index: IntArray) -> list[FloatArray]:
        is_included = included[class_index]
        if average == "micro":
            successes = rate.count_successes(counts)
            return [successes * is_included, (successes + rate.count_failures(counts)) * is_included]
        support = counts.tp + counts.fn
        class_weight = is_included * (support if average == "weighted" else np.sign(support + counts.fp))
        return [replace_nan(rate.compute(counts)) * class_weight, class_weight]

    class_rate = None if average == "micro" else rate
    return ClassStatistic(compute_terms, _divide_sums, class_rate=class_rate, is_macro_average=average == "macro")


def _divide_sums(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    return safe_divide(numerator, denominator)


def _compute_recall_terms(counts: BinaryCounts, _: IntArray) -> list[FloatArray]:
    support = counts.tp + counts.fn
    return [replace_nan(safe_divide(counts.tp, support)), np.sign(support)]


def _compute_marginal_terms(counts: BinaryCounts, _: IntArray) -> list[FloatArray]:
    actual, predicted = counts.tp + counts.fn, counts.tp + counts.fp
    return [actual, counts.tp, actual * predicted, actual**2, predicted**2]


def _subtract_from_square(total: FloatArray, products: FloatArray) -> FloatArray:
    """Return total² - products; exactly 0 where they differ only by rounding error."""
    return np.where(products > total * total * (1 - 1e-15), 0, total * total - products)


def _compute_mcc(
    total: FloatArray,
    correct: FloatArray,
    products: FloatArray,
    actual_squares: FloatArray,
    predicted_squares: FloatArray,
) -> FloatArray:
    variances = _subtract_from_square(total, actual_squares) * _subtract_from_square(total, predicted_squares)
    return safe_divide(total * correct - products, np.sqrt(variances))


def _compute_kappa(total: FloatArray, correct: FloatArray, products: FloatArray, *_: FloatArray) -> FloatArray:
    return safe_divide(total * correct - products, _subtract_from_square(total, products))


MEAN_RECALL = ClassStatistic(
    _compute_recall_terms, _divide_sums, class_rate=Rate.from_cells("tp", "fn"), is_macro_average=True
)
MCC = ClassStatistic(_compute_marginal_terms, _compute_mcc, minimum=-1)
KAPPA = ClassStatistic(_compute_marginal_terms, _compute_kappa, minimum=-1)
