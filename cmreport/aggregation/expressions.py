"""Expressions: values that are derived from a row's columns, in a batch or inside a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cmreport.readers.base import Batch, ColumnSelection
from cmreport.utils.array_types import Codes, FloatArray
from cmreport.utils.categorical import CategoricalArray

if TYPE_CHECKING:
    from cmreport.aggregation.query import GroupByQuery


class Expression[T](ABC):
    """Subclasses are hashable, so that equal expressions are evaluated once for each batch."""

    @abstractmethod
    def select_columns(self, selection: ColumnSelection) -> None:
        """Add the input columns."""

    @abstractmethod
    def encode(self, encoder: BatchEncoder) -> T:
        """Return the value for each row of the batch."""

    @abstractmethod
    def add_to_query(self, query: GroupByQuery) -> None:
        """Add GROUP BY keys such that `encode` gives the value of all rows of a group from the group's one row."""


class CompositeExpression[T](Expression[T]):
    """A function of other expressions, which determine its columns and its SQL."""

    @abstractmethod
    def list_operands(self) -> Sequence[Expression[Any]]: ...

    def select_columns(self, selection: ColumnSelection) -> None:
        for operand in self.list_operands():
            operand.select_columns(selection)

    def add_to_query(self, query: GroupByQuery) -> None:
        for operand in self.list_operands():
            operand.add_to_query(query)


type Dimension = Expression[CategoricalArray]


def select_columns(expressions: Iterable[Expression[Any]]) -> ColumnSelection:
    selection = ColumnSelection()
    for expression in dict.fromkeys(expressions):
        expression.select_columns(selection)
    return selection


class GroupResults(NamedTuple):
    """What a database computed for each group, beside the group's representative row."""

    row_counts: FloatArray | None = None
    codes: Mapping[Dimension, Codes] = frozendict()
    product_sums: Mapping[tuple[str, ...], FloatArray] = frozendict()  # by the multiplied columns


class BatchEncoder:
    """Evaluates expressions on one batch."""

    def __init__(self, batch: Batch, groups: GroupResults | None = None) -> None:
        self.batch, self.groups = batch, groups or GroupResults()
        self._cache: dict[Expression[Any], Any] = {}

    def evaluate[T](self, expression: Expression[T]) -> T:
        if expression not in self._cache:
            self._cache[expression] = expression.encode(self)
        value: T = self._cache[expression]
        return value
