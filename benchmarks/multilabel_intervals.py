"""Simulates the coverage of each 95% interval of a multilabel task.

It is seeded, and prints the rows of the table in docs/multilabel.md. A setting counts for an interval if at least a
quarter of its samples have one; a withheld interval is not a miss.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from statistics import NormalDist

import numpy as np

from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.intervals import Estimate, compute_z_score
from cmreport.metrics.multilabel.counts import OTHER_BIT, LabelCounts, MultilabelMatrices
from cmreport.metrics.multilabel.task import MultilabelTask
from cmreport.metrics.registry import get_metric

SAMPLE_COUNT, Z = 1000, compute_z_score(0.95)
SIZES = ((3, 30), (6, 100), (6, 800), (20, 100), (20, 400), (50, 1000), (200, 300))  # label count and case count
RECALLS, CORRELATIONS = (0.6, 0.95), (0, 0.4, 0.8)
POPULATION_SAMPLE_COUNT = 1000  # subset accuracy has no formula, so this many times the case count stands for it
compute_quantiles = np.vectorize(NormalDist().inv_cdf)


@dataclass(frozen=True)
class Population:
    """Label frequencies follow a power law. One factor correlates a case's labels, and another its errors."""

    label_count: int
    recall: float
    correlation: float

    @property
    def prevalences(self) -> np.ndarray:
        return 0.3 / np.arange(1, self.label_count + 1)

    def get_rates(self, is_other: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return each label's recall and false positive rate. The other model's recall is 5% lower."""
        recalls = np.linspace(1, 0.9, self.label_count) * self.recall
        return recalls * (0.95 if is_other else 1), self.prevalences * (1 - recalls) / (1 - self.prevalences)

    def draw_states(self, case_count: int, generator: np.random.Generator) -> np.ndarray:
        """Return the state of each (case, label)."""

        def draw_normals() -> np.ndarray:
            shared, own = (
                generator.standard_normal((case_count, width), np.float32) for width in (1, self.label_count)
            )
            return np.float32(self.correlation**0.5) * shared + np.float32((1 - self.correlation) ** 0.5) * own

        actual, ease = draw_normals() < compute_quantiles(self.prevalences), draw_normals()
        states = actual.astype(np.uint8)
        for bit, model_ease in ((2, ease), (4, 0.8 * ease + 0.6 * draw_normals())):
            recalls, false_positive_rates = self.get_rates(bit == OTHER_BIT)
            is_found = model_ease > compute_quantiles(1 - recalls)
            states += np.where(actual, is_found, model_ease < compute_quantiles(false_positive_rates)) * np.uint8(bit)
        return states

    def compute_value(self, name: str, average: str, is_other: bool) -> float:
        prevalences, (recalls, false_positive_rates) = self.prevalences, self.get_rates(is_other)
        tp, fn, fp = prevalences * recalls, prevalences * (1 - recalls), (1 - prevalences) * false_positive_rates
        if name == "hamming_loss":
            return (fn + fp).mean()
        if average == "micro":
            return get_metric(name).compute(BinaryCounts(tp.sum(), fn.sum(), fp.sum(), 0))
        values = get_metric(name).compute(BinaryCounts(tp, fn, fp, 0))
        return np.average(values, weights=prevalences if average == "weighted" else None)


def count_errors(states: np.ndarray, predicted_bit: int) -> np.ndarray:
    return ((states & 1 > 0) != (states & predicted_bit > 0)).sum(1)


def build_matrices(states: np.ndarray, sample_count: int) -> tuple[MultilabelMatrices, MultilabelMatrices]:
    """Return both models' views of the joint counts, with one group for each sample."""
    case_count, label_count = states.shape
    groups, (rows, labels) = np.arange(case_count) // (case_count // sample_count), np.nonzero(states)
    state_counts = np.bincount(rows * 7 + states[rows, labels] - 1, minlength=7 * case_count).reshape(-1, 7)
    shape = sample_count, label_count, 8
    keys, cell = np.unique(
        np.ravel_multi_index((groups[rows], labels, states[rows, labels]), shape), return_inverse=True
    )
    cases, cooccurrence = np.bincount(cell) * 1.0, np.array([np.bincount(cell, each[rows]) for each in state_counts.T])
    counts = LabelCounts(*np.unravel_index(keys, shape), cases, cases, cooccurrence, sample_count, True)
    errors = np.array([groups, count_errors(states, 2), count_errors(states, 4)])
    shape = sample_count, label_count + 1, label_count + 1
    keys, weight = np.unique(np.ravel_multi_index(errors, shape), return_counts=True)
    group, first, second = np.unravel_index(keys, shape)
    matrices = MultilabelMatrices(
        group, 0 * group, first, weight * 1.0, weight * 1.0, sample_count, label_count, labels=counts
    )
    return matrices, replace(matrices, predicted=second, labels=replace(counts, predicted_bit=OTHER_BIT))


def iter_intervals(population: Population, case_count: int) -> Iterator[tuple[str, Estimate, float]]:
    """Yield each interval's title, its estimates in all samples and its true value."""
    generator = np.random.default_rng(0)
    first, second = build_matrices(population.draw_states(case_count * SAMPLE_COUNT, generator), SAMPLE_COUNT)
    reference = population.draw_states(case_count * POPULATION_SAMPLE_COUNT, generator)
    averaged = product(("precision", "f1", "recall"), ("micro", "weighted", "macro"))
    for name, average in (*averaged, ("subset_accuracy", "micro"), ("hamming_loss", "micro")):
        task = MultilabelTask(Z, average, np.ones(population.label_count, bool))
        if name == "subset_accuracy":
            value, other_value = ((count_errors(reference, bit) == 0).mean() for bit in (2, 4))
        else:
            value, other_value = (population.compute_value(name, average, is_other) for is_other in (False, True))
        title = (
            f"{average.title()} precision, recall and F1" if get_metric(name).is_per_class else get_metric(name).label
        )
        yield title, task.estimate_metrics(first, [name])[name], value
        yield (
            "Paired difference in any of these",
            task.estimate_paired_difference(first, second, name),
            value - other_value,
        )


def main() -> None:
    coverages = defaultdict(list)
    for (label_count, case_count), recall, correlation in product(SIZES, RECALLS, CORRELATIONS):
        for title, estimate, value in iter_intervals(Population(label_count, recall, correlation), case_count):
            if (is_shown := ~np.isnan(estimate.low)).mean() >= 0.25:
                coverages[title].append(((estimate.low <= value) & (value <= estimate.high))[is_shown].mean())
    for title, values in coverages.items():
        print(f"| {title} | {len(values)} | {min(values):.1%} | {np.mean(values):.1%} | {max(values):.1%} |")


if __name__ == "__main__":
    main()
