import numpy as np
import pandas as pd
import pytest

from cmreport.aggregation.compaction import EntryBuffer
from cmreport.aggregation.measure_table import Entries, MeasureTable


def fill_buffer(decimals, chunk_count, is_weighted=False):
    rng, buffer, frames = np.random.default_rng(0), EntryBuffer(), []
    for _ in range(chunk_count):
        cells, scores = rng.integers(12, size=2000, dtype=np.uint8), rng.random(2000).round(decimals)
        weights = rng.integers(3, size=2000).astype(float) if is_weighted else np.ones(2000)
        buffer.add(Entries(cells, (scores,), np.array([weights, weights**2, 5 * weights]) if is_weighted else None))
        frames.append(pd.DataFrame({"cell": cells, "score": scores, "weight": weights}))
    return buffer, pd.concat(frames)


def test_rounded_scores_in_small_batches_take_constant_memory():
    buffer, _ = fill_buffer(decimals=2, chunk_count=300)
    assert sum(map(len, buffer.chunks)) < 40_000


def test_merging_keeps_the_sum_of_values():
    buffer, frame = fill_buffer(decimals=1, chunk_count=40, is_weighted=True)
    assert Entries.concat(buffer.chunks).sums[2].sum() == 5 * frame.weight.sum()


def test_distinct_scores_get_no_sums():
    buffer, _ = fill_buffer(decimals=12, chunk_count=40)
    assert {chunk.sums for chunk in buffer.chunks} == {None}


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("group_count", [2, 11])
def test_partition_of_merged_entries_equals_a_group_by(group_count, is_weighted):
    buffer, frame = fill_buffer(decimals=2, chunk_count=40, is_weighted=is_weighted)
    cell_groups = np.append(np.arange(11) % group_count, -1)
    scores, sums = MeasureTable(None, buffer.chunks).partition(cell_groups, group_count)[1]
    rows = frame[(cell_groups[frame.cell] == 1) & (frame.weight > 0)]
    assert (np.diff(scores) >= 0).all()
    assert pd.Series(sums[0]).groupby(scores).sum().to_dict() == rows.groupby("score").weight.sum().to_dict()
