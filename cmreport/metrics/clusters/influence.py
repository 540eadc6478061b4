"""Design effects of score metrics, from each case's influence value."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cmreport.metrics.clusters.design import ClusterDesign, ClusterSizes
from cmreport.metrics.intervals import safe_divide
from cmreport.utils.array_types import FloatArray, Mask

type RowFunction = Callable[[slice], FloatArray | Mask]  # returns a value for each case of the slice

_CHUNK_SIZE = 1 << 16  # bounds the temporary arrays


class ClusteredSample:
    """The cases of one group. `sums` has their weights and squared weights; each stratum needs enough clusters."""

    def __init__(self, cluster_hashes: NDArray[np.uint64], sums: FloatArray | None, strata: list[Mask]) -> None:
        encoded = pa.array(cluster_hashes).dictionary_encode()
        self._cluster, self._cluster_count = encoded.indices.to_numpy(), len(encoded.dictionary)
        self._sums = sums
        sizes, squared_weights = map(
            np.array, zip(*(self._sum_values(each.__getitem__) for each in strata), strict=True)
        )
        totals, squared_totals = sizes.sum(axis=1), np.square(sizes).sum(axis=1)
        self._effective_count = np.fmin.reduce(safe_divide(totals**2, squared_totals), keepdims=True)
        self._max_effect = np.fmax.reduce(safe_divide(squared_totals, squared_weights), keepdims=True)
        self._leverage = np.nan_to_num(safe_divide(sizes, totals[:, None])).max(axis=0)

    def compute_design(self, get_influences: RowFunction) -> ClusterDesign:
        """Dividing each cluster's influence by 1 - its share of the cases approximates the jackknife."""
        influences, independent_variance = self._sum_values(get_influences)
        squares = np.nan_to_num(safe_divide(influences, 1 - self._leverage)) ** 2
        variance = squares.sum() * safe_divide(self._cluster_count - 1, self._cluster_count)
        informative_count = safe_divide([squares.sum() ** 2], squares @ squares)
        return ClusterDesign(
            safe_divide([variance], independent_variance),
            ClusterSizes(self._effective_count, self._max_effect, informative_count),
        )

    def _sum_values(self, get_values: RowFunction) -> tuple[FloatArray, float]:
        """Return the sum of weight × value for each cluster, and the total of (weight × value)²."""
        cluster_sums, squared_total = np.zeros(self._cluster_count), 0.0
        for start in range(0, len(self._cluster), _CHUNK_SIZE):
            rows = slice(start, start + _CHUNK_SIZE)
            values = get_values(rows).astype(float, copy=False)
            weights, squared_weights = (1, 1) if self._sums is None else self._sums[:2, rows]
            np.add.at(cluster_sums, self._cluster[rows], weights * values)
            squared_total += float(values @ (squared_weights * values))
        return cluster_sums, squared_total
