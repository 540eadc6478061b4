"""The interface of an engine that runs SQL: a database, or Spark."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import pyarrow as pa

from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.database.dialects import Dialect
from cmreport.readers.database.query import Parameters


class Backend(ABC):
    """One table or query on one connection. `clauses` is all that follows FROM."""

    origin: str
    dialect: Dialect
    parameters: Parameters
    query: str  # as the config gives it
    variables: dict[str, str]  # those that the query binds

    @cached_property
    def get_column(self) -> Callable[[str], SqlColumn]:
        """`describe_column` with a cache."""
        return cache(self.describe_column)

    @property
    @abstractmethod
    def relation(self) -> str:
        """The table or the aliased query, as it follows FROM."""

    @abstractmethod
    def list_columns(self) -> list[tuple[str, str]]:
        """Return the name and the quoted identifier of each column."""

    @abstractmethod
    def describe_column(self, sql: str) -> SqlColumn:
        """Determine the type of an expression over `relation`."""

    @abstractmethod
    def fetch(self, select: list[str], clauses: str, limit: int) -> list[pa.Array]:
        """Return at most `limit` rows, as one array for each expression of `select`."""

    @abstractmethod
    def stream(self, select: list[str], clauses: str) -> Iterator[list[pa.Array]]:
        """Yield all rows in batches."""

    @abstractmethod
    def close(self) -> None:
        """Release the connection or the temporary view."""
