"""The rank of the actual class among a row's predictions, from 0, for top-k accuracy.

A rank of `max_rank` or more is stored as `max_rank`. Labels are matched in Python, so a database groups by value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cmreport.aggregation.expressions import BatchEncoder, CompositeExpression, Dimension, Expression
from cmreport.aggregation.measures import NumberColumn
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.query import GroupByQuery


@dataclass(frozen=True, eq=False)
class ScoreRankDimension(CompositeExpression[CategoricalArray]):
    """From class scores. Of equal scores, the column that is listed first ranks first."""

    actual: Dimension
    scores: tuple[NumberColumn, ...]
    find_score_index: Callable[[str], int]  # of an actual label; -1 if it has no column
    max_rank: int

    def list_operands(self) -> list[Expression[Any]]:
        return [self.actual, *self.scores]

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        indices = encoder.evaluate(self.actual).map(self.find_score_index, np.intp)
        columns = [encoder.evaluate(score) for score in self.scores]
        actual_scores = np.full(len(indices), np.nan)
        for index, scores in enumerate(columns):
            np.copyto(actual_scores, scores, where=indices == index)
        ranks, is_unranked = np.zeros(len(indices), np.intp), np.isnan(actual_scores)
        for index, scores in enumerate(columns):
            ranks += (scores > actual_scores) | ((scores == actual_scores) & (index < indices))
            is_unranked |= np.isnan(scores)
        ranks[is_unranked] = self.max_rank
        return CategoricalArray(np.minimum(ranks, self.max_rank), range(self.max_rank + 1))

    def add_to_query(self, query: GroupByQuery) -> None:
        super().add_to_query(query)
        query.is_streamed = True


@dataclass(frozen=True, eq=False)
class LabelRankDimension(CompositeExpression[CategoricalArray]):
    """From ranked label columns. The dimensions' values are equal where they name the same class."""

    actual: Dimension
    predictions: tuple[Dimension, ...]
    max_rank: int

    def list_operands(self) -> list[Expression[Any]]:
        return [self.actual, *self.predictions]

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        arrays = [encoder.evaluate(dimension) for dimension in (self.actual, *self.predictions)]
        codes = CategoricalArray.concat(arrays).codes.reshape(len(arrays), -1)
        is_match = codes[1:] == codes[0]
        ranks = np.where(is_match.any(axis=0), is_match.argmax(axis=0), self.max_rank)
        return CategoricalArray(np.minimum(ranks, self.max_rank), range(self.max_rank + 1))

    def add_to_query(self, query: GroupByQuery) -> None:
        super().add_to_query(query)
        query.is_streamed = True
