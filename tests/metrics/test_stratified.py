import numpy as np
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable

from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.stratified import compute_stratified_p_values


@pytest.mark.parametrize("weight", [1, 1000])
def test_p_values_match_statsmodels_at_any_scale_of_weights(weight):
    counts = np.random.default_rng(0).integers(5, 40, (2, 3, 2))  # group, actual class, is wrong
    group, actual, is_wrong = np.indices(counts.shape).reshape(3, -1)
    sums = counts.ravel() * float(weight), counts.ravel() * float(weight) ** 2
    p_values = compute_stratified_p_values(ConfusionMatrices(group, actual, (actual + is_wrong) % 3, *sums, 2, 3))
    table = StratifiedTable(counts.transpose(0, 2, 1))
    assert p_values.min() == pytest.approx(table.test_null_odds().pvalue / 2)
    assert p_values.argmin() == (table.oddsratio_pooled > 1)
