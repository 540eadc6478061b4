"""Cuts a CSV file into chunks of complete rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cmreport.exceptions import CmreportError
from cmreport.readers.byte_slices import Bytes, mask_escaped_bytes
from cmreport.readers.csv.layout import Layout
from cmreport.readers.input_file import MAX_ROW_BYTES, InputFile, ReadFunction, count_line_ends, read_next_chunk
lazy from cmreport.readers.csv.quotes import QuotedRanges, find_quoted_ranges

type OptionalRanges = QuotedRanges | None  # an alias is evaluated lazily, unlike a field's annotation

QUOTE_ADVICE = (
    'Remove it, or put the whole field in quotes and write each quote inside as "". If the file escapes quotes '
    'as \\", set escape: "\\\\". If it quotes no field, set quote: none.'
)


class Chunk(NamedTuple):
    file: InputFile
    layout: Layout
    offset: int  # in the file's text
    text: Bytes
    syntax: Bytes  # `text` with its escaped bytes masked
    quoted: OptionalRanges
    has_returns: bool

    @property
    def is_first(self) -> bool:
        return self.offset == self.layout.data_offset

    def locate_byte(self, position: int) -> str:
        return self.file.locate_byte(self.offset + position)

    def split_range(self, start: int, stop: int) -> list[str]:
        return self.layout.dialect.split_row(self.text[start:stop].tobytes())[0]

    def make_stray_quote_error(self, quoted: QuotedRanges, position: int) -> CmreportError:
        row_count = count_line_ends(self.text[position : quoted.find_closing_quote(position)].tobytes())
        return CmreportError(
            "quote-stray",
            t"a stray quote merges this row with the next {row_count:count:row}. {QUOTE_ADVICE}",
            location=self.locate_byte(position),
        )


def iter_chunks(file: InputFile, layout: Layout, head: bytes, read: ReadFunction, chunk_bytes: int) -> Iterator[Chunk]:
    """`head` is the result of `read(chunk_bytes)` at the start of the file's text."""
    data, offset, is_last = head[layout.data_offset :], layout.data_offset, len(head) < chunk_bytes
    while True:
        terminated = data + b"\n" if is_last and data and not data.endswith(b"\n") else data
        chunk = _cut_complete_rows(file, layout, offset, terminated, is_last)
        if len(chunk.text):
            yield chunk
        if is_last:
            return
        offset += len(chunk.text)
        data, is_last = read_next_chunk(data[len(chunk.text) :], read, chunk_bytes)


def _cut_complete_rows(file: InputFile, layout: Layout, offset: int, data: bytes, is_last: bool) -> Chunk:
    dialect = layout.dialect
    masked = mask_escaped_bytes(data, dialect.escape)
    if is_last and masked and not masked.endswith(b"\n"):  # the last line end is escaped
        data, masked = data + b"\n", masked + b"\n"
    line_end = masked.rfind(b"\n") + 1 or masked.rfind(b"\r", 0, -1) + 1
    text, syntax, quoted = np.frombuffer(data, np.uint8, line_end), np.frombuffer(masked, np.uint8, line_end), None
    if dialect.quote and masked.find(dialect.quote, 0, line_end) >= 0:
        quoted = find_quoted_ranges(syntax, dialect.quote, dialect.delimiter)
    row_end = quoted.find_last_row_end() if quoted else line_end
    chunk = Chunk(file, layout, offset, text, syntax, quoted, b"\r" in masked)
    is_too_long = len(data) - row_end > MAX_ROW_BYTES
    if quoted and quoted.stray_position is not None:
        raise chunk.make_stray_quote_error(quoted, quoted.stray_position)
    if row_end < line_end and (is_last or is_too_long):
        raise CmreportError(
            "quote-unclosed",
            t"a quote opens in this row and never closes. {QUOTE_ADVICE}",
            location=chunk.locate_byte(row_end),
        )
    if is_too_long:
        raise file.make_long_row_error(offset + row_end)
    return chunk._replace(text=text[:row_end], syntax=syntax[:row_end])
