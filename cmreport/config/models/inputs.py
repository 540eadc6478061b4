"""Where rows come from, and how to parse them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from cmreport.config.constants import EMPTY_LIST
from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import (
    BY_SHAPE,
    CASE_INSENSITIVE,
    COLLECTION,
    SCALAR,
    Character,
    Count,
    Encoding,
    Name,
    Names,
)
from cmreport.config.models.base import Section, define_key


def _map_names_to_columns(columns: Any) -> Any:
    if not isinstance(columns, list):
        return columns
    by_name = {str(column): column for column in columns}
    if len(by_name) < len(columns):
        raise ConfigValueError("column-repeated", t"a column is listed twice in {columns:list}.")
    return by_name


# One column, or several by label. A list names each label after its column.
LabelColumns = Annotated[
    Annotated[Name, SCALAR]
    | Annotated[
        dict[Name, Name],
        Field(min_length=1),
        BeforeValidator(_map_names_to_columns, json_schema_input_type=list[Name] | dict[Name, Name]),
        COLLECTION,
    ],
    BY_SHAPE,
]
FileFormat = Literal["csv", "parquet", "jsonl", "json", "excel", "delta"]
Quote = Annotated[Character | None, BeforeValidator(lambda value: None if str(value).lower() == "none" else value)]


def list_columns(columns: str | dict[str, str] | None) -> list[str]:
    return list(columns.values()) if isinstance(columns, dict) else [columns] if columns else []


class Sql(Section):
    url: Name = define_key("A SQLAlchemy URL. Give secrets as ${env:NAME}.", ...)
    query: Name | None = define_key("A SELECT. Vars are bound as :name.")
    table: Name | None = define_key("A table or view, as name or schema.name.")


class Spark(Section):
    table: Name | None = define_key("A table of Spark's catalog.")
    path: Name | None = define_key("Files that Spark reads.")
    query: Name | None = define_key("A Spark SQL SELECT. Vars are bound as :name.")


class TypedCounts(Section):
    tp: Count = define_key("True positives.", ...)
    fn: Count = define_key("False negatives: misses.", ...)
    fp: Count = define_key("False positives: false alarms.", ...)
    tn: Count = define_key("True negatives.", ...)


class InputConfig(Section):
    """The keys that a source and its truth share."""

    path: Names = define_key("A file, glob, directory or object-store URL, or a list of them.", ())
    sql: Sql | None = define_key("Rows of a database, counted there.")
    format: Annotated[FileFormat, CASE_INSENSITIVE] | None = define_key("The files' format. Default: by the path.")
    encoding: Encoding = define_key("The encoding of text files.", "utf-8")
    delimiter: Character | None = define_key("The field separator of CSV files. Default: the header's.")
    quote: Quote = define_key("The quote character of CSV files, or none.", '"')
    escape: Character | None = define_key("The escape character of CSV files.")
    sheet: Name | None = define_key("The sheet of a workbook.")
    header: tuple[Name, ...] = define_key("Column names for a file that has none.", ())
    id: Name | None = define_key("A column of unique ids, which joins truth and pairs sources.")


_AbsentLabel = Annotated[
    Name,
    BeforeValidator(
        lambda value: EMPTY_LIST if value == [] else value,
        json_schema_input_type=Name | Annotated[list[str], Field(max_length=0)],
    ),
]


class Truth(InputConfig):
    actual: LabelColumns | None = define_key("The column of actual labels here. Default: the source's.")
    by_position: bool = define_key("Match rows by their order, not by id.", False)
    absent: _AbsentLabel | None = define_key("The label of the cases that are not listed here, or [] for no labels.")
    unmatched: Annotated[Literal["ignore", "missing"], CASE_INSENSITIVE] | None = define_key(
        "Whether ids that only the truth has are left out, or are missing predictions."
    )
