"""The dimension that flags a row's missing numbers and dates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cmreport.aggregation.count_table import MissingField
from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.aggregation.measures import NumberColumn
from cmreport.readers.base import ColumnSelection
from cmreport.utils.array_types import Mask
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.dimensions.dates import DayDimension
lazy from cmreport.aggregation.query import GroupByQuery


@dataclass(frozen=True, eq=False)
class MissingDimension(Expression[CategoricalArray]):
    numbers: tuple[tuple[MissingField, NumberColumn], ...]
    day: DayDimension | None

    def select_columns(self, selection: ColumnSelection) -> None:
        for _, number in self.numbers:
            number.select_columns(selection)
        if self.day:
            self.day.select_columns(selection)

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        row_flag = int(MissingField.ROW) if encoder.batch.is_truth_only else 0
        flags = [mask * np.uint8(field) for field, mask in self._iter_masks(encoder) if mask.any()]
        if not flags:
            return CategoricalArray.constant(row_flag, encoder.batch.length)
        return CategoricalArray(np.bitwise_or.reduce(flags) | row_flag, range(2 * max(MissingField)))

    def _iter_masks(self, encoder: BatchEncoder) -> Iterator[tuple[MissingField, Mask]]:
        for field, number in self.numbers:
            yield field, np.isnan(encoder.evaluate(number))
        if self.day and None in (days := encoder.evaluate(self.day)).values:
            yield MissingField.DATE, days.map(lambda day: day is None, bool)

    def add_to_query(self, query: GroupByQuery) -> None:
        for _, number in self.numbers:
            query.group_numbers(number.column)
        if self.day:
            column = self.day.period.column
            if key := query.get_column(column).missing_date_key:
                query.group_by_keys(column, [key])
            else:
                query.group_by_value(column)
