import numpy as np
import pytest
from scipy import stats

from cmreport.metrics.clusters.design import convert_t_to_z, convert_z_to_t


@pytest.mark.parametrize(("degrees_of_freedom", "tolerance"), [(2, 0.05), (5, 0.005), (29, 1e-4), (1e6, 1e-6)])
def test_t_quantile_is_slightly_above_scipys(degrees_of_freedom, tolerance):
    ratio = convert_z_to_t(stats.norm.ppf(0.975), np.array(degrees_of_freedom)) / stats.t.ppf(0.975, degrees_of_freedom)
    assert 1 - 1e-9 <= ratio <= 1 + tolerance


def test_t_converts_back_to_z():
    assert convert_t_to_z(-convert_z_to_t(2.5, np.array(7)), np.array(7)) == pytest.approx(-2.5)
