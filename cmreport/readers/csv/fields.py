"""Splits a chunk into fields with array operations, and copies only the selected columns.

For two label columns of seven, this takes about 60% of the CPU time of `pyarrow.csv`, which copies every field. It
also gives each row's offset for error messages.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import convert_to_mask
from cmreport.readers.byte_slices import encode_slices, parse_float_slices, slice_bytes
from cmreport.readers.csv.bitmask import BLOCK_BYTES
from cmreport.readers.csv.chunks import Chunk
from cmreport.utils.array_types import IntArray

_LINE_FEED, _RETURN = b"\n\r"
_BLANK_BYTES = b" \t\r\n\xc2\xa0"


@dataclass(frozen=True)
class FieldTable:
    """The offsets of a chunk's fields, without its empty rows."""

    chunk: Chunk
    row_starts: IntArray
    field_ends: IntArray  # by row and column: the offset of the delimiter or line end after the field
    ragged_rows: IntArray  # the start and end of each row whose field count differs from the header's
    rows_after_blank: IntArray  # the indexes of the rows that follow an empty row

    def __len__(self) -> int:
        return len(self.row_starts)

    def locate_row(self, row: int) -> str:
        return self.chunk.locate_byte(int(self.row_starts[row]) if row < len(self) else 0)

    def get_row(self, row: int) -> list[str]:
        return self.chunk.split_range(self.row_starts[row], self.field_ends[row, -1])

    def get_column(self, position: int) -> list[str]:
        return [value.decode(errors="replace") for value in self._read_bytes(position).to_pylist()]

    def read_text(self, position: int) -> pa.Array:
        values = self._read_bytes(position)
        if np.frombuffer(values.buffers()[2] or b"", np.int8).min(initial=0) == 0:  # ASCII needs no validation
            return values.view(pa.string())
        return self._decode_utf8(values, pa.string())

    def read_labels(self, position: int) -> pa.Array:
        labels = encode_slices(self.chunk.text, *self._strip_quotes(*self._get_field_bounds([position])))
        if self._contains_quote_or_escape(labels.dictionary):
            labels = self._read_bytes(position).dictionary_encode()
        return self._decode_utf8(labels, pa.dictionary(pa.int32(), pa.string()))

    def read_floats(self, positions: Sequence[int]) -> list[pa.Array] | None:
        """Return the columns at the ascending `positions`, or None unless each field is a plain number, empty or NA.

        All are converted in one call and in the text's order, which matters for a thousand columns.
        """
        text, (starts, stops) = self.chunk.text, self._strip_quotes(*self._get_field_bounds(positions))
        is_missing, two_byte_indices = starts == stops, np.flatnonzero(stops - starts == 2)
        offsets = starts[two_byte_indices]
        is_missing[two_byte_indices] = (text[offsets] == ord("N")) & (text[offsets + 1] == ord("A"))
        try:
            numbers = parse_float_slices(text, starts, stops, is_missing)
        except pa.ArrowInvalid:
            return None
        has_missing = bool(is_missing.any())  # `from_pandas` turns NaN into null
        # Each column is a copy, so that the scores, which are kept, do not keep the other columns alive.
        return [pa.array(column.copy(), from_pandas=has_missing) for column in numbers.reshape(-1, len(positions)).T]

    def _get_field_bounds(self, positions: Sequence[int]) -> tuple[IntArray, IntArray]:
        """Return the start and stop offsets of the fields at `positions`, row by row."""
        starts = np.column_stack([self.field_ends[:, position - 1] for position in positions]) + 1
        stops = np.column_stack([self.field_ends[:, position] for position in positions])
        if positions[0] == 0:
            starts[:, 0] = self.row_starts
        if self.chunk.has_returns and positions[-1] == self.field_ends.shape[1] - 1:
            stops[:, -1] -= (self.chunk.syntax.take(stops[:, -1] - 1) == _RETURN) & (stops[:, -1] > starts[:, -1])
        return starts.ravel(), stops.ravel()

    def _strip_quotes(self, starts: IntArray, stops: IntArray) -> tuple[IntArray, IntArray]:
        syntax, quote = self.chunk.syntax, self.chunk.layout.dialect.quote
        if self.chunk.quoted is None or quote is None:
            return starts, stops
        is_quoted = (syntax.take(starts) == ord(quote)) & (syntax.take(stops - 1) == ord(quote))
        return starts + is_quoted, stops - is_quoted

    def _read_bytes(self, position: int) -> pa.Array:
        values = slice_bytes(self.chunk.text, *self._strip_quotes(*self._get_field_bounds([position])))
        if not self._contains_quote_or_escape(values):
            return values
        quoted, dialect = self.chunk.quoted, self.chunk.layout.dialect
        if quoted and quoted.is_regular and dialect.quote and not dialect.escape:
            return pc.replace_substring(values, 2 * dialect.quote, dialect.quote)
        return self._unquote_fields(position)

    def _contains_quote_or_escape(self, values: pa.Array) -> bool:
        """Whether a quote or an escape remains after the outer quotes have been stripped."""
        dialect = self.chunk.layout.dialect
        marks = [mark for mark in (dialect.quote if self.chunk.quoted else None, dialect.escape) if mark]
        return any(mark in values.buffers()[2].to_pybytes() for mark in marks)

    def _unquote_fields(self, position: int) -> pa.Array:
        fields = encode_slices(self.chunk.text, *self._get_field_bounds([position]))
        values = map(self.chunk.layout.dialect.unquote, fields.dictionary.to_pylist())
        return pa.array(values, pa.binary()).take(fields.indices)

    def _decode_utf8(self, values: pa.Array, data_type: pa.DataType) -> pa.Array:
        try:
            return values.cast(data_type)
        except pa.ArrowInvalid:
            raise self._make_encoding_error(values) from None

    def _make_encoding_error(self, values: pa.Array) -> CmreportError:
        rows = (row for row, value in enumerate(values.to_pylist()) if value.decode(errors="ignore").encode() != value)
        return self.chunk.file.make_encoding_error(self.locate_row(next(rows, 0)))


def split_fields(chunk: Chunk, keep_empty_cells: bool = False) -> FieldTable:
    """With `keep_empty_cells`, a complete row of empty cells is kept; an empty line never is."""
    width = len(chunk.layout.header)
    field_ends, row_count = _find_field_ends_and_row_count(chunk)
    row_ends, field_counts = field_ends[width - 1 :: width], None
    delimiter = ord(chunk.layout.dialect.delimiter)
    if row_count * width != len(field_ends) or (chunk.syntax.take(row_ends) == delimiter).any():
        last_fields = np.flatnonzero(chunk.syntax.take(field_ends) != delimiter)
        row_ends, field_counts = field_ends[last_fields], np.diff(last_fields, prepend=-1)
    row_starts = np.append(np.int32(0), row_ends[:-1] + 1)
    blank_rows = _find_blank_rows(chunk, row_starts, row_ends)
    if keep_empty_cells:
        blank_rows = blank_rows[:0] if field_counts is None else blank_rows[field_counts[blank_rows] != width]
    ragged_rows = np.empty((0, 2), np.intp)
    if field_counts is not None or len(blank_rows):
        is_filled = np.ones(len(row_starts), bool)
        is_filled[blank_rows] = False
        field_counts = np.full(len(row_starts), width) if field_counts is None else field_counts
        is_ragged, is_kept = is_filled & (field_counts != width), is_filled & (field_counts == width)
        ragged_rows = np.column_stack([row_starts[is_ragged], row_ends[is_ragged]])
        row_starts, field_ends = row_starts[is_kept], field_ends[np.repeat(is_kept, field_counts)]
    rows_after_blank = blank_rows - np.arange(len(blank_rows))
    return FieldTable(chunk, row_starts, field_ends.reshape(-1, width), ragged_rows, rows_after_blank)


def _find_field_ends_and_row_count(chunk: Chunk) -> tuple[IntArray, int]:
    """Return the offsets of the bytes that end a field, and how many of them end a row."""
    delimiter, blocks, row_count = ord(chunk.layout.dialect.delimiter), [], 0
    for start in range(0, len(chunk.syntax), BLOCK_BYTES):
        block = chunk.syntax[start : start + BLOCK_BYTES]
        is_row_end, is_field_end = block == _LINE_FEED, block == delimiter
        if chunk.has_returns:
            is_return, following = block == _RETURN, chunk.syntax[start + 1 : start + BLOCK_BYTES + 1]
            is_return[: len(following)] &= following != _LINE_FEED
            is_row_end |= is_return
        is_field_end |= is_row_end
        if chunk.quoted:
            is_field_end &= ~chunk.quoted.inside.unpack(start, len(block))
            is_row_end &= is_field_end
        row_count += int(np.count_nonzero(is_row_end))
        blocks.append(np.add(np.flatnonzero(is_field_end), start, dtype=np.int32, casting="unsafe"))
    return np.concatenate(blocks), row_count


def _find_blank_rows(chunk: Chunk, starts: IntArray, ends: IntArray) -> IntArray:
    dialect = chunk.layout.dialect
    may_be_blank = np.zeros(256, bool)
    may_be_blank[[*_BLANK_BYTES, *dialect.delimiter, *(dialect.quote or b"")]] = True
    rows = np.flatnonzero(may_be_blank.take(chunk.text.take(starts)))
    for offset in (1, 2):  # the first bytes exclude nearly every row, at a fraction of the pattern's cost
        rows = rows[may_be_blank[chunk.text[np.minimum(starts[rows] + offset, ends[rows])]]]
    if not len(rows):
        return rows
    space = b"[%s]" % _BLANK_BYTES
    quotes = b"|%s%s*%s" % (quote := re.escape(dialect.quote), space, quote) if dialect.quote else b""
    pattern = b"^(%s|\\x%02x%s)*$" % (space, ord(dialect.delimiter), quotes)
    return rows[convert_to_mask(pc.match_substring_regex(slice_bytes(chunk.text, starts[rows], ends[rows]), pattern))]
