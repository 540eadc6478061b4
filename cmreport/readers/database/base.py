"""Reads a database or Spark. Aggregation runs on the server; rows are streamed only where it cannot."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial

import pyarrow as pa

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import cast_to_text
from cmreport.readers.base import Batch, BatchTask, ColumnSelection, Reader, ResolvedColumn, normalize_column_name
from cmreport.results.inputs import InputRecord
lazy from cmreport.readers.database.backend import Backend
lazy from cmreport.readers.database.columns import SqlColumn
lazy from cmreport.readers.ids import REPEATED_ID_ADVICE, make_blank_id_error


def filter_relation(relation: str, condition: str) -> str:
    return f"(SELECT * FROM {relation} WHERE {condition}) cases"


class DatabaseReader(Reader):
    def __init__(self, backend: Backend) -> None:
        self.backend, self.origin, self.dialect = backend, backend.origin, backend.dialect
        self._non_empty_relation: str | None = None  # set once the empty rows are excluded or known to be absent

    @property
    def relation(self) -> str:
        """The rows to count, as they follow FROM."""
        return self._non_empty_relation or self.backend.relation

    @cached_property
    def _columns(self) -> list[tuple[str, str]]:
        return self.backend.list_columns()

    def bind(self, value: Hashable) -> str:
        """Return the placeholder of a bound value."""
        return self.backend.parameters.bind(value)

    def fetch(self, select: list[str], clauses: str, limit: int) -> list[pa.Array]:
        """Return at most `limit` rows of SELECT `select` FROM the relation `clauses`."""
        return self.backend.fetch(select, f"{self.relation} {clauses}", limit)

    def stream(self, select: list[str], clauses: str) -> Iterator[list[pa.Array]]:
        return self.backend.stream(select, f"{self.relation} {clauses}")

    def resolve_columns(self, selection: ColumnSelection) -> dict[str, SqlColumn]:
        return {key: self._describe_reference(column) for key, column in self._find_columns(selection).items()}

    def resolve_column(self, name: str) -> SqlColumn:
        (column,) = self._find_columns(ColumnSelection().add(name, "text")).values()
        return self._describe_reference(column)

    def _find_columns(self, selection: ColumnSelection) -> dict[str, ResolvedColumn]:
        return selection.resolve_columns([name for name, _ in self._columns], self.origin)

    def _describe_reference(self, reference: ResolvedColumn) -> SqlColumn:
        name, identifier = self._columns[reference.position]
        column = self.backend.get_column(identifier)
        if reference.element is None:
            return column
        template = "({0} ->> {index})" if column.native_type == "json" else self.dialect.element
        if template is None:
            raise CmreportError(
                "array-element-unsupported",
                t"this database's syntax for an element of {name:quoted} is unknown. Select the element in the query.",
                location=self.origin,
            )
        return self.backend.get_column(template.format(identifier, index=reference.element))

    def validate_columns(self, selection: ColumnSelection) -> None:
        self._find_columns(selection)

    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        query, variables = self.backend.query, self.backend.variables
        return [{"path": self.origin, "sha256": counts_hash(), "bytes": None, "query": query, "vars": variables}]

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        columns = self.resolve_columns(selection)
        if not selection.keep_empty and not selection.has_lists:
            self.probe_and_exclude_empty_rows(columns.values())
        for arrays in self.stream([column.row_sql for column in columns.values()], ""):
            yield partial(self.make_batch, columns, arrays)

    def make_batch(self, columns: dict[str, SqlColumn], arrays: list[pa.Array]) -> Batch:
        """Return the batch of `columns`, whose fetched values are the first of `arrays`."""
        restored = {
            key: column.restore_type(array) for (key, column), array in zip(columns.items(), arrays, strict=False)
        }
        return Batch(restored, len(arrays[0]), lambda _: self.origin)

    def exclude_empty_rows(self) -> bool:
        """Exclude the rows in which every column is blank, and return whether `relation` changed.

        The condition reads every column, so call this only where the selected columns have a blank row.
        """
        names, identifiers = zip(*self._columns, strict=True)
        is_ambiguous = len(set(map(normalize_column_name, names))) < len(names)  # SQL cannot refer to such a column
        if self._non_empty_relation or is_ambiguous:
            return False
        condition = _format_any_value(map(self.backend.get_column, identifiers))
        self._non_empty_relation = filter_relation(self.backend.relation, condition)
        return True

    def probe_and_exclude_empty_rows(self, columns: Iterable[SqlColumn]) -> None:
        if self._non_empty_relation:
            return
        if len(self.backend.fetch(["1"], f"{self.backend.relation} WHERE NOT ({_format_any_value(columns)})", 1)[0]):
            self.exclude_empty_rows()
        self._non_empty_relation = self._non_empty_relation or self.backend.relation

    def validate_ids(self, name: str) -> None:
        """Raise if an id in column `name` is blank or repeated."""
        column = self.resolve_column(name).trimmed
        is_blank = f"MIN(CASE WHEN {column.has_value} THEN 0 ELSE 1 END) = 1"
        (ids,) = self.fetch(
            [column.sql], f"GROUP BY {', '.join(column.exact_keys)} HAVING COUNT(*) > 1 OR {is_blank}", 1
        )
        for case_id in cast_to_text(column.restore_type(ids)).to_pylist():
            if not case_id:
                raise make_blank_id_error(name, self.origin)
            raise CmreportError(
                "id-repeated",
                t"the id {case_id:quoted} is repeated in column {name:quoted}. {REPEATED_ID_ADVICE}",
                location=self.origin,
            )


def _format_any_value(columns: Iterable[SqlColumn]) -> str:
    return " OR ".join(column.has_value for column in columns)
