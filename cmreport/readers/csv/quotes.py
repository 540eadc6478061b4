"""Finds the quoted fields of delimited text, and the stray quotes that would merge rows."""

from typing import NamedTuple

import numpy as np

from cmreport.readers.byte_slices import Bytes
from cmreport.readers.csv.bitmask import Bitmask
from cmreport.utils.array_types import IntArray


class QuotedRanges(NamedTuple):
    inside: Bitmask  # from each opening quote up to its closing one
    line_ends: Bitmask
    delimiters: Bitmask
    is_regular: bool = True  # the text follows RFC 4180, so a quote occurs only in a field that is quoted whole
    stray_position: int | None = None  # the start of the first field that spans lines and is followed by more text

    def find_last_row_end(self) -> int:
        return (self.line_ends - self.inside).get_last_position() + 1

    def find_closing_quote(self, position: int) -> int:
        closing_quotes = (self.inside.shift_forward() - self.inside).get_positions()
        return int(closing_quotes[np.searchsorted(closing_quotes, position)])

    def find_joined_rows(self, field_count: int, stop: int) -> list[tuple[int, int, int]]:
        """Return the start, boundary and end of adjacent lines that a quote joins, though each has a row's fields."""
        line_ends = self.line_ends - self.line_ends.shift_forward()  # one for \r\n, and none for an empty line
        if not (quoted_line_ends := line_ends & self.inside):
            return []
        ends = np.append(0, line_ends.get_positions())
        indexes = np.searchsorted(ends, quoted_line_ends.get_positions())
        bounds = ends[indexes[indexes + 1 < np.searchsorted(ends, stop)] + np.array([[-1], [0], [1]])]
        are_complete = (np.diff(self.delimiters.count_before(bounds), axis=0) >= field_count - 1).all(0)
        return list(zip(*bounds[:, are_complete].tolist(), strict=True))


def find_quoted_ranges(text: Bytes, quote: bytes, delimiter: bytes) -> QuotedRanges:
    """`text` starts at the start of a row, and ends with a line end."""
    quotes, delimiters, returns, line_feeds = Bitmask.match_bytes(text, quote + delimiter + b"\r\n")
    ranges = QuotedRanges(quotes.compute_prefix_xor(), returns | line_feeds, delimiters)
    boundaries = ranges.line_ends | delimiters | quotes  # "" counts as a closing and an opening quote
    opening, closing = quotes & ranges.inside, quotes - ranges.inside
    if not (opening - boundaries.shift_forward()) and (closing.shift_forward() - boundaries).get_last_position() <= 0:
        return ranges
    return _find_irregular_ranges(text, quotes.get_positions(), ranges, delimiter)


def _find_irregular_ranges(text: Bytes, quotes: IntArray, ranges: QuotedRanges, delimiter: bytes) -> QuotedRanges:
    """Allow for inch marks, and for spaces around quoted fields.

    An even run of quotes changes nothing. An odd run at a field's start opens or closes a field. Any other odd run
    closes one or is plain text, so the text after it is unquoted.
    """
    boundaries, is_run_boundary = ranges.line_ends | ranges.delimiters, np.diff(quotes) > 1
    run_firsts, run_lasts = quotes[np.append(True, is_run_boundary)], quotes[np.append(is_run_boundary, True)]
    is_odd = (run_lasts - run_firsts) % 2 == 0
    starts_field = boundaries.shift_forward().contains(_skip_padding(text, run_firsts, -1, delimiter) + 1)
    toggle_counts = np.cumsum(is_odd & starts_field)
    is_inside = (toggle_counts - np.maximum.accumulate(np.where(is_odd & ~starts_field, toggle_counts, 0))) % 2 == 1
    was_inside = np.append(False, is_inside[:-1])
    opening, closing = run_firsts[starts_field & ~was_inside], run_lasts[~is_inside & (was_inside | starts_field)]
    has_suffix = ~boundaries.contains(_skip_padding(text, closing, 1, delimiter))  # as in "Great" film
    strays = opening[: len(closing)][has_suffix]
    strays = strays[ranges.line_ends.count_before(strays) < ranges.line_ends.count_before(closing[has_suffix])]
    is_syntax_quote = np.zeros_like(text)
    is_syntax_quote[opening] = is_syntax_quote[closing] = 1
    inside = Bitmask.match_bytes(is_syntax_quote, b"\1")[0].compute_prefix_xor()
    return ranges._replace(inside=inside, is_regular=False, stray_position=int(strays[0]) if len(strays) else None)


def _skip_padding(text: Bytes, starts: IntArray, step: int, delimiter: bytes) -> IntArray:
    """Return the nearest position in the direction `step` that is no padding space."""
    positions = starts + step
    pending = np.flatnonzero((text[positions] == ord(" ")) & (delimiter != b" "))
    while len(pending):
        positions[pending] += step
        pending = pending[text[positions[pending]] == ord(" ")]
    return positions
