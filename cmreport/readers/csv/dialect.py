"""The syntax of one row. Whole chunks are split by `fields`; this module serves headers and single rows."""

import re
from dataclasses import dataclass
from functools import cache, cached_property


@dataclass(frozen=True)
class Dialect:
    delimiter: bytes
    quote: bytes | None
    escape: bytes | None

    @cached_property
    def _field_pattern(self) -> re.Pattern[bytes]:
        """Matches the quoted part of a field, then its unquoted part, as in `"Great" film`."""
        delimiter, quote, escape = (re.escape(mark or b"") for mark in (self.delimiter, self.quote, self.escape))
        escaped = escape + b".?|" if escape else b""
        padding = b"" if self.delimiter == b" " else b" *"
        quoted = b"%s%s((?:%s[^%s]+|%s)*+)%s" % (padding, quote, escaped, quote + escape, 2 * quote, quote)
        unquoted = b"((?:%s[^%s\r\n]+)*+)" % (escaped, delimiter + escape)
        return re.compile(b"(?:%s)?%s" % (quoted if quote else b"(?!)()", unquoted), re.DOTALL)

    @cached_property
    def _escape_pattern(self) -> re.Pattern[bytes]:
        r"""Matches an escaped syntax character or a doubled quote. `\N` is neither, and stays a missing value."""
        quote, escape = (re.escape(mark) if mark else b"(?!)" for mark in (self.quote, self.escape))
        return re.compile(
            b"%s(%s|%s|%s|[\r\n])|%s(%s)" % (escape, escape, quote, re.escape(self.delimiter), quote, quote)
        )

    def split_row(self, data: bytes, start: int = 0) -> tuple[list[str], int]:
        """Return the cells of the row at offset `start`, and the offset of the next row."""
        cells: list[str] = []
        while field := self._field_pattern.match(data, start):
            cells.append(self._decode_field(field).decode(errors="replace"))
            start = field.end() + 1
            if data[start - 1 : start] != self.delimiter:
                break
        return cells, start + (data[start - 1 : start + 1] == b"\r\n")

    def unquote(self, text: bytes) -> bytes:
        """Return the value of the field whose raw text is `text`."""
        field = self._field_pattern.match(text)
        return self._decode_field(field) if field else text

    def _decode_field(self, field: re.Match[bytes]) -> bytes:
        quoted, unquoted = field.groups()
        if quoted is None:
            return self._escape_pattern.sub(lambda match: match[1] or match[0], unquoted) if self.escape else unquoted
        return self._escape_pattern.sub(rb"\1\2", quoted) + (unquoted if unquoted.strip(b" ") else b"")


get_dialect = cache(Dialect)  # compiles the patterns once for all files
