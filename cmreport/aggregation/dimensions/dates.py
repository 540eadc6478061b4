"""The dimension of the period column."""

from dataclasses import dataclass

from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.config import Period
from cmreport.readers.base import ColumnSelection
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.query import GroupByQuery
lazy from cmreport.readers.timestamps import read_dates


@dataclass(frozen=True)
class DayDimension(Expression[CategoricalArray]):
    period: Period

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.period.column, "text")

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        return read_dates(encoder.batch, self.period)

    def add_to_query(self, query: GroupByQuery) -> None:
        query.group_by_keys(self.period.column, query.get_column(self.period.column).get_day_keys(self.period.format))
