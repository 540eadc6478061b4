"""Exact tests against SciPy and statsmodels."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats import contingency_tables, multitest

from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.registry import get_metric
from cmreport.metrics.significance import (
    adjust_holm,
    compare_groups_with_rest,
    compute_fisher_p_value,
    compute_mcnemar_p_value,
)

FLAG_METRICS = [get_metric("recall"), get_metric("false_positive_rate")]
COUNTS = BinaryCounts(*np.array([[30, 20, 9, 80], [45, 5, 25, 60], [0, 0, 10, 70]], float).T)


def make_random_table(seed):
    rng = np.random.default_rng(seed)
    size = 10 ** int(rng.integers(1, 7))
    return rng.poisson(size * rng.uniform(1, 1 + 3 / size**0.5, 4)).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_mcnemar_equals_statsmodels(seed):
    first, second, *_ = make_random_table(seed)
    expected = contingency_tables.mcnemar([[0, first], [second, 0]], exact=True).pvalue
    assert compute_mcnemar_p_value(first, second) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_fisher_equals_scipy(seed):
    table = make_random_table(seed)
    expected = stats.fisher_exact([table[:2], table[2:]], alternative="less").pvalue
    assert compute_fisher_p_value(*table) == pytest.approx(expected, rel=1e-6)


def test_holm_equals_statsmodels_and_skips_nan():
    p_values = np.random.default_rng(0).random(7) ** 3
    expected = [np.nan, *multitest.multipletests(p_values, method="holm")[1]]
    assert adjust_holm(np.append(np.nan, p_values)) == pytest.approx(expected, nan_ok=True)


def compute_worse_p_value(table, alternative):
    return stats.fisher_exact(table, alternative=alternative).pvalue


def test_holm_covers_both_rates_of_all_groups():
    recall = [compute_worse_p_value(table, "less") for table in ([[30, 20], [45, 5]], [[45, 5], [30, 20]])]
    tables = [[9, 80], [35, 130]], [[25, 60], [19, 150]], [[10, 70], [34, 140]]
    false_positive_rate = [compute_worse_p_value(table, "greater") for table in tables]
    expected = multitest.multipletests(recall + false_positive_rate, method="holm")[1]
    p_values = compare_groups_with_rest(FLAG_METRICS, COUNTS, COUNTS)
    assert p_values["recall"] == pytest.approx([*expected[:2], np.nan], nan_ok=True)
    assert p_values["false_positive_rate"] == pytest.approx(expected[2:])


def test_group_index_limits_the_correction_to_one_group():
    p_values = compare_groups_with_rest(FLAG_METRICS, COUNTS, COUNTS, group_index=0)
    expected = [2 * compute_worse_p_value([[30, 20], [45, 5]], "less"), np.nan, np.nan]
    assert p_values["recall"] == pytest.approx(expected, nan_ok=True)


def test_group_without_sampled_true_negatives_is_not_flagged():
    """True negatives have weight 10, so a group can easily have two false positives and no true negative."""
    case_counts, weights = np.array([[50, 10, 3, 0], [900, 180, 100, 200]], float).T, np.array([[1], [1], [1], [10]])
    counts, squares = BinaryCounts(*case_counts * weights), BinaryCounts(*case_counts * weights**2)
    assert compare_groups_with_rest(FLAG_METRICS, counts, squares)["false_positive_rate"][0] > 0.05
