"""Expressions that give a number for each row, where a dimension gives a category."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.readers.base import ColumnSelection
from cmreport.utils.array_types import MeasureArray
lazy from cmreport.aggregation.query import GroupByQuery
lazy from cmreport.readers.numbers import read_numbers, validate_values

type Measure = Expression[MeasureArray]


@dataclass(frozen=True)
class NumberColumn(Expression[MeasureArray]):
    """A column's numbers in their own precision, with NaN where one is missing."""

    column: str

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "number")

    def encode(self, encoder: BatchEncoder) -> MeasureArray:
        return read_numbers(encoder.batch, self.column)

    def add_to_query(self, query: GroupByQuery) -> None:
        query.group_by_value(self.column)


@dataclass(frozen=True)
class AmountColumn(NumberColumn):
    """A column of weights or values, which are summed."""

    config_key: str
    maximum: float = 1e30

    def encode(self, encoder: BatchEncoder) -> MeasureArray:
        return self._validate_range(encoder, super().encode(encoder))

    def _validate_range(self, encoder: BatchEncoder, amounts: MeasureArray) -> MeasureArray:
        amounts = amounts.astype(float, copy=False)
        validate = partial(validate_values, encoder.batch, self.column, code="amount-out-of-range")
        validate(amounts < 0, t"is a negative {self.config_key}")
        validate(amounts > self.maximum, t"exceeds the limit of {self.maximum:g} for a {self.config_key}")
        return amounts


@dataclass(frozen=True)
class FrequencyColumn(AmountColumn):
    config_key: str = "frequency"
    maximum: float = 1e12

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "count")

    def encode(self, encoder: BatchEncoder) -> MeasureArray:
        frequencies = self._validate_range(encoder, read_numbers(encoder.batch, self.column, expects_integers=True))
        reason = "is not a whole number of cases. For sampling weights, use weight"
        validate_values(
            encoder.batch, self.column, np.floor(frequencies) < frequencies, reason, "frequency-not-integer"
        )
        return frequencies
