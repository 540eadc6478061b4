"""Cuts JSON Lines, or a JSON array of objects, into chunks of complete records."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import convert_to_mask
from cmreport.readers.byte_slices import mask_escaped_bytes, slice_bytes
from cmreport.readers.input_file import CHUNK_BYTES, MAX_ROW_BYTES, InputFile, ReadFunction, read_next_chunk
from cmreport.utils.array_types import IntArray

type Record = dict[str, Any]


@dataclass(frozen=True)
class Chunk:
    file: InputFile
    data: memoryview
    offset: int  # in the file's text
    element_bounds: tuple[IntArray, IntArray] | None = None  # for a chunk of an array

    @cached_property
    def bounds(self) -> tuple[IntArray, IntArray]:
        """The start and stop offsets of the records."""
        if self.element_bounds:
            return self.element_bounds
        text = np.frombuffer(self.data, np.uint8)
        stops = np.append(np.flatnonzero((text == ord("\n")) | (text == ord("\r"))), len(text))
        starts = np.append(0, stops[:-1] + 1)
        is_filled = convert_to_mask(pc.match_substring_regex(slice_bytes(text, starts, stops), r"\S"))
        return starts[is_filled], stops[is_filled]

    def slice_records(self) -> pa.BinaryArray:
        return slice_bytes(np.frombuffer(self.data, np.uint8), *self.bounds)

    def get_object_stream(self) -> bytes | memoryview:
        """Return the records without an array's brackets and commas, as Arrow's parser needs them."""
        return self.slice_records().buffers()[2].to_pybytes() + b"\n" if self.element_bounds else self.data

    def locate_row(self, row: int) -> str:
        starts = self.bounds[0]
        return self.file.locate_byte(self.offset + int(starts[min(row, len(starts) - 1)]))

    def iter_records(self, rows: IntArray | slice = slice(None)) -> Iterator[Record]:
        for start, stop in zip(*(offsets[rows].tolist() for offsets in self.bounds), strict=True):
            try:
                record = json.loads(str(self.data[start:stop], "utf-8-sig"))
            except UnicodeDecodeError:
                raise self.file.make_encoding_error(self.file.locate_byte(self.offset + start)) from None
            except ValueError, RecursionError:
                record = None
            if not isinstance(record, dict):
                raise _make_syntax_error(self.file, self.offset + start)
            yield record


def iter_chunks(file: InputFile, read: ReadFunction) -> Iterator[Chunk]:
    offset, (data, is_last) = 0, read_next_chunk(b"", read, CHUNK_BYTES)
    if data.startswith(codecs.BOM_UTF8):
        data = b"   " + data[3:]
    if b"\0" in data[:4]:
        raise file.make_encoding_error(file.display_path)
    cut_chunk = _cut_array_elements if data[:4096].lstrip().startswith(b"[") else _cut_lines
    while True:
        chunk = cut_chunk(file, data, offset, is_last)
        if len(data) - len(chunk.data) > MAX_ROW_BYTES:
            raise file.make_long_row_error(offset + len(chunk.data))
        if re.search(rb"\S", chunk.data):
            yield chunk
        if is_last:
            return
        offset += len(chunk.data)
        data, is_last = read_next_chunk(data[len(chunk.data) :], read, CHUNK_BYTES)


def _cut_lines(file: InputFile, data: bytes, offset: int, is_last: bool) -> Chunk:
    return Chunk(file, memoryview(data)[: None if is_last else data.rfind(b"\n") + 1], offset)


def _cut_array_elements(file: InputFile, data: bytes, offset: int, is_last: bool) -> Chunk:
    """`data` starts at the start of the file, or after an element."""
    syntax = np.frombuffer(mask_escaped_bytes(data, b"\\"), np.uint8)
    braces = np.flatnonzero((syntax == ord("{")) | (syntax == ord("}")))
    braces = braces[np.searchsorted(np.flatnonzero(syntax == ord('"')), braces) % 2 == 0]
    is_opening = syntax[braces] == ord("{")
    depths = np.cumsum(np.where(is_opening, 1, -1))
    starts, stops = braces[is_opening & (depths == 1)], braces[~is_opening & (depths == 0)] + 1
    gap_starts, gap_stops = np.append(0, stops), np.append(starts, len(data))[: len(stops) + 1]
    gaps = pc.replace_substring_regex(slice_bytes(syntax, gap_starts, gap_stops), r"\s+", "").to_pylist()
    expected_gaps = [b"," if offset else b"[", *[b","] * len(stops)]
    array_end = b"]" if offset or len(stops) else b"[]"
    if is_last or (len(starts) == len(stops) and gaps[-1] in (b"", array_end)):
        expected_gaps[-1] = array_end if is_last else gaps[-1]
    for start, gap, expected_gap in zip(gap_starts.tolist(), gaps, expected_gaps, strict=True):
        if gap != expected_gap:
            raise _make_syntax_error(file, offset + start)
    if is_last and len(starts) > len(stops):
        raise _make_syntax_error(file, offset + int(starts[-1]))
    return Chunk(file, memoryview(data)[: gap_starts[-1]], offset, (starts[: len(stops)], stops))


def _make_syntax_error(file: InputFile, offset: int) -> CmreportError:
    return CmreportError(
        "json-invalid",
        "this is not one complete JSON object. The file must have one object on each line, or be one array of objects.",
        location=file.locate_byte(offset),
    )
