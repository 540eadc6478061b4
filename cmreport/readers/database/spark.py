"""Runs queries in Spark: in the active session, or in one made from Spark's own configuration."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructType, UserDefinedType
lazy from pyspark.ml.functions import vector_to_array

from cmreport.config.models import Spark
from cmreport.exceptions import CmreportError, ConfigKey, InfrastructureError
from cmreport.readers.arrays import combine_chunks
from cmreport.readers.base import BATCH_ROWS
from cmreport.readers.database.backend import Backend
from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.database.dialects import SPARK
from cmreport.readers.database.query import Parameters, parameterize_query
from cmreport.readers.storage.hadoop import validate_spark_files

_CSV_OPTIONS = {"header": True, "multiLine": True, "escape": '"', "columnPruning": False, "enforceSchema": False}
_FORMATS_BY_SUFFIX: dict[str, tuple[str, dict[str, Any]]] = {
    ".csv": ("csv", _CSV_OPTIONS),
    ".tsv": ("csv", _CSV_OPTIONS | {"sep": "\t"}),
    ".json": ("json", {}),
    ".jsonl": ("json", {}),
    ".orc": ("orc", {}),
}
_INPUT_ERROR_CLASSES = ("MALFORMED", "FAILED_READ_FILE", "CANNOT_READ_FILE")


class SparkBackend(Backend):
    dialect = SPARK

    def __init__(
        self, frame: Any, origin: str, key: ConfigKey, query: str = "", variables: Mapping[str, str] | None = None
    ) -> None:
        self.origin, self.query, self.variables, self.parameters = origin, query, dict(variables or {}), Parameters()
        self._frame, self._key, self._view = _convert_vectors(frame), key, f"cmreport_{uuid.uuid4().hex}"
        self._frame.createTempView(self._view)

    @classmethod
    def from_config(cls, spark: Spark, directory: Path, variables: Mapping[str, str], key: ConfigKey) -> Self:
        parameters = Parameters()
        query = parameterize_query(spark.query or "", variables, SPARK, parameters, (*key, "query"))
        session = _get_session()
        with _convert_errors(key):
            if spark.path:
                frame = _load_path(session, spark.path, directory)
                validate_spark_files(frame, (*key, "path"))
                return cls(frame, f"Spark path {spark.path}", key, spark.path)
            if spark.table:
                return cls(session.table(spark.table), f"Spark table {spark.table}", key, spark.table)
            # A subquery cannot write.
            frame = session.sql(*parameters.resolve_placeholders(f"SELECT * FROM ({query.sql}\n)"))
            return cls(frame, f"the Spark query of {key[1]}", key, str(spark.query), query.variables)

    @property
    def relation(self) -> str:
        return self._view

    def close(self) -> None:
        self._frame.sparkSession.catalog.dropTempView(self._view)

    def list_columns(self) -> list[tuple[str, str]]:
        """A column that is named `a.b` takes precedence over the nested field."""
        top_level_names = set(self._frame.columns)
        return [
            (".".join(path), ".".join(map(_quote_identifier, path)))
            for path in sorted(_iter_field_paths(self._frame.schema), key=len)
            if len(path) == 1 or ".".join(path) not in top_level_names
        ]

    def describe_column(self, sql: str) -> SqlColumn:
        with _convert_errors(self._key):
            spark_type = self._frame.selectExpr(sql).schema[0].dataType
        column_type = to_arrow_type(spark_type, timezone="UTC")
        if column_type == pa.float32():
            return SqlColumn.from_native_type(sql, "float32", self.dialect)
        return SqlColumn.from_sample(sql, column_type, self.dialect)

    def _build_frame(self, select: list[str], clauses: str) -> Any:
        aliased = ", ".join(f"{sql} AS `cmreport {index}`" for index, sql in enumerate(select))
        return self._frame.sparkSession.sql(*self.parameters.resolve_placeholders(f"SELECT {aliased} FROM {clauses}"))

    def fetch(self, select: list[str], clauses: str, limit: int) -> list[pa.Array]:
        with _convert_errors(self._key):
            return [*map(combine_chunks, self._build_frame(select, clauses).limit(limit).toArrow().columns)]

    def stream(self, select: list[str], clauses: str) -> Iterator[list[pa.Array]]:
        with _convert_errors(self._key):
            table = self._build_frame(select, clauses).toArrow()
        yield from (batch.columns for batch in table.to_batches(BATCH_ROWS))


def _get_session() -> Any:
    try:
        return SparkSession.builder.getOrCreate()
    except Exception as error:  # the errors of Py4J and PySpark have no common base class
        message = t"Spark did not start; it needs Java 17 or later: {_describe_cause(error)}"
        raise InfrastructureError("spark-unavailable", message) from None


def _load_path(session: Any, path: str, directory: Path) -> Any:
    file_format, options = _FORMATS_BY_SUFFIX.get(Path(path.lower().removesuffix(".gz")).suffix, ("parquet", {}))
    location = path if "://" in path else str((directory / path).absolute())
    return session.read.format(file_format).options(mode="FAILFAST", **options).load(location)


def _quote_identifier(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def _convert_vectors(frame: Any) -> Any:
    """Convert Spark ML's vectors to arrays, so that `probability[1]` resolves."""
    names = [
        field.name
        for field in frame.schema.fields
        if isinstance(field.dataType, UserDefinedType) and field.dataType.simpleString() == "vector"
    ]
    return (
        frame.withColumns({name: vector_to_array(frame[_quote_identifier(name)]) for name in names}) if names else frame
    )


def _iter_field_paths(schema: Any, parent: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for field in schema.fields:
        yield (*parent, field.name)
        if isinstance(field.dataType, StructType):
            yield from _iter_field_paths(field.dataType, (*parent, field.name))


def _describe_cause(error: Exception) -> str:
    lines = (line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith("\t"))
    return " ".join(islice(lines, 2))[:500]


@contextmanager
def _convert_errors(key: ConfigKey) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not isinstance(error, PySparkException) and "py4j" not in type(error).__module__:
            raise
        cause = _describe_cause(error)
        if isinstance(error, AnalysisException) or any(name in str(error) for name in _INPUT_ERROR_CLASSES):
            raise CmreportError("query-rejected", t"Spark rejected the query or its input: {cause}", key=key) from None
        raise InfrastructureError("database-failed", t"Spark failed: {cause}", key=key) from None
