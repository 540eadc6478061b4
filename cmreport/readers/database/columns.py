"""A column of a database, and the GROUP BY keys under which its values are equivalent."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import pyarrow as pa

from cmreport.readers.database.dialects import Dialect, NativeType
lazy from cmreport.readers.timestamps import MISSING_DATES

_ISO_TIME_PATTERN = "'____-__-_____:__%'"


@dataclass(frozen=True)
class SqlColumn:
    sql: str  # for SELECT, MIN() and GROUP BY
    type: pa.DataType  # of the values after `restore_type`
    dialect: Dialect
    row_sql: str  # for streaming rows, where text needs no collation
    native_type: NativeType | None = None

    @classmethod
    def from_sample(cls, sql: str, sample_type: pa.DataType, dialect: Dialect) -> Self:
        """Return the column for a type that drivers fetch without loss."""
        is_text = sample_type in (pa.string(), pa.large_string())
        return cls(dialect.text.format(sql) if is_text else sql, sample_type, dialect, sql)

    @classmethod
    def from_native_type(cls, sql: str, native_type: NativeType, dialect: Dialect) -> Self:
        """Return the column for a type that the server must convert before it sends a value."""
        template, arrow_type = {
            "float32": (dialect.double, pa.float32()),  # PostgreSQL and MySQL would send rounded text
            "bit": ("CAST({0} AS UNSIGNED)", pa.int64()),
            "instant": ("NULLIF(UNIX_TIMESTAMP({0}), 0)", pa.timestamp("us", "UTC")),  # MySQL would send local time
            "json": (dialect.text, pa.string()),
        }[native_type]
        return cls(template.format(sql), arrow_type, dialect, template.format(sql), native_type)

    def restore_type(self, values: pa.Array) -> pa.Array:
        """Return fetched values of `sql` in the column's own type."""
        if self.native_type == "instant":
            instants = [None if at is None else datetime.fromtimestamp(float(at), UTC) for at in values.to_pylist()]
            return pa.array(instants, self.type)
        return values.cast(self.type) if self.native_type == "float32" else values

    @property
    def is_text(self) -> bool:
        return self.type in (pa.string(), pa.large_string())

    @property
    def is_number(self) -> bool:
        return pa.types.is_integer(self.type) or pa.types.is_floating(self.type) or pa.types.is_decimal(self.type)

    @property
    def as_double(self) -> str:
        return self.sql if self.native_type == "float32" else self.dialect.double.format(self.sql)

    @property
    def trimmed(self) -> SqlColumn:
        return SqlColumn(f"TRIM({self.sql})", self.type, self.dialect, self.row_sql) if self.is_text else self

    @property
    def has_value(self) -> str:
        """The condition that the value is neither null nor blank. It is never null itself."""
        if self.is_text:
            return f"COALESCE({self.dialect.length.format(self.trimmed.sql)}, 0) > 0"
        return f"{self.sql} IS NOT NULL"

    @property
    def exact_keys(self) -> list[str]:
        """Keys that separate all spellings. The first is the value; the last alone suffices in a comparison."""
        return [*dict.fromkeys([self.sql, self.dialect.exact_text.format(self.sql) if self.is_text else self.sql])]

    @property
    def missing_date_key(self) -> str | None:
        """A key that separates missing dates from others; None where only `exact_keys` do."""
        if self.is_text:
            text = self.trimmed.sql
            is_long = f"{self.dialect.length.format(text)} > {max(map(len, MISSING_DATES))}"
            starts_with_digit = f"{self.dialect.format_substring(text, 1, 1)} BETWEEN '0' AND '9'"
            return f"CASE WHEN {is_long} OR {starts_with_digit} THEN '0' ELSE {text} END"
        if pa.types.is_floating(self.type):  # NaN sorts above every number
            return f"CASE WHEN {self.as_double} < {self.dialect.format_double(1e38)} THEN 0 ELSE 1 END"
        if self.is_number or pa.types.is_temporal(self.type):
            return f"CASE WHEN {self.sql} IS NULL THEN 1 ELSE 0 END"
        return None

    def get_day_keys(self, date_format: str | None) -> list[str]:
        """Return keys under which all values of a group have one date, in any time zone."""
        if pa.types.is_timestamp(self.type):
            return [(self.dialect.quarter_hour if self.type.tz else self.dialect.date).format(self.sql)]
        if self.is_text:
            return [self.dialect.format_substring(self.sql, 1)] if date_format else self._get_text_day_keys()
        return self._get_number_day_keys() if self.is_number and not date_format else self.exact_keys

    def get_iso_time_keys(self) -> tuple[str, str]:
        """Return the condition that a text is an ISO 8601 time, and its suffix after the seconds."""
        suffix = self.dialect.trim_seconds.format(self.dialect.format_substring(self.sql, 17))
        return f"{self.sql} LIKE {_ISO_TIME_PATTERN}", suffix

    def _get_text_day_keys(self) -> list[str]:
        """Group ISO times by day, or by quarter of an hour where they have an offset, and other text by value."""
        substring = self.dialect.format_substring
        is_iso, offset = self.get_iso_time_keys()
        has_offset = f"{is_iso} AND {self.dialect.length.format(offset)} > 0"
        quarters = " ".join(f"WHEN {substring(self.sql, 15, 2)} < '{minute}' THEN {minute}" for minute in (15, 30, 45))
        return [
            f"CASE WHEN {is_iso} THEN {substring(self.sql, 1, 10)} ELSE {substring(self.sql, 1)} END",
            f"CASE WHEN {is_iso} THEN {offset} END",
            f"CASE WHEN {has_offset} THEN {substring(self.sql, 12, 2)} END",
            f"CASE WHEN {has_offset} THEN CASE {quarters} END END",
        ]

    def _get_number_day_keys(self) -> list[str]:
        """Group milliseconds and seconds since 1970 by quarter of an hour, and other numbers by their integer part."""
        floor, value = self.dialect.floor.format, self.as_double
        seconds = f"CASE WHEN {value} >= 1e12 THEN {value} / 1000 WHEN {value} >= 1e9 THEN {value} END"
        return [f"COALESCE({floor(f'{seconds} / 86400')}, {floor(value)})", floor(f"{seconds} / 900")]
