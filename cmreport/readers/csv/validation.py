"""Rejects the rows of a CSV file that would be miscounted: ragged rows, and rows that a quote merges."""

from collections.abc import Mapping

from cmreport.exceptions import CmreportError
from cmreport.readers.base import ResolvedColumn
from cmreport.readers.csv.chunks import Chunk, iter_chunks
from cmreport.readers.csv.fields import FieldTable, split_fields
from cmreport.readers.input_file import CHUNK_BYTES
from cmreport.readers.table_layout import TableSection, find_total_cell, make_layout_error, repeats_header

_MAX_COUNTED_ROWS = 1000


def validate_field_counts(fields: FieldTable, columns: Mapping[str, ResolvedColumn]) -> None:
    if not len(fields.ragged_rows):
        return
    chunk, (start, end) = fields.chunk, fields.ragged_rows[0].tolist()
    cells, header, location = chunk.split_range(start, end), chunk.layout.header, chunk.locate_byte(start)
    if repeats_header(cells, header, columns.values()):
        raise make_layout_error("header-repeated", location)
    if find_total_cell(cells) is not None:
        raise make_layout_error("totals-row", location)
    field_count, expected_count, row_count = len(cells), len(header), _count_ragged_rows(chunk)
    extent = "At least " if row_count >= _MAX_COUNTED_ROWS else ""
    advice = _get_ragged_row_advice(chunk, chunk.text[start:end].tobytes(), field_count)
    raise CmreportError(
        "row-ragged",
        t"this row has {field_count:count:field}, and the header has {expected_count}. {advice} "
        t"{extent}{row_count:count:row} of the file cannot be read.",
        location=location,
    )


def _get_ragged_row_advice(chunk: Chunk, row: bytes, field_count: int) -> str:
    dialect = chunk.layout.dialect
    if dialect.escape is None and (b'\\"' in row or b"\\" + dialect.delimiter in row or row.endswith(b"\\")):
        return 'It has backslash escapes: set escape: "\\\\".'
    if field_count > len(chunk.layout.header):
        if dialect.quote != b"'" and (row.startswith(b"'") or dialect.delimiter + b"'" in row):
            return 'If its fields are in single quotes, set quote: "\'".'
        return "Put quotes around text that contains the delimiter, and give a column of row names a header."
    if dialect.quote and dialect.quote in row:
        return "Complete or delete it. If the file quotes no field, set quote: none."
    return "Complete or delete it."


def _count_ragged_rows(chunk: Chunk) -> int:
    row_count = 0
    with chunk.file.reopen_text() as read:
        chunk_bytes = chunk.layout.data_offset + CHUNK_BYTES
        for each in iter_chunks(chunk.file, chunk.layout, read(chunk_bytes), read, chunk_bytes):
            row_count += len(split_fields(each).ragged_rows)
            if row_count >= _MAX_COUNTED_ROWS:
                break
    return row_count


def validate_quoted_lines(chunk: Chunk, section: TableSection) -> None:
    """Reject a quoted field whose lines read as cases, as happens between two stray quotes."""
    if chunk.quoted is None:
        return
    delimiter = chunk.layout.dialect.delimiter.decode()
    for start, boundary, end in chunk.quoted.find_joined_rows(len(chunk.layout.header), len(chunk.text)):
        lines = (chunk.text[first:last].tobytes() for first, last in ((start, boundary), (boundary, end)))
        rows = ([cell.strip('" \r\n') for cell in line.decode(errors="replace").split(delimiter)] for line in lines)
        if all(any(section.match_labels(cells)) for cells in rows):
            raise chunk.make_stray_quote_error(chunk.quoted, boundary)
