"""The definition of a count table, as expressions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cmreport.aggregation.count_table import CountTable, OtherKey, TableKey
from cmreport.aggregation.expressions import BatchEncoder, CompositeExpression, Dimension, Expression
from cmreport.aggregation.sums import RowSums


@dataclass(frozen=True, eq=False)
class TableSpec(CompositeExpression[CountTable]):
    """Evaluates to a table with one entry for each row."""

    dimensions: Mapping[TableKey, Dimension]
    sums: RowSums

    def with_dimensions(self, dimensions: Mapping[TableKey, Dimension]) -> TableSpec:
        return TableSpec({**self.dimensions, **dimensions}, self.sums)

    def pair_with(self, other: TableSpec) -> TableSpec:
        return self.with_dimensions({OtherKey(key): dimension for key, dimension in other.dimensions.items()})

    def list_operands(self) -> list[Expression[Any]]:
        return [*self.dimensions.values(), self.sums]

    def encode(self, encoder: BatchEncoder) -> CountTable:
        sums = encoder.evaluate(self.sums)
        return CountTable({key: encoder.evaluate(dimension) for key, dimension in self.dimensions.items()}, sums)
