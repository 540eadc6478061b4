"""Dimensions of raw label text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cmreport.aggregation.expressions import BatchEncoder, CompositeExpression, Dimension, Expression
from cmreport.readers.arrays import read_labels
from cmreport.readers.base import ColumnSelection
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.query import GroupByQuery


@dataclass(frozen=True)
class LabelDimension(Expression[CategoricalArray]):
    column: str

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "label")

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        return read_labels(encoder.batch, self.column)

    def add_to_query(self, query: GroupByQuery) -> None:
        query.group_by_value(self.column)


@dataclass(frozen=True)
class MappedDimension(CompositeExpression[CategoricalArray]):
    """A function of another dimension's values."""

    dimension: Dimension
    function: Callable[[str], object]

    def list_operands(self) -> list[Expression[Any]]:
        return [self.dimension]

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        array = encoder.evaluate(self.dimension)
        return array.replace_values([*map(self.function, array.values)])
