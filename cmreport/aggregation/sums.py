"""The sums that each row contributes to its cell."""

from dataclasses import dataclass
from math import prod

import numpy as np

from cmreport.aggregation.count_table import MissingField, Sum
from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.aggregation.measures import AmountColumn, FrequencyColumn
from cmreport.config import Source
from cmreport.readers.base import ColumnSelection
from cmreport.utils.array_types import FloatArray
lazy from cmreport.aggregation.query import GroupByQuery

type Product = tuple[AmountColumn, ...]


@dataclass(frozen=True)
class RowSums(Expression[FloatArray | None]):
    """One array for each `Sum`; None where each entry is one row of weight 1. A missing amount contributes 0."""

    frequency: FrequencyColumn | None
    weight: AmountColumn | None
    value: AmountColumn | None

    @classmethod
    def from_source(cls, source: Source) -> RowSums:
        return cls(
            FrequencyColumn(source.frequency) if source.frequency else None,
            AmountColumn(source.weight, "weight") if source.weight else None,
            AmountColumn(source.value, "value") if source.value else None,
        )

    @property
    def columns(self) -> dict[MissingField, AmountColumn]:
        fields = {
            MissingField.FREQUENCY: self.frequency,
            MissingField.WEIGHT: self.weight,
            MissingField.VALUE: self.value,
        }
        return {field: column for field, column in fields.items() if column}

    def _list_products(self) -> list[Product]:
        """Return the factors of each sum from `Sum.WEIGHT` on."""
        weight = (self.weight,) if self.weight else ()
        products = [weight, (*weight, self.value)] if self.value else [weight]
        return [factors for product in products for factors in (product, (*product, *product))]

    def select_columns(self, selection: ColumnSelection) -> None:
        for column in self.columns.values():
            column.select_columns(selection)

    def encode(self, encoder: BatchEncoder) -> FloatArray | None:
        if not self.columns and encoder.groups.row_counts is None:
            return None
        sums = np.array([_sum_product(encoder, product) for product in ((), (), *self._list_products())])
        if self.frequency:
            sums[Sum.CASES :] *= encoder.evaluate(self.frequency)
        sums[np.isnan(sums)] = 0
        return sums

    def add_to_query(self, query: GroupByQuery) -> None:
        if self.frequency:
            self.frequency.add_to_query(query)
        for product in filter(None, self._list_products()):
            if all(query.group_numbers(factor.column, factor.maximum) for factor in product):
                query.add_product_sum(_get_names(product))
            else:
                for factor in product:
                    factor.add_to_query(query)


def _sum_product(encoder: BatchEncoder, product: Product) -> FloatArray:
    factors = [encoder.evaluate(factor) for factor in product]  # also validates a database's representatives
    if (database_sums := encoder.groups.product_sums.get(_get_names(product))) is not None:
        return database_sums
    row_counts = encoder.groups.row_counts
    return prod(factors, start=np.ones(encoder.batch.length) if row_counts is None else row_counts)


def _get_names(product: Product) -> tuple[str, ...]:
    return tuple(factor.column for factor in product)
