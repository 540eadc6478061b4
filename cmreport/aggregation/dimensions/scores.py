"""Dimensions that compare numbers: with a threshold, with bin edges, or with each other."""

from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.aggregation.measures import NumberColumn
from cmreport.readers.base import ColumnSelection
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.query import GroupByQuery


@dataclass(frozen=True)
class BinDimension(Expression[CategoricalArray]):
    """The interval between ascending `edges` that holds a number. An interval includes its lower edge."""

    column: str
    edges: tuple[float, ...]
    values: tuple[object, ...]  # one for each interval, and a last one for a missing number

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "number")

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        numbers = encoder.evaluate(NumberColumn(self.column))
        codes = encoder.groups.codes.get(self)
        if codes is None:
            codes = np.zeros(len(numbers), np.min_scalar_type(len(self.values)))
            with np.errstate(over="ignore"):
                for edge in np.array(self.edges).astype(numbers.dtype):
                    codes += numbers >= edge
        if not (is_missing := np.isnan(numbers)).any():
            return CategoricalArray(codes, self.values[:-1])
        return CategoricalArray(np.where(is_missing, len(self.edges) + 1, codes), self.values)

    def add_to_query(self, query: GroupByQuery) -> None:
        if query.group_numbers(self.column):
            conditions = [query.format_at_least(self.column, edge) for edge in self.edges]
            cases = [f"WHEN {condition} THEN {code}" for code, condition in enumerate(conditions, 1)]
            query.group_by_code(self, f"CASE {' '.join(reversed(cases))} ELSE 0 END")


def make_threshold_dimension(column: str, threshold: float) -> BinDimension:
    """Return whether a score is at least `threshold`; False where it is missing."""
    return BinDimension(column, (threshold,), (False, True, False))


@dataclass(frozen=True)
class TopScoreDimension(Expression[CategoricalArray]):
    """The class with the highest score. The first of equal scores wins."""

    labels: tuple[str, ...]
    columns: tuple[str, ...]

    def select_columns(self, selection: ColumnSelection) -> None:
        for column in self.columns:
            selection.add(column, "number")

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        codes = encoder.groups.codes.get(self)
        if codes is None:
            highest = np.full(encoder.batch.length, -np.inf)
            codes = np.zeros(len(highest), np.min_scalar_type(len(self.labels)))
            for code, column in enumerate(self.columns):
                scores = encoder.evaluate(NumberColumn(column))
                rows = np.flatnonzero(scores > highest)
                highest[rows], codes[rows] = scores[rows], code
        return CategoricalArray(codes, self.labels)

    def add_to_query(self, query: GroupByQuery) -> None:
        scores = [query.group_numbers(column) for column in self.columns]
        if None in scores:
            for column in self.columns:
                query.group_by_value(column)
        elif len(scores) > 1:
            cases = (
                f"WHEN {' AND '.join(f'{score} >= {later}' for later in scores[code + 1 :])} THEN {code}"
                for code, score in enumerate(scores[:-1])
            )
            query.group_by_code(self, f"CASE {' '.join(cases)} ELSE {len(scores) - 1} END")
