"""Counting inside a database or Spark.

The query groups the rows that every expression treats alike, and returns one representative row for each group.
Validation and the rules for labels, dates and missing values then run on that row, as they do for a file.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from cmreport.aggregation.expressions import BatchEncoder, Dimension, Expression, GroupResults, select_columns
from cmreport.config.limits import MAX_GROUPS
from cmreport.exceptions import CmreportError
from cmreport.readers.base import normalize_column_name
from cmreport.readers.database.base import DatabaseReader
from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.database.dialects import MAX_DOUBLE
from cmreport.readers.empty_rows import find_blank_rows
from cmreport.utils.array_types import FloatArray


class GroupByQuery:
    def __init__(self, database: DatabaseReader, expressions: Sequence[Expression[Any]]) -> None:
        selection = select_columns(expressions)
        self._database, self._columns = database, database.resolve_columns(selection)
        self._keeps_empty_rows = selection.has_lists
        self.is_streamed = False  # the groups may be as many as the rows, so MAX_GROUPS does not apply
        self._keys: dict[str, None] = {}
        self._representatives: dict[str, str] = {}  # by column key
        self._codes: dict[Dimension, str] = {}
        self._product_sums: dict[tuple[str, ...], str] = {}
        for expression in expressions:
            expression.add_to_query(self)

    def get_column(self, name: str) -> SqlColumn:
        return self._columns[normalize_column_name(name)]

    def group_by_value(self, name: str) -> None:
        keys = self.get_column(name).exact_keys
        self._representatives[normalize_column_name(name)] = keys[0]
        self._keys |= dict.fromkeys(keys)

    def group_by_keys(self, name: str, keys: Iterable[str]) -> None:
        """Group by SQL expressions of a column, and represent each group by the column's minimum."""
        self._representatives.setdefault(normalize_column_name(name), f"MIN({self.get_column(name).sql})")
        self._keys |= dict.fromkeys(keys)

    def group_by_code(self, dimension: Dimension, expression: str) -> None:
        """Group by an integer SQL expression, whose result the dimension finds in `GroupResults.codes`."""
        self._codes[dimension] = f"MIN({expression})"
        self._keys[expression] = None

    def group_numbers(self, name: str, maximum: float = MAX_DOUBLE) -> str | None:
        """Separate the nulls, NaNs and values above `maximum`, and return the column as a double.

        Return None for numbers stored as text, which are grouped by value because only Python can parse them.
        """
        column = self.get_column(name)
        if not column.is_number:
            self.group_by_value(name)
            return None
        value, limit = column.as_double, column.dialect.format_double(maximum)
        self.group_by_keys(name, [f"CASE WHEN {value} IS NULL THEN 0 WHEN {value} > {limit} THEN {value} ELSE -1 END"])
        return value

    def format_at_least(self, name: str, bound: float) -> str:
        """Return the condition `column >= bound`, with `bound` in the column's precision as for a file."""
        column = self.get_column(name)
        with np.errstate(over="ignore"):
            rounded = float(np.float32(bound)) if column.type == pa.float32() else bound
        literal = column.dialect.format_double(min(max(rounded, -MAX_DOUBLE), MAX_DOUBLE))
        return f"{column.as_double} >= {literal}"

    def add_product_sum(self, names: tuple[str, ...]) -> None:
        self._product_sums[names] = f"SUM({' * '.join(self.get_column(name).as_double for name in names)})"

    def iter_encoders(self) -> Iterator[BatchEncoder]:
        """Run the query, and yield its groups in batches."""
        select = [*self._representatives.values(), "COUNT(*)", *self._codes.values(), *self._product_sums.values()]
        group_by = f"GROUP BY {', '.join(self._keys)}"
        if self.is_streamed:
            self._exclude_empty_rows()
            yield from map(self._make_encoder, self._database.stream(select, group_by))
            return
        encoder = self._make_encoder(self._fetch_groups(select, group_by))
        # Excluding empty rows reads every column, so it waits until a group shows that there may be one.
        if len(find_blank_rows(encoder.batch.columns.values(), encoder.batch.length)) and self._exclude_empty_rows():
            encoder = self._make_encoder(self._fetch_groups(select, group_by))
        yield encoder

    def _exclude_empty_rows(self) -> bool:
        return not self._keeps_empty_rows and self._database.exclude_empty_rows()

    def _fetch_groups(self, select: list[str], group_by: str) -> list[pa.Array]:
        arrays = self._database.fetch(select, group_by, MAX_GROUPS + 1)
        if len(arrays[0]) > MAX_GROUPS:
            raise CmreportError(
                "too-many-groups",
                t"counting gives more than the limit of {MAX_GROUPS:,} distinct values. "
                t"Check that no label or segment column is an id. If there is a score, round it in the query.",
                location=self._database.origin,
            )
        return arrays

    def _make_encoder(self, arrays: list[pa.Array]) -> BatchEncoder:
        batch = self._database.make_batch({key: self._columns[key] for key in self._representatives}, arrays)
        row_counts, *results = map(_convert_to_floats, arrays[len(self._representatives) :])
        codes, product_sums = results[: len(self._codes)], results[len(self._codes) :]
        groups = GroupResults(
            row_counts,
            {dimension: array.astype(np.intp) for dimension, array in zip(self._codes, codes, strict=True)},
            dict(zip(self._product_sums, product_sums, strict=True)),
        )
        return BatchEncoder(batch, groups)


def _convert_to_floats(array: pa.Array) -> FloatArray:
    return np.asarray(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), float)
