"""Checks that the cells of each segment, and of the periods, add up to the source's cells."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cmreport.analysis.conversion import project_whole_to_task
from cmreport.results.counts import Cells, SourceCounts

_RELATIVE_TOLERANCE = 1e-9  # sums of floats depend on the order of addition
_FLOAT_COLUMNS = ("weight", "square", "value", "value_square")

type CellSums = dict[tuple[Any, ...], float]


def find_inconsistent_breakdowns(source: SourceCounts) -> list[str]:
    """Return a description of each breakdown in which any cell differs from the source's."""
    stored = source["tally"]
    breakdowns = {f'segment "{title}"': grouped for title, grouped in stored["segments"].items()}
    if stored["periods"]:
        breakdowns["periods"] = stored["periods"]
    expected = _sum_cells(project_whole_to_task(source)[0]) if breakdowns else {}
    return [name for name, grouped in breakdowns.items() if not _are_equal(_sum_cells(grouped["cells"]), expected)]


def _iter_sums(cells: Any) -> Iterator[tuple[tuple[Any, ...], float]]:
    keys = [cells[name] for name in ("actual", "predicted", "rank", "label", "state") if name in cells]
    for column in ("cases", *_FLOAT_COLUMNS):
        for *key, amount in zip(*keys, cells.get(column, ()), strict=False):
            yield (column, *key), amount
    if "labels" in cells:
        yield from (((*key, "labels"), amount) for key, amount in _iter_sums(cells["labels"]))


def _sum_cells(cells: Cells) -> CellSums:
    """Return each column's total over all groups, by column name and cell."""
    sums: CellSums = defaultdict(int)
    for key, amount in _iter_sums(cells):
        sums[key] += amount
    return sums


def _are_equal(first: CellSums, second: CellSums) -> bool:
    return all(
        math.isclose(first.get(key, 0), second.get(key, 0), rel_tol=0 if key[0] == "cases" else _RELATIVE_TOLERANCE)
        for key in first.keys() | second.keys()
    )
