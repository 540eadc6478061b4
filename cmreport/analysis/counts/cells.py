"""Aggregates encoded entries into the cells that the results store."""

from typing import Any, cast

import numpy as np

from cmreport.aggregation.count_table import CountTable, Sum
from cmreport.analysis.counts.breakdowns import Breakdown
from cmreport.analysis.counts.label_encoding import EncodedLabels
from cmreport.config import Source
from cmreport.results.counts import Cells
from cmreport.utils.array_types import IntArray
from cmreport.utils.categorical import CategoricalArray


def build_cells(
    source: Source, table: CountTable, encoded: EncodedLabels, breakdown: Breakdown | None, **extra_indices: IntArray
) -> Cells:
    """Sum the used entries by group, `extra_indices`, actual class and predicted class, in that sort order."""
    indices = {"group": breakdown.get_indices(table)} if breakdown else {}
    indices |= {**extra_indices, "actual": encoded.actual, "predicted": encoded.predicted}
    if encoded.rank is not None:
        indices["rank"] = encoded.rank
    sums = {"weight": Sum.WEIGHT, "square": Sum.SQUARED_WEIGHT} if source.weight else {}
    if source.value:
        sums |= {"value": Sum.VALUE, "value_square": Sum.SQUARED_VALUE}
    cells = aggregate_by_indices(table, indices, np.flatnonzero(encoded.used))
    columns: dict[str, list[Any]] = {name: key.to_list() for name, key in cells.keys.items()}
    columns["cases"] = [*map(int, cells.get_sums(Sum.CASES).tolist())]
    return cast("Cells", columns | {name: cells.get_sums(sum_index).tolist() for name, sum_index in sums.items()})


def aggregate_by_indices(table: CountTable[Any], indices: dict[str, IntArray], entries: IntArray) -> CountTable[str]:
    """Return the sums of `entries` by `indices`, sorted by them."""
    keys = {name: CategoricalArray(index, range(index.max(initial=0) + 1)) for name, index in indices.items()}
    return CountTable(keys, table.sums).take(entries).aggregate()
