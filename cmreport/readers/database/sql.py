"""Runs queries through SQLAlchemy."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy

from cmreport.config.models import Sql
from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.readers.arrays import build_array
from cmreport.readers.base import BATCH_ROWS
from cmreport.readers.database.backend import Backend
from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.database.connection import Database
from cmreport.readers.database.query import Parameters, parameterize_query

_CANONICAL_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?")
_EQUALITY_WITH_VARIABLE = re.compile(r"(?<![<>!])=\s*:\w+")


class SqlBackend(Backend):
    def __init__(self, sql: Sql, directory: Path, variables: Mapping[str, str], key: ConfigKey) -> None:
        self.database, self._table = Database(sql.url, directory, key), sql.table
        self.origin = f"table {sql.table}" if sql.table else f"the query of {'.'.join(map(str, key[1:-1]))}"
        self.dialect, self.parameters = self.database.dialect, Parameters()
        self.query = sql.query or f"SELECT * FROM {sql.table}"
        self._query_sql, self.variables = parameterize_query(
            sql.query or "", variables, self.dialect, self.parameters, (*key, "query")
        )

    @cached_property
    def _connection(self) -> sqlalchemy.Connection:
        return self.database.connect()

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    @cached_property
    def relation(self) -> str:
        if not self._table:
            return f"({self._query_sql}\n) cases"
        dialect, names = self._connection.dialect, self._table.split(".")
        if dialect.requires_name_normalize:  # Oracle stores an unquoted name in upper case
            names = [str(dialect.denormalize_name(name)) for name in names]
        return ".".join(map(self._quote_identifier, names))

    def _quote_identifier(self, name: str) -> str:
        preparer = self._connection.dialect.identifier_preparer
        escaped = name.replace(preparer.final_quote, 2 * preparer.final_quote)
        return f"{preparer.initial_quote}{escaped}{preparer.final_quote}"

    def _build_statement(self, select: Sequence[str], clauses: str) -> sqlalchemy.Select[Any]:
        return sqlalchemy.select(self._build_text(", ".join(select))).select_from(self._build_text(clauses))

    def _build_text(self, sql: str) -> sqlalchemy.TextClause:
        """Parameters are untyped, so that the database reads each as the type that it is compared with."""
        text, values = self.parameters.resolve_placeholders(sql.replace(":", r"\:"))
        parameters = [sqlalchemy.bindparam(name, value, sqlalchemy.types.NullType()) for name, value in values.items()]
        return sqlalchemy.text(text).bindparams(*parameters)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlalchemy.exc.SQLAlchemyError as error:
            raise self.database.convert_query_error(error) from None

    def _fetch_description(self, select: str) -> Sequence[Any]:
        """Return the driver's own description: SQLAlchemy changes the letter case of Oracle's names."""
        statement = self._build_statement([select], f"{self.relation} WHERE 1 = 0")
        with self._convert_errors(), self._connection.execute(statement) as result:
            return list(result.cursor.description)

    def list_columns(self) -> list[tuple[str, str]]:
        return [(column[0], self._quote_identifier(column[0])) for column in self._fetch_description("*")]

    def describe_column(self, sql: str) -> SqlColumn:
        """Most types are inferred from a value, because type codes differ between drivers."""
        ((_, type_code, _, _, precision, *_),) = self._fetch_description(sql)
        native_types = self.dialect.native_types
        if native_type := native_types.get(str(type_code)) or native_types.get(f"{type_code}({precision})"):
            return SqlColumn.from_native_type(sql, native_type, self.dialect)
        conditions = [template.format(sql) for template in (self.dialect.is_not_number, "{0} IS NOT NULL") if template]
        samples = (self.fetch([sql], f"{self.relation} WHERE {condition}", 1)[0] for condition in conditions)
        return SqlColumn.from_sample(sql, next((sample.type for sample in samples if sample), pa.null()), self.dialect)

    def fetch(self, select: list[str], clauses: str, limit: int) -> list[pa.Array]:
        statement = self._build_statement(select, clauses).limit(limit)
        with self._convert_errors():
            rows = self._connection.execute(statement).all()
            if self._numeric_variables:
                self._validate_variable_types(statement, rows)
        return _build_arrow_arrays(rows, len(select))

    def stream(self, select: list[str], clauses: str) -> Iterator[list[pa.Array]]:
        statement = self._build_statement(select, clauses).execution_options(yield_per=BATCH_ROWS)
        with self._convert_errors():
            if self._numeric_variables:
                self._validate_variable_types(statement, self._connection.execute(statement))
            with self._connection.execute(statement) as result:
                yield from (_build_arrow_arrays(rows, len(select)) for rows in result.partitions())

    @cached_property
    def _numeric_variables(self) -> dict[str, str]:
        """The vars that SQLite may misorder: beside an expression it sorts any text above all numbers."""
        query = _EQUALITY_WITH_VARIABLE.sub("", self.query) if self.database.name == "sqlite" else ""
        return {
            name: parameter
            for name, text in self.variables.items()
            if f":{name}" in query and _CANONICAL_NUMBER.fullmatch(text)
            if (parameter := self.parameters.get_name(name, text))
        }

    def _validate_variable_types(self, statement: sqlalchemy.Select[Any], rows: Iterable[Any]) -> None:
        texts = {parameter: self.variables[name] for name, parameter in self._numeric_variables.items()}
        numbers = {parameter: float(text) if "." in text else int(text) for parameter, text in texts.items()}
        if _hash_rows(self._connection.execute(statement, numbers)) != _hash_rows(rows):
            name = next(iter(self._numeric_variables))
            raise CmreportError(
                "variable-type-ambiguous",
                t"SQLite returns other rows when a var is a number than when it is text. "
                t"State its type in the query, as CAST(:{name} AS REAL) or CAST(:{name} AS TEXT).",
                key=(*self.database.key, "query"),
            )


def _hash_rows(rows: Iterable[Any]) -> int:
    """Return a hash that depends neither on the order of the rows nor on whether 5 is a number or a text."""
    return sum(hash(tuple(map(str, row))) for row in rows)


def _build_arrow_arrays(rows: Sequence[Any], column_count: int) -> list[pa.Array]:
    return [_build_arrow_array(values) for values in zip(*rows, strict=True)] or [pa.nulls(0)] * column_count


def _build_arrow_array(values: Sequence[Any]) -> pa.Array:
    """Integers and decimals keep their type where Arrow has one for them."""
    if set(map(type, values)) - {type(None)} in ({int}, {Decimal}):
        try:
            return pa.array(values)
        except pa.ArrowException, OverflowError, TypeError:
            pass
    return build_array(values)
