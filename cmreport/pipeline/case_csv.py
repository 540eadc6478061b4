"""Formats cases as CSV that is safe to print and to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from cmreport.utils.formatting import escape_control_characters

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Spreadsheets skip leading whitespace, and accept the full-width forms of these characters.
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def iter_csv_chunks(tables: Iterable[pa.Table]) -> Iterator[str]:
    """Yield each table as CSV text, the first with the header."""
    for index, table in enumerate(tables):
        writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
        if index == 0:
            writer.writerow(map(escape_cell, table.column_names))
        writer.writerows(zip(*(map(escape_cell, column.to_pylist()) for column in table.columns), strict=True))
        yield buffer.getvalue()


def escape_cell(value: str | float | None) -> str | float | None:
    """Return text with its control characters escaped, and with a leading ' if it would run as a formula."""
    if not isinstance(value, str):
        return value
    text = _CONTROL_CHARACTERS.sub(lambda match: escape_control_characters(match[0]), value.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
