import numpy as np
import pandas as pd
import pytest

from cmreport.aggregation.count_table import CountAccumulator, CountTable, Key, OtherKey, Sum
from cmreport.utils.categorical import CategoricalArray


def make_table(frame):
    keys = {name: CategoricalArray(*pd.factorize(frame[name])) for name in frame.columns.drop("weight")}
    return CountTable(keys, np.array([np.ones(len(frame))] * 2 + [frame.weight, frame.weight**2]))


def make_frame(value_count, row_count=3000):
    rng = np.random.default_rng(value_count)
    return pd.DataFrame(rng.integers(value_count, size=(row_count, 3))).assign(weight=rng.random(row_count))


@pytest.mark.parametrize("value_count", [2, 10, 500])
def test_accumulated_batches_equal_a_group_by(value_count):
    frame, accumulator = make_frame(value_count), CountAccumulator()
    for start in range(0, len(frame), 10):
        accumulator.add(make_table(frame[start : start + 10]).aggregate())
    total = accumulator.merge()
    weights = dict(zip(total.list_key_tuples(), total.get_sums(Sum.WEIGHT), strict=True))
    assert weights == pytest.approx(frame.groupby([0, 1, 2]).weight.sum().to_dict())


@pytest.mark.parametrize("value_count", [3, 20, 500])
def test_index_cells_points_each_entry_at_its_keys(value_count):
    table = make_table(make_frame(value_count))
    cells, indices = table.index_cells()
    assert cells.take(indices).list_key_tuples() == table.list_key_tuples()


def test_select_other_swaps_in_the_second_source():
    arrays = [CategoricalArray.constant(label, 1) for label in ("first", "second")]
    table = CountTable({Key.PREDICTED: arrays[0], OtherKey(Key.PREDICTED): arrays[1]})
    assert table.select_other().keys[Key.PREDICTED].to_list() == ["second"]
