"""Converts a table of cluster hashes to confusion matrices whose cells are split by cluster."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cmreport.aggregation.count_table import CountTable, Sum
from cmreport.aggregation.measure_table import Entries, MeasureTable
from cmreport.analysis.counts.label_encoding import EncodedLabels
from cmreport.metrics.clusters.cells import ClusterCells, hash_entries, index_patterns
from cmreport.metrics.confusion import ConfusionMatrices
from cmreport.metrics.scores.ranking import VALUE
from cmreport.readers.base import BATCH_ROWS
from cmreport.utils.array_types import FloatArray, IntArray, Mask, MeasureArray
from cmreport.utils.categorical import CategoricalArray

_MAX_CELLS_WITHOUT_COLLISIONS = 256  # leaves 56 bits: a chance of 1e-5 among a million clusters


class ClusteredMatrices(NamedTuple):
    models: list[ConfusionMatrices]  # one view of the same cells for each source
    cells: ClusterCells
    cluster: IntArray  # the index of each unit's cluster


def build_clustered_matrices(
    table: MeasureTable, models: Sequence[EncodedLabels], class_count: int, groups: IntArray, group_count: int
) -> ClusteredMatrices:
    """`models` and `groups` have one element for each of `table.cells`."""
    used = np.flatnonzero(models[0].used & (groups >= 0) & (table.cells.get_sums(Sum.SQUARED_WEIGHT) > 0))
    columns = [groups, models[0].actual, *(column for model in models for column in (model.predicted, model.rank))]
    keys = {
        index: CategoricalArray(column[used], range(column.max(initial=0) + 1))
        for index, column in enumerate(columns)
        if column is not None
    }
    merged, cell_indices = CountTable(keys, table.cells.take(used).sums).index_cells()
    indices = {index: np.array(key.to_list(), np.intp) for index, key in merged.keys.items()}
    _, _, weight, square, *values = np.asarray(merged.sums)
    matrices = [
        ConfusionMatrices(
            indices[0],
            indices[1],
            indices[index],
            weight,
            square,
            group_count,
            class_count,
            indices.get(index + 1),
            *values,
        )
        for index in range(2, len(columns), 2)
    ]
    lookup = np.full(len(groups), -1)
    lookup[used] = cell_indices
    return ClusteredMatrices(matrices, *_split_by_cluster(table, lookup, indices[0]))


def count_clusters(table: MeasureTable, is_used: Mask, matrices: ClusteredMatrices) -> int:
    """`matrices` has one group. Where its cells took many bits of the hashes, two clusters may have merged."""
    if len(matrices.models[0].weight) < _MAX_CELLS_WITHOUT_COLLISIONS:
        return round(matrices.cells.multiplicity.sum())
    ((hashes, _),) = table.partition(np.where(is_used, 0, -1), 1)
    return int(np.count_nonzero(_find_changes(hashes)))


def _split_by_cluster(table: MeasureTable, lookup: IntArray, cell_groups: IntArray) -> tuple[ClusterCells, IntArray]:
    """Sort keys that hold the cell in the low bits of the cluster's hash: one sort, and no permutation.

    Of clusters with equal counts only one is kept. `cell_groups` is ascending, so each unit's entries are adjacent.
    """
    cell_bits = np.uint64(len(cell_groups).bit_length())
    keys, sums = _build_sorted_used_keys(table, lookup, cell_bits)
    cluster_starts = np.flatnonzero(_find_changes(keys >> cell_bits))
    keys &= (np.uint64(1) << cell_bits) - np.uint64(1)
    cell, amounts = keys.view(np.intp), [] if sums is None else [*sums[::VALUE]]
    patterns, representatives = index_patterns(np.add.reduceat(hash_entries(cell, *amounts), cluster_starts))
    sizes = np.diff(cluster_starts, append=len(cell))[representatives]
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    entries = np.arange(len(cluster)) + (cluster_starts[representatives] - sizes.cumsum() + sizes)[cluster]
    cell, (weight, *values) = cell[entries], [amount[entries] for amount in amounts] or [np.ones(len(entries))]
    group = cell_groups[cell]
    is_new_unit = _find_changes(cluster) | _find_changes(group)
    unit_cluster = cluster[is_new_unit]
    multiplicity = np.bincount(patterns).astype(float)[unit_cluster]
    value = values[0] if values else None
    return ClusterCells(is_new_unit.cumsum() - 1, cell, weight, value, group[is_new_unit], multiplicity), unit_cluster


def _build_sorted_used_keys(
    table: MeasureTable, lookup: IntArray, cell_bits: np.uint64
) -> tuple[MeasureArray, FloatArray | None]:
    """A `lookup` of -1 sets every bit of a key, so that the unused entries sort last and are cut off."""
    entries = Entries.concat(table.entries)
    keys = entries.measures[0] if len(table.entries) > 1 else entries.measures[0].copy()
    for start in range(0, len(keys), BATCH_ROWS):
        chunk = keys[start : start + BATCH_ROWS]
        chunk &= ~((np.uint64(1) << cell_bits) - np.uint64(1))
        chunk |= lookup.take(entries.cell_indices[start : start + BATCH_ROWS]).view(np.uint64)
    order = None if entries.sums is None else keys.argsort()
    keys.sort()
    used_count = np.searchsorted(keys, ~np.uint64(0))
    return keys[:used_count], None if entries.sums is None or order is None else entries.sums[:, order[:used_count]]


def _find_changes(values: MeasureArray) -> Mask:
    """Return which elements differ from their predecessor; the first one does."""
    is_change = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_change[1:])
    return is_change
