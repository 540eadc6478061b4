"""Sorted scores of the positive and the negative cases, and the exact counts at every threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from cmreport.metrics.confusion import BinaryCounts
from cmreport.utils.array_types import FloatArray, IntArray, ScoreArray

WEIGHT, SQUARED_WEIGHT, VALUE = 0, 1, 2  # rows of `SortedScores.sums`; VALUE is weight times value
PROBABILITY_TOLERANCE = 1e-3  # a score this far outside [0, 1] is a probability with a rounding error

_CHUNK_SIZE = 1 << 16  # keeps temporary arrays in the CPU cache


@dataclass(frozen=True)
class SortedScores:
    """The ascending scores of one class. Without `sums`, each score is one case of weight 1."""

    scores: ScoreArray
    sums: FloatArray | None = None

    @classmethod
    def merge(cls, parts: Sequence[SortedScores]) -> Self:
        scores = np.concatenate([part.scores for part in parts])
        if all(part.sums is None for part in parts):
            scores.sort()
            return cls(scores)
        order = scores.argsort()
        sums = [np.ones((2, len(part.scores))) if part.sums is None else part.sums[:2] for part in parts]
        return cls(scores[order], np.hstack(sums)[:, order])

    @cached_property
    def _cumulative_sums(self) -> FloatArray | None:
        return None if self.sums is None else np.pad(self.sums.cumsum(1), ((0, 0), (1, 0)))

    @cached_property
    def total_weight(self) -> float:
        return float(self.sum_before(len(self.scores)))

    @cached_property
    def total_squared_weight(self) -> float:
        return float(self.sum_before(len(self.scores), SQUARED_WEIGHT))

    @property
    def effective_size(self) -> float:
        """The number of unweighted cases that give the same variance."""
        return self.total_weight**2 / self.total_squared_weight if len(self.scores) else 0

    def sum_before(self, indices: IntArray | int, row: int = WEIGHT) -> FloatArray:
        """Return the sum of one row of `sums` before each of `indices`."""
        return np.asarray(indices, float) if self._cumulative_sums is None else self._cumulative_sums[row, indices]

    def sum_below(self, thresholds: ScoreArray, row: int = WEIGHT) -> FloatArray:
        """Return the sum of one row of `sums` over the scores below each of `thresholds`."""
        return self.sum_before(np.searchsorted(self.scores, thresholds.astype(self.scores.dtype)), row)

    def find_quantiles(self, probabilities: FloatArray) -> ScoreArray:
        weights = probabilities * self.total_weight
        if self._cumulative_sums is None:
            return self.scores.take(weights.astype(np.intp), mode="clip")
        return self.scores.take(np.searchsorted(self._cumulative_sums[WEIGHT], weights, "right") - 1, mode="clip")

    def find_bin_boundaries(self, edges: FloatArray) -> IntArray:
        """Return the index of each edge. The first and the last bin also take the scores outside `edges`."""
        inner_indices = np.searchsorted(self.scores, edges[1:-1].astype(self.scores.dtype))
        return np.concatenate([[0], inner_indices, [len(self.scores)]])

    def iter_probabilities(self, start: int = 0, stop: int | None = None) -> Iterator[ProbabilityChunk]:
        """Yield the scores as float64, with rounding errors outside [0, 1] clipped."""
        stop = len(self.scores) if stop is None else stop
        for chunk_start in range(start, stop, _CHUNK_SIZE):
            indices = slice(chunk_start, min(chunk_start + _CHUNK_SIZE, stop))
            sums = None if self.sums is None else self.sums[:, indices]
            scores = self.scores[indices].astype(float, copy=False)
            yield ProbabilityChunk(scores if scores[0] >= 0 and scores[-1] <= 1 else scores.clip(0, 1), sums)


class ProbabilityChunk(NamedTuple):
    probabilities: FloatArray
    sums: FloatArray | None

    def sum_weighted(self, values: FloatArray, row: int = WEIGHT) -> float:
        return float((values if self.sums is None else values * self.sums[row]).sum())


class Ranking:
    """The order of the positives among the negatives.

    Recall changes only at the score of a positive, so the distinct scores of the positives are the `thresholds`.
    """

    def __init__(self, positives: SortedScores, negatives: SortedScores) -> None:
        self.positives, self.negatives = positives, negatives
        scores = positives.scores
        is_boundary = np.ones(len(scores) + 1, bool)
        is_boundary[1:-1] = scores[1:] != scores[:-1]
        self._positive_boundaries = np.flatnonzero(is_boundary)
        self.thresholds = scores[self._positive_boundaries[:-1]]
        self._tie_starts = np.searchsorted(negatives.scores, self.thresholds, "left")
        self._tie_ends = self._tie_starts.copy()
        if len(negatives.scores):
            is_tied = negatives.scores.take(self._tie_starts, mode="clip") == self.thresholds
            self._tie_ends[is_tied] = np.searchsorted(negatives.scores, self.thresholds[is_tied], "right")

    @cached_property
    def counts(self) -> BinaryCounts:
        """The counts at each of `thresholds`."""
        return self._make_counts(
            self.positives.sum_before(self._positive_boundaries[:-1]), self.negatives.sum_before(self._tie_starts)
        )

    @cached_property
    def score_range(self) -> ScoreArray:
        """The lowest and the highest score; empty without scores."""
        sides = self.positives.scores, self.negatives.scores
        ends = np.concatenate([end for scores in sides for end in (scores[:1], scores[-1:])])
        return np.sort(ends)[[0, -1]] if len(ends) else ends

    @property
    def has_probabilities(self) -> bool:
        return all(abs(score - 0.5) <= 0.5 + PROBABILITY_TOLERANCE for score in self.score_range.tolist())

    @property
    def total_weight(self) -> float:
        return self.positives.total_weight + self.negatives.total_weight

    def count_at(self, thresholds: ScoreArray) -> BinaryCounts:
        return self._make_counts(self.positives.sum_below(thresholds), self.negatives.sum_below(thresholds))

    def find_next_lower(self, score: np.floating[Any]) -> float:
        """Return the highest score below `score`; -inf if there is none."""
        sides = self.positives.scores, self.negatives.scores
        candidates = [scores[: np.searchsorted(scores, score)][-1:] for scores in sides]
        return float(np.concatenate(candidates).max(initial=-np.inf))

    def sum_tied_positives(self, row: int = WEIGHT) -> FloatArray:
        """Return the sum over the positives at each threshold."""
        cumulative = self.positives.sum_before(self._positive_boundaries, row)
        return cumulative[1:] - cumulative[:-1]

    def sum_tied_negatives(self, row: int = WEIGHT) -> FloatArray:
        """Return the sum over the negatives at each threshold."""
        return self.negatives.sum_before(self._tie_ends, row) - self.negatives.sum_before(self._tie_starts, row)

    def sum_negatives_between(self, row: int = WEIGHT) -> FloatArray:
        """Return the sum over the negatives in each open interval: below, between and above the thresholds."""
        ends, starts = np.append(self._tie_starts, len(self.negatives.scores)), np.append(0, self._tie_ends)
        return self.negatives.sum_before(ends, row) - self.negatives.sum_before(starts, row)

    def _make_counts(self, fn: FloatArray, tn: FloatArray) -> BinaryCounts:
        return BinaryCounts(self.positives.total_weight - fn, fn, self.negatives.total_weight - tn, tn)
