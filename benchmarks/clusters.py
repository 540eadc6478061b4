"""Simulates the coverage of each 95% interval, and the rate of false flags, for sources with `cluster`.

Usage: clusters.py [SAMPLE_COUNT]

It is seeded, and prints the table in docs/clusters.md. A withheld interval is not a miss. The samples are the
values of a segment, so that one evaluation estimates them all.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

import cmreport
from cmreport.aggregation.measure_table import Entries
from cmreport.analysis.clusters.scores import ScoredGroup
from cmreport.analysis.conversion import to_metric_results
from cmreport.metrics.classification import BinaryTask, MulticlassTask
from cmreport.metrics.clusters.cells import ClusterCells
from cmreport.metrics.clusters.jackknife import ClusterJackknife
from cmreport.metrics.clusters.significance import compute_clustered_mcnemar_p_value, compute_flag_p_values
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.intervals import (
    Estimate,
    compute_z_score,
    estimate_independent_difference,
    estimate_independent_ratio,
)
from cmreport.metrics.registry import FAIRNESS_METRICS, get_metric
from cmreport.metrics.scores.ranking import Ranking, SortedScores

Z = compute_z_score(0.95)
SCORE_METRICS = ("roc_auc", "average_precision", "brier", "log_loss", "calibration_error")


@dataclass(frozen=True)
class Setting:
    cluster_count: int
    size_sigma: float  # of the log of the cluster sizes, whose mean is about 8
    correlation: float  # of the latent errors within a cluster
    accuracy: float
    is_class_by_cluster: bool  # all cases of a cluster have one actual class, and one site
    is_weighted: bool = False
    class_count: int = 2

    @property
    def is_binary(self) -> bool:
        return self.class_count == 2


SETTINGS = [
    Setting(30, 0, 0.8, 0.7, is_class_by_cluster=True),
    Setting(30, 0, 0.05, 0.95, is_class_by_cluster=False),
    Setting(30, 1, 0.8, 0.95, is_class_by_cluster=False),
    Setting(30, 1, 0.4, 0.7, is_class_by_cluster=False, is_weighted=True),
    Setting(100, 0, 0.8, 0.85, is_class_by_cluster=False),
    Setting(100, 1, 0.4, 0.95, is_class_by_cluster=True),
    Setting(300, 0.5, 0.8, 0.85, is_class_by_cluster=True, is_weighted=True),
    Setting(30, 0.5, 0.8, 0.7, is_class_by_cluster=False, class_count=4),
    Setting(30, 0, 0.4, 0.9, is_class_by_cluster=True, class_count=4),
    Setting(100, 1, 0.8, 0.9, is_class_by_cluster=True, class_count=4),
    Setting(100, 0, 0.6, 0.7, is_class_by_cluster=True, class_count=20),
]


def draw_samples(setting: Setting, sample_count: int) -> pd.DataFrame:
    """A case is correct where its margin is positive. A difficult cluster has low margins in every class."""
    rng, cluster_count = np.random.default_rng(SETTINGS.index(setting)), sample_count * setting.cluster_count
    sizes = np.maximum(1, 8 * rng.lognormal(-(setting.size_sigma**2) / 2, setting.size_sigma, cluster_count)).round()
    cluster = np.repeat(np.arange(cluster_count), sizes.astype(int))

    def draw_noise() -> np.ndarray:
        shared, own = rng.normal(size=cluster_count)[cluster], rng.normal(size=len(cluster))
        return np.sqrt(setting.correlation) * shared + np.sqrt(1 - setting.correlation) * own

    def draw_category(shares: list[float]) -> np.ndarray:
        if setting.is_class_by_cluster:
            return rng.choice(len(shares), cluster_count, p=shares)[cluster]
        return rng.choice(len(shares), len(cluster), p=shares)

    class_count, mean_margin = setting.class_count, NormalDist().inv_cdf(setting.accuracy)
    shares = 1 / np.arange(1, class_count + 1)
    actual, noise = draw_category((shares / shares.sum()).tolist()), draw_noise()
    columns = {
        "sample": cluster // setting.cluster_count,
        "patient": cluster,
        "actual": actual,
        "site": draw_category([0.5, 0.3, 0.2]),
        "weight": rng.lognormal(0, 0.5 if setting.is_weighted else 0, len(cluster)),
        "amount": rng.lognormal(0, 0.5, cluster_count)[cluster],
    }
    for name, margin in (("new", mean_margin + noise), ("old", mean_margin + 0.8 * noise + 0.6 * draw_noise())):
        columns[name] = np.where(margin > 0, actual, (actual + rng.integers(1, class_count, len(actual))) % class_count)
        columns[f"{name}_score"] = 1 / (1 + np.exp(-2 * mean_margin * margin * (2 * (actual > 0) - 1)))
    return pd.DataFrame(columns)


type Coverage = tuple[str, str, float]  # the table's row, the figure, and the share of intervals that hold the truth


def compute_coverage(estimate: Estimate, truth: float) -> float:
    return 1 - float(np.mean((estimate.low > truth + 1e-12) | (estimate.high < truth - 1e-12)))


def stack_figures(figures: list[dict[str, Any]]) -> Estimate:
    return Estimate(*np.array([[figure.get(end) for figure in figures] for end in ("value", "low", "high")], float))


def simulate_count_metrics(frame: pd.DataFrame, setting: Setting, average: str | None) -> Iterator[Coverage]:
    """All samples together stand for the population, in which the two models are equally good."""
    common = {"cluster": "patient", "weight": "weight"} | ({} if average else {"value": "amount"})
    compared = ["f1", "accuracy", "mcc", "recall", "precision", *([] if average else ["specificity", "value_recall"])]
    config = {
        **({"average": average} if average else {"positive_class": 1}),
        "metric": "f1",
        "subject": "new",
        "sources": {name: common | {"predicted": name} for name in ("new", "old")},
        "segments": [
            {"column": column, "min_cases": 1} for column in ["sample", ["sample", "site"]][: 1 if average else 2]
        ],
        "gates": [{"metric": name, "no_worse_than": "old", "each": "sample"} for name in compared],
    }
    sources = cmreport.evaluate(config, {"new": frame, "old": frame}).to_dict()["sources"]
    truth, (samples, *crossed) = sources["new"]["metrics"], sources["new"]["segments"].values()
    row = f"{average} averages, MCC and kappa" if average else "count-based metrics"
    estimates = {
        name: stack_figures([sample["metrics"][name] for sample in samples.values()])
        for name in samples["0"]["metrics"]
    }
    for name, estimate in estimates.items():
        yield row, name, compute_coverage(estimate, truth[name]["value"])
    pairs = sources["old"]["clustered_pair"]["segments"]["sample"].values()
    for name in compared:
        yield (
            "paired differences",
            name,
            compute_coverage(stack_figures([pair[name]["difference"] for pair in pairs]), 0),
        )
    if average:
        return
    (sites,) = crossed
    for name in FAIRNESS_METRICS:
        first, second = (
            stack_figures([sites.get(f"{sample} × {site}", {}).get("metrics", {}).get(name, {}) for sample in samples])
            for site in (1, 0)
        )
        yield "segment values", name, compute_coverage(first, truth[name]["value"])
        yield "disparities", f"{name} ratio", compute_coverage(estimate_independent_ratio(first, second), 1)
        yield "disparities", name, compute_coverage(estimate_independent_difference(first, second), 0)


def rank_sample(sample: pd.DataFrame, column: str) -> Ranking:
    sides = [sample[sample["actual"] == label] for label in (1, 0)]
    parts = [SortedScores(side[column].to_numpy(), side["weight"].to_numpy() ** [[1], [2]]) for side in sides]
    return Ranking(*(SortedScores.merge([part]) for part in parts))


def simulate_score_metrics(frame: pd.DataFrame) -> Iterator[Coverage]:
    formulas = {name: get_metric(name).get_score_formula() for name in SCORE_METRICS}
    figures, differences, observed_rates = defaultdict(list), defaultdict(list), defaultdict(list)
    for _, sample in frame.groupby("sample"):
        scores, is_positive = sample[["new_score", "old_score"]].to_numpy().T, sample["actual"].to_numpy() == 1
        rankings = [rank_sample(sample, column) for column in ("new_score", "old_score")]
        sums = sample["weight"].to_numpy() ** [[1], [2]]
        entries = Entries(is_positive, (*scores, sample["patient"].to_numpy(np.uint64)), sums)
        group = ScoredGroup(entries, is_positive, rankings, Z)
        for name, formula in formulas.items():
            first, second = (formula.estimate(ranking, Z) for ranking in rankings)
            figures[name].append(group.replace_interval(to_metric_results(first, name)[0], name))
            if name != "calibration_error":
                influences = np.array([group.compute_influences(name, index) for index in (0, 1)])
                difference = formula.estimate_difference(
                    first, second, influences * sums[1] @ influences.T, rankings[0], Z
                )
                differences[name].append(group.widen_difference(to_metric_results(difference, name)[0], name))
        bins = group.get_calibration_bins(0)[0]
        for predicted, figure in zip(bins.predicted, to_metric_results(bins.estimate_observed(Z), ""), strict=True):
            observed_rates[min(int(10 * predicted), 9)].append(figure)
    population = rank_sample(frame, "new_score")
    for name, formula in formulas.items():
        yield (
            "score metrics",
            name,
            compute_coverage(stack_figures(figures[name]), formula.estimate(population, Z).value[0]),
        )
    for name, results in differences.items():
        yield "paired differences of score metrics", name, compute_coverage(stack_figures(results), 0)
    for index, rows in frame.groupby(np.minimum(10 * frame["new_score"], 9).astype(int)):
        truth = np.average(rows["actual"], weights=rows["weight"])
        yield "calibration bins", str(index), compute_coverage(stack_figures(observed_rates[index]), truth)


def simulate_each_sample(frame: pd.DataFrame, setting: Setting) -> Iterator[Coverage]:
    """Simulate the tests and the predictive values, which segments do not have. Each row is a cell of its own."""
    class_count = setting.class_count
    task = BinaryTask(Z) if setting.is_binary else MulticlassTask(Z, "macro", np.arange(class_count + 1) < class_count)
    p_values, predictive_values = defaultdict(list), defaultdict(list)
    for _, sample in frame.groupby("sample"):
        site, actual, new, old, patient = sample[["site", "actual", "new", "old", "patient"]].to_numpy().T
        weight, rows, cluster = sample["weight"].to_numpy(), np.arange(len(sample)), patient - patient.min()
        units, unit = np.unique(3 * cluster + site, return_inverse=True)
        cells = ClusterCells(unit, rows, weight, None, units % 3, np.ones(len(units)))
        matrices = ConfusionMatrices(site, actual, new, weight, weight**2, 3, class_count)
        for name, index in (("segment flags", None), ("period flags", 2)):
            flags = compute_flag_p_values(ClusterJackknife(task, cells), matrices, cells, units // 3, index)
            p_values[name].append(np.fmin.reduce([*flags.values()], axis=None))
        whole = ClusterCells(cluster, rows, weight, None, np.zeros(cluster.max() + 1, int), np.ones(cluster.max() + 1))
        p_values["McNemar's test"].append(
            compute_clustered_mcnemar_p_value(whole, matrices, replace(matrices, predicted=old))
        )
        if setting.is_binary:
            ungrouped = replace(matrices, group=0 * site, group_count=1)
            for name, estimate in ClusterJackknife(task, whole).estimate_at_prevalence(ungrouped, 0.1).items():
                predictive_values[name].append(to_metric_results(estimate, name)[0])
    for name, figures in predictive_values.items():
        prior = 0.1 if name == "precision" else 0.9
        truth = prior * setting.accuracy / (prior * setting.accuracy + (1 - prior) * (1 - setting.accuracy))
        yield "at another prevalence", name, compute_coverage(stack_figures(figures), truth)
    for name, values in p_values.items():
        yield f"{name}: no false alarm", "", 1 - float(np.mean(np.array(values) <= 0.05))


def simulate_setting(setting: Setting, sample_count: int) -> Iterator[Coverage]:
    frame = draw_samples(setting, sample_count)
    for average in [None] if setting.is_binary else ["macro", "weighted"]:
        yield from simulate_count_metrics(frame, setting, average)
    yield from simulate_each_sample(frame, setting)
    if setting.is_binary:
        yield from simulate_score_metrics(frame)


def main() -> None:
    sample_count, rates_by_row = int(sys.argv[1]) if len(sys.argv) > 1 else 1000, defaultdict(list)
    for setting in SETTINGS:
        coverages = sorted(simulate_setting(setting, sample_count), key=lambda coverage: coverage[2])
        print(setting, *(f"\n  {rate:.1%} {row}: {name}" for row, name, rate in coverages[:8]), file=sys.stderr)
        for row, _, rate in coverages:
            rates_by_row[row].append(rate)
    for row, rates in sorted(rates_by_row.items()):
        print(f"| {row} | {min(rates):.1%} | {np.median(rates):.1%} |")


if __name__ == "__main__":
    main()
