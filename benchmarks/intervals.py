"""Simulates the coverage of each 95% interval, and the rate of false flags.

It is seeded, and prints the rows of the tables in docs/methods.md. Arguments select rows by a word of their title.
A withheld interval is not a miss.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import NormalDist

import numpy as np

from cmreport.analysis.scores.metrics import ClassScoreAverager
from cmreport.metrics.classification import BinaryTask, ClassificationTask, MulticlassTask
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.intervals import (
    Estimate,
    compute_z_score,
    estimate_at_prevalence,
    estimate_independent_difference,
    estimate_independent_ratio,
)
from cmreport.metrics.registry import get_metric
from cmreport.metrics.scores.ranking import Ranking, SortedScores

SAMPLE_COUNT, Z = 2000, compute_z_score(0.95)
SCORE_SAMPLE_COUNT = 500  # samples of scores are evaluated one at a time
POPULATION_SIZE = 500_000  # the sample that stands for the population where no formula gives the true value


def make_binary_population(prevalence: float, recall: float, false_positive_rate: float) -> np.ndarray:
    """Return the cell probabilities, with actual classes as rows."""
    rates = np.array([[1 - false_positive_rate, false_positive_rate], [1 - recall, recall]])
    return rates * [[1 - prevalence], [prevalence]]


def make_multiclass_population(class_count: int, recall: float | None, exponent: float) -> np.ndarray:
    """Class sizes follow a power law. With `recall` None, it falls from 0.95 to 0.3 as the classes get rarer."""
    shares = 1 / np.arange(1, class_count + 1) ** exponent
    recalls = np.linspace(0.95, 0.3, class_count) if recall is None else np.full(class_count, recall)
    errors = sum(np.roll(np.eye(class_count), shift, 1) for shift in (1, 2)) / 2
    return (shares / shares.sum())[:, None] * (np.diag(recalls) + (1 - recalls)[:, None] * errors)


BINARY_RATES = ((0.6, 0.1), (0.8, 0.03), (0.95, 0.01))
BINARY_SIZES = ((60, 0.5), (600, 0.05), (5000, 0.2))  # case count and prevalence
BINARY_SETTINGS = [
    (case_count, make_binary_population(prevalence, *rates))
    for case_count, prevalence in BINARY_SIZES
    for rates in BINARY_RATES
]
# Of tn, fp, fn and tp: all cases are sampled, or one in ten of the negatives, or one in ten of those not flagged.
SAMPLING_WEIGHTS = np.array([[1, 1, 1, 1], [10, 10, 1, 1], [10, 1, 10, 1]])
# The case count, the prevalence and the ROC AUC.
SCORE_SETTINGS = [(*size, auc) for size in ((60, 0.5), (210, 0.05), (1100, 0.1)) for auc in (0.7, 0.9, 0.99)]


def make_task(class_count: int, average: str | None) -> ClassificationTask:
    return MulticlassTask(Z, average, np.arange(class_count + 1) < class_count) if average else BinaryTask(Z)


def make_matrices(actual, predicted, counts: np.ndarray, class_count: int, case_weights=1) -> ConfusionMatrices:
    """Return one group for each row of `counts`."""
    group, cell = np.nonzero(counts)
    weight, square = ((counts * case_weights**power)[group, cell].astype(float) for power in (1, 2))
    return ConfusionMatrices(group, actual[cell], predicted[cell], weight, square, len(counts), class_count)


def estimate_metric(population, counts, name: str, average: str | None = None, case_weights=1) -> Estimate:
    matrices = make_matrices(*np.nonzero(population), counts, len(population), case_weights)
    return make_task(len(population), average).estimate_metrics(matrices, [name])[name]


def compute_true_value(population: np.ndarray, name: str, average: str | None = None) -> float:
    return estimate_metric(population, 1e12 * population[population > 0][None], name, average).value[0]


def sample_estimates(rng, case_count: int, population: np.ndarray, name: str, average: str | None = None) -> Estimate:
    counts = rng.multinomial(case_count, population[population > 0], SAMPLE_COUNT)
    return estimate_metric(population, counts, name, average)


def compute_coverage(estimate: Estimate, true_value: float) -> float:
    is_missed = (true_value < estimate.low - 1e-12) | (true_value > estimate.high + 1e-12)
    return 1 - is_missed[~np.isnan(estimate.value)].mean()


def concatenate_estimates(estimates: Iterable[Estimate]) -> Estimate:
    return Estimate(*np.hstack([estimate[:3] for estimate in estimates]))


def simulate_binary(names: tuple[str, ...], rng) -> Iterator[float]:
    for (case_count, population), name in product(BINARY_SETTINGS, names):
        estimates = sample_estimates(rng, case_count, population, name)
        yield compute_coverage(estimates, compute_true_value(population, name))


def simulate_averages(sizes: list[tuple[int, int]], exponents: tuple[float, ...], rng) -> Iterator[float]:
    metrics = [("precision", "macro"), ("recall", "macro"), ("f1", "macro"), ("f1", "weighted")]
    for (class_count, case_count), recall, exponent in product(sizes, (0.6, 0.9, None), exponents):
        population = make_multiclass_population(class_count, recall, exponent)
        for name, average in metrics:
            estimates = sample_estimates(rng, case_count, population, name, average)
            yield compute_coverage(estimates, compute_true_value(population, name, average))


def simulate_weights(rng) -> Iterator[float]:
    names = "precision", "recall", "f2", "accuracy", "mcc"
    for (case_count, population), name, case_weights in product(BINARY_SETTINGS, names, SAMPLING_WEIGHTS[1:]):
        probabilities = population.ravel() / case_weights
        counts = rng.multinomial(case_count, probabilities / probabilities.sum(), SAMPLE_COUNT)
        estimates = estimate_metric(population, counts, name, case_weights=case_weights)
        yield compute_coverage(estimates, compute_true_value(population, name))


def make_value_matrices(actual, predicted, values: np.ndarray, cell_masks: list[np.ndarray]) -> ConfusionMatrices:
    """Return one group for each row of `values`."""
    counts, value, value_square = (
        np.column_stack([(values**power * mask).sum(1) for mask in cell_masks]) for power in range(3)
    )
    matrices = make_matrices(actual, predicted, counts, 2)
    return replace(matrices, value=value[counts > 0], value_square=value_square[counts > 0])


def simulate_value_recall(rng) -> Iterator[float]:
    """Values are log-normal, and those of the misses are smaller, equal or larger."""
    for positive_count, recall, sigma, factor in product((30, 300, 3000), (0.6, 0.9), (0.5, 1, 1.5), (0.5, 1, 2)):
        is_caught = rng.random((SAMPLE_COUNT, positive_count)) < recall
        values = rng.lognormal(0, sigma, is_caught.shape) * np.where(is_caught, 1, factor)
        matrices = make_value_matrices(np.array([1, 1]), np.array([0, 1]), values, [~is_caught, is_caught])
        estimates = BinaryTask(Z).estimate_metrics(matrices, ["value_recall"])["value_recall"]
        yield compute_coverage(estimates, recall / (recall + factor * (1 - recall)))


def simulate_paired_value_recall(rng) -> Iterator[float]:
    """Both models catch 70% of the positives, only the subject another 10%, and only the other model 5%."""
    actual, *predictions = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 1, 0]])
    for positive_count, sigma in product((30, 300, 3000), (0.5, 1, 1.5)):
        cells = rng.choice(4, (SAMPLE_COUNT, positive_count), p=[0.7, 0.1, 0.05, 0.15])
        values, masks = rng.lognormal(0, sigma, cells.shape), [cells == cell for cell in range(4)]
        first, second = (make_value_matrices(actual, predicted, values, masks) for predicted in predictions)
        yield compute_coverage(BinaryTask(Z).estimate_paired_difference(first, second, "value_recall"), 0.05)


def simulate_paired(settings: list, names: tuple[str, ...], average: str | None, rng) -> Iterator[float]:
    """The other model repeats the subject's prediction, except in a share of cases where it predicts anew, worse."""
    for (case_count, population), independent_share, name in product(settings, (0.05, 0.5), names):
        class_count = len(population)
        worse = 0.9 * population / population.sum(1, keepdims=True) + 0.1 * np.roll(np.eye(class_count), 1, 1)
        transitions = (1 - independent_share) * np.eye(class_count) + independent_share * worse[:, None, :]
        joint = population[:, :, None] * transitions
        actual, *predictions = np.nonzero(joint)
        counts = rng.multinomial(case_count, joint[joint > 0], SAMPLE_COUNT)
        first, second = (make_matrices(actual, predicted, counts, class_count) for predicted in predictions)
        true_values = [compute_true_value(model, name, average) for model in (population, joint.sum(1))]
        estimates = make_task(class_count, average).estimate_paired_difference(first, second, name)
        yield compute_coverage(estimates, true_values[0] - true_values[1])


def simulate_independent(combine_estimates, combine_values, names: tuple[str, ...], rng) -> Iterator[float]:
    _, other_population = BINARY_SETTINGS[1]
    for setting, name in product(BINARY_SETTINGS, names):
        settings = setting, (200, other_population)
        estimates = combine_estimates(*(sample_estimates(rng, *setting, name) for setting in settings))
        true_value = combine_values(*(compute_true_value(population, name) for _, population in settings))
        yield compute_coverage(estimates, true_value)


def simulate_at_prevalence(rng) -> Iterator[float]:
    for (case_count, population), prevalence in product(BINARY_SETTINGS, (0.01, 0.25)):
        counts = rng.multinomial(case_count, population.ravel(), SAMPLE_COUNT)
        rates = (estimate_metric(population, counts, name) for name in ("recall", "specificity"))
        shifted = population / population.sum(1, keepdims=True) * [[1 - prevalence], [prevalence]]
        for name, estimates in estimate_at_prevalence(*rates, prevalence).items():
            yield compute_coverage(estimates, compute_true_value(shifted, name))


def sample_scores(rng, case_count: int, prevalence: float, auc: float, sharpness: float = 1, noise: float = 0):
    """Return labels, binormal scores that are calibrated at `sharpness` 1, and the same scores with noise."""
    is_positive, shift = rng.random(case_count) < prevalence, NormalDist().inv_cdf(auc) * 2**0.5
    logits = shift * (rng.normal(is_positive * shift) - shift / 2) + np.log(prevalence / (1 - prevalence))
    noisy_logits = logits + rng.normal(0, noise * shift, case_count)
    return is_positive, *(1 / (1 + np.exp(-sharpness * values)) for values in (logits, noisy_logits))


def make_ranking(is_positive: np.ndarray, scores: np.ndarray) -> Ranking:
    return Ranking(SortedScores(np.sort(scores[is_positive])), SortedScores(np.sort(scores[~is_positive])))


def simulate_score_metric(name: str, sharpnesses: tuple[float, ...], rng) -> Iterator[float]:
    formula = get_metric(name).get_score_formula()

    def sample_estimate(*setting) -> Estimate:
        return formula.estimate(make_ranking(*sample_scores(rng, *setting)[:2]), Z)

    for (case_count, *setting), sharpness in product(SCORE_SETTINGS, sharpnesses):
        estimates = concatenate_estimates(
            sample_estimate(case_count, *setting, sharpness) for _ in range(SCORE_SAMPLE_COUNT)
        )
        is_calibrated = name == "calibration_error" and sharpness == 1
        true_value = 0 if is_calibrated else sample_estimate(POPULATION_SIZE, *setting, sharpness).value[0]
        yield compute_coverage(estimates, true_value)


def estimate_score_difference(name: str, is_positive: np.ndarray, *scores: np.ndarray) -> Estimate:
    formula, rankings = get_metric(name).get_score_formula(), [make_ranking(is_positive, model) for model in scores]
    first, second = (formula.estimate(ranking, Z) for ranking in rankings)
    if np.isnan(first.value):
        return first
    models = zip(rankings, scores, strict=True)
    influences = np.array([formula.make_influence_function(ranking)(model, is_positive) for ranking, model in models])
    return formula.estimate_difference(first, second, influences @ influences.T, rankings[0], Z)


def simulate_paired_scores(names: tuple[str, ...], rng) -> Iterator[float]:
    for (case_count, *setting), noise, name in product(SCORE_SETTINGS, (0.2, 1), names):
        samples = (sample_scores(rng, case_count, *setting, noise=noise) for _ in range(SCORE_SAMPLE_COUNT))
        estimates = concatenate_estimates(estimate_score_difference(name, *sample) for sample in samples)
        population = sample_scores(rng, POPULATION_SIZE, *setting, noise=noise)
        yield compute_coverage(estimates, estimate_score_difference(name, *population).value[0])


def simulate_class_scores(names: tuple[str, ...], averages: tuple[str, ...], rng) -> Iterator[float]:
    """The scores are the true class probabilities, and class sizes follow a power law."""

    def sample_results(case_count: int, class_count: int, separation: float, average: str) -> np.ndarray:
        shares = 1 / np.arange(1, class_count + 1)
        is_actual = rng.choice(class_count, (case_count, 1), p=shares / shares.sum()) == np.arange(class_count)
        odds = shares * np.exp(separation * rng.normal(separation * is_actual))
        averager = ClassScoreAverager([*map(get_metric, names)], average, Z)
        for is_positive, scores in zip(is_actual.T, (odds / odds.sum(1, keepdims=True)).T, strict=True):
            averager.add(make_ranking(is_positive, scores), is_included=True)
        results = averager.compute_results(has_probabilities=True).values()
        return np.array([[result[field] for field in ("value", "low", "high")] for result in results], float)

    for case_count, *setting in product((60, 600), (3, 10), (1, 3), averages):
        results = np.stack([sample_results(case_count, *setting) for _ in range(SCORE_SAMPLE_COUNT)], axis=-1)
        for estimates, true_value in zip(results, sample_results(POPULATION_SIZE, *setting)[:, 0], strict=True):
            yield compute_coverage(Estimate(*estimates), true_value)


def simulate_false_flags(group_index: int | None, rng) -> Iterator[float]:
    """The groups have the same recall and false positive rate, and prevalences that differ up to tenfold."""
    actual, predicted = np.nonzero(np.ones((2, 2)))
    for (case_count, prevalence), group_count, case_weights in product(BINARY_SIZES, (2, 10, 50), SAMPLING_WEIGHTS):
        prevalences = prevalence * np.geomspace(0.18, 1.8, group_count)
        probabilities = np.array([make_binary_population(value, 0.8, 0.05).ravel() for value in prevalences])
        probabilities = probabilities / case_weights / (probabilities / case_weights).sum(1, keepdims=True)
        flag_count = 0
        for counts in rng.multinomial(case_count, probabilities, (SAMPLE_COUNT, group_count)):
            matrices = make_matrices(actual, predicted, counts, 2, case_weights)
            p_values = BinaryTask(Z).compute_flag_p_values(matrices, group_index)
            flag_count += any((values <= 0.05).any() for values in p_values.values())
        yield flag_count / SAMPLE_COUNT


PAIRED_MULTICLASS_SETTINGS = [
    (case_count, make_multiclass_population(class_count, 0.8, 1))
    for class_count, case_count in ((5, 100), (5, 1000), (100, 1000))
]
SIMULATIONS: dict[str, Callable[[np.random.Generator], Iterator[float]]] = {
    "Proportions": partial(simulate_binary, ("precision", "recall", "accuracy", "false_positive_rate")),
    "F0.5, F1 and F2": partial(simulate_binary, ("f0.5", "f1", "f2")),
    "MCC, kappa and balanced accuracy": partial(simulate_binary, ("mcc", "kappa", "balanced_accuracy")),
    "Likelihood ratios": partial(simulate_binary, ("positive_likelihood_ratio", "negative_likelihood_ratio")),
    "Precision and NPV at a given prevalence": simulate_at_prevalence,
    "With weights": simulate_weights,
    "Value recall": simulate_value_recall,
    "Averages of 3 to 100 classes": partial(simulate_averages, [(3, 90), (5, 100), (10, 500), (100, 10_000)], (0, 1)),
    "Averages of 1,000 long-tailed classes in 10,000 cases": partial(simulate_averages, [(1000, 10_000)], (1,)),
    "Averages where most classes are not sampled": partial(simulate_averages, [(1000, 3000)], (1.5, 2.5)),
    "ROC AUC": partial(simulate_score_metric, "roc_auc", (1,)),
    "Average precision": partial(simulate_score_metric, "average_precision", (1,)),
    "Brier score": partial(simulate_score_metric, "brier", (1, 2)),
    "Log loss": partial(simulate_score_metric, "log_loss", (1, 2)),
    "Calibration error": partial(simulate_score_metric, "calibration_error", (1, 2)),
    "Brier score and log loss of class scores": partial(simulate_class_scores, ("brier", "log_loss"), ("macro",)),
    "Average ROC AUC of class scores": partial(simulate_class_scores, ("roc_auc",), ("macro", "weighted", "micro")),
    "Paired difference in F2": partial(simulate_paired, BINARY_SETTINGS, ("f2",), None),
    "Paired difference in MCC and balanced accuracy": partial(
        simulate_paired, BINARY_SETTINGS, ("mcc", "balanced_accuracy"), None
    ),
    "Paired difference in a likelihood ratio": partial(
        simulate_paired, BINARY_SETTINGS, ("positive_likelihood_ratio", "negative_likelihood_ratio"), None
    ),
    "Paired difference in value recall": simulate_paired_value_recall,
    "Paired difference in macro F1": partial(simulate_paired, PAIRED_MULTICLASS_SETTINGS, ("f1",), "macro"),
    "Paired difference in ROC AUC": partial(simulate_paired_scores, ("roc_auc",)),
    "Paired difference in average precision": partial(simulate_paired_scores, ("average_precision",)),
    "Paired difference in a loss": partial(simulate_paired_scores, ("brier", "log_loss")),
    "Independent difference": partial(
        simulate_independent, estimate_independent_difference, np.subtract, ("recall", "f2", "selection_rate")
    ),
    "Independent ratio": partial(
        simulate_independent, estimate_independent_ratio, np.divide, ("recall", "selection_rate", "false_positive_rate")
    ),
    "False flag among 2 to 50 segment values": partial(simulate_false_flags, None),
    "False flag of the latest period": partial(simulate_false_flags, 0),
}


def print_rows(words: list[str]) -> None:
    for title, simulate in SIMULATIONS.items():
        if not words or any(word.casefold() in title.casefold() for word in words):
            rates = [*simulate(np.random.default_rng(0))]
            print(
                f"| {title} | {len(rates)} | {min(rates):.1%} | {np.mean(rates):.1%} | {max(rates):.1%} |", flush=True
            )


if __name__ == "__main__":
    print_rows(sys.argv[1:])
