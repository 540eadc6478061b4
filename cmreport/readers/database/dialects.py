"""The SQL that differs between engines. In each template, {0} is an expression."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# The column types that a fetched value does not reveal.
type NativeType = Literal["float32", "bit", "instant", "json"]

MAX_DOUBLE = 1.7e308  # infinity and NaN compare above it
_JSON_VALUE = "JSON_VALUE({0}, '$[{index}]')"
_TRIM_SECONDS = "LTRIM({0}, ':.0123456789')"


@dataclass(frozen=True)
class Dialect:
    """The defaults serve engines without an entry in `DIALECTS`."""

    text: str = "{0}"  # converts any type that is fetched as text, such as a UUID or an enum
    exact_text: str = "MD5({0})"  # a text that differs between spellings, under any collation
    comparable: str = "{0}"  # a key whose fetched values equal it again when they are bound
    length: str = "LENGTH({0})"
    substring: str = "SUBSTR({0}, {start}, {length})"
    trim_seconds: str = "TRIM(LEADING ':.0123456789' FROM {0})"
    double: str = "CAST({0} AS DOUBLE PRECISION)"
    double_suffix: str = ""  # of a literal
    floor: str = "FLOOR({0})"
    date: str = "CAST({0} AS DATE)"
    quarter_hour: str = "{0}"  # of an instant; midnight in every time zone starts a quarter of an hour
    element: str | None = None  # of an array; {index} counts from 0
    is_not_number: str | None = None  # only where one column can hold values of several types
    native_types: Mapping[str, NativeType] = field(default_factory=dict)  # by the driver's type code
    transaction_statements: tuple[str, ...] = ()  # start a read-only transaction on one snapshot
    extra_tokens: tuple[str, ...] = ()  # patterns of strings, identifiers and comments besides the standard ones

    def format_double(self, value: float) -> str:
        return f"{value:.17e}{self.double_suffix}"

    def format_substring(self, sql: str, start: int, length: int = 200) -> str:
        return self.substring.format(sql, start=start, length=length)


_BACKSLASH_STRINGS = (r"'(?:[^'\\]|\\.)*'", r'"(?:[^"\\]|\\.)*"')
_BRACKETED_IDENTIFIER = r"\[[^\]]*\]"

_MYSQL = Dialect(
    exact_text="HEX({0})",
    trim_seconds="REGEXP_REPLACE({0}, '^[.0-9:]+', '')",
    double="CAST({0} AS DOUBLE)",
    quarter_hour="FLOOR({0} / 900)",  # an instant is selected as seconds since 1970
    element=_JSON_VALUE,
    native_types={"4": "float32", "7": "instant", "16": "bit"},
    transaction_statements=(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    ),
    extra_tokens=(*_BACKSLASH_STRINGS, r"#[^\n]*"),
)

SPARK = Dialect(
    text="({0} COLLATE UTF8_BINARY)",
    exact_text="{0}",
    double="CAST({0} AS DOUBLE)",
    quarter_hour="FLOOR(unix_seconds({0}) / 900)",
    element="get({0}, {index})",
    extra_tokens=_BACKSLASH_STRINGS,
)

DIALECTS = {
    "sqlite": Dialect(
        text="({0} COLLATE BINARY)",
        exact_text="{0}",
        trim_seconds=_TRIM_SECONDS,
        comparable="CAST({0} AS TEXT)",  # values of several types are fetched as text
        floor="CAST({0} AS INTEGER)",  # FLOOR is a compile-time option, and no argument is negative
        element="json_extract({0}, '$[{index}]')",
        is_not_number="typeof({0}) IN ('text', 'blob')",
        transaction_statements=("BEGIN",),  # the file is opened read-only
        extra_tokens=(_BRACKETED_IDENTIFIER,),
    ),
    "postgresql": Dialect(
        text='(CAST({0} AS TEXT) COLLATE "C")',
        exact_text="{0}",
        quarter_hour="FLOOR(DATE_PART('epoch', {0}) / 900)",
        element="({0})[array_lower({0}, 1) + {index}]",
        native_types={"700": "float32", "114": "json", "3802": "json"},
        transaction_statements=("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",),
    ),
    "duckdb": Dialect(
        text='(CAST({0} AS VARCHAR) COLLATE "C")',
        exact_text="{0}",
        quarter_hour="FLOOR(epoch({0}) / 900)",
        element="list_extract({0}, {index} + 1)",
        native_types={"FLOAT": "float32", "JSON": "json"},
    ),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "oracle": Dialect(
        exact_text="DUMP({0})",
        trim_seconds=_TRIM_SECONDS,
        double="CAST({0} AS BINARY_DOUBLE)",
        double_suffix="d",  # a NUMBER literal overflows at 1e126
        date="TRUNC({0})",  # a DATE has a time of day
        element=_JSON_VALUE,
        native_types={"<DbType DB_TYPE_BINARY_FLOAT>": "float32"},
        transaction_statements=("SET TRANSACTION READ ONLY",),
    ),
    "mssql": Dialect(
        exact_text="CONVERT(VARCHAR(8000), CAST({0} AS VARBINARY(4000)), 2)",
        length="LEN({0})",
        substring="SUBSTRING({0}, {start}, {length})",
        trim_seconds="SUBSTRING({0}, PATINDEX('%[^:.0-9]%', {0} + 'Z'), 200)",
        quarter_hour="DATEDIFF(MINUTE, '19700101', {0}) / 15",
        element=_JSON_VALUE,
        native_types={"<class 'float'>(24)": "float32"},
        extra_tokens=(_BRACKETED_IDENTIFIER,),
    ),
}
