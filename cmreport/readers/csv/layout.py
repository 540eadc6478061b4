"""Finds a CSV file's header and delimiter. They are where the selected column names appear, so nothing is sniffed."""

import codecs
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from cmreport.exceptions import CmreportError
from cmreport.readers.base import ColumnSelection
from cmreport.readers.csv.dialect import Dialect, get_dialect
from cmreport.readers.input_file import InputFile
from cmreport.readers.table_layout import (
    MAX_TITLE_ROWS,
    Cells,
    is_blank_row,
    is_header,
    rank_header_candidate,
    repeats_header,
)

_DEFAULT_DELIMITERS = "\t;|,"
_OTHER_DELIMITERS = " :^~\x01\x1f"  # only suggested, since they are common in titles and values
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_HEADER_UNDERLINE = re.compile(rb"(?=[^\r\n]*---)[-:+|;, \t]+(?:\r\n|\r|\n|\Z)")  # from SQL shells and Markdown
_EXCEL_DELIMITER_LINE = re.compile(rb'\W*sep=."?\W*', re.IGNORECASE)
_FORMAT_ADVICE = {  # by the pattern of a file's start
    rb'\s*\{\s*"': "Set format: jsonl.",
    rb"\s*\[\s*\{": "Set format: json.",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "If it is a workbook, set format: excel. If it is a ZIP archive, unpack it.",
    rb"ARROW1|ORC[\x00-\x1f]|Obj\x01|\x80[\x02-\x05]|\x93NUMPY": "Convert it to Parquet, or pass it as a frame.",
    rb"SQLite format 3": "Read it with sql.",
}


class Layout(NamedTuple):
    dialect: Dialect
    header: Cells
    header_line: int
    data_offset: int
    titles: Mapping[int, Cells] = frozendict()  # the rows above the header, by line number


def find_layout(file: InputFile, head: bytes, selection: ColumnSelection) -> Layout | None:
    """Return None where `head`, the start of the file's text, is blank."""
    if head[:4096].partition(b"\n")[0].count(b"\0") > 1:  # UTF-16, or a binary format
        raise _make_format_error(file, head) or file.make_encoding_error(file.display_path)
    candidates: list[Layout] = []
    for line_offset, candidate in _iter_candidates(file, head, file.config.delimiter or _DEFAULT_DELIMITERS):
        names = file.config.header
        if len(candidate.header) == len(names) if names else is_header(candidate.header, selection):
            if names and not repeats_header(candidate.header, names):
                candidate = candidate._replace(data_offset=line_offset)
            lines = enumerate(_LINE.findall(head[:line_offset].removeprefix(codecs.BOM_UTF8)), 1)
            titles = {number: candidate.dialect.split_row(line)[0] for number, line in lines}
            return candidate._replace(header=names or candidate.header, titles=titles)
        candidates.append(candidate)
    if not candidates and re.fullmatch(rb'(\xef\xbb\xbf)?[\s,;|"]*+(sep=.\s*)?', head):
        return None
    raise _make_format_error(file, head) or _make_header_error(file, head, candidates, selection)


def _iter_candidates(file: InputFile, head: bytes, delimiters: str) -> Iterator[tuple[int, Layout]]:
    """Yield each line's offset with its reading under each delimiter, the reading with most fields first."""
    quote, escape = (mark.encode() if mark else None for mark in (file.config.quote, file.config.escape))
    dialects = [get_dialect(mark.encode(), quote, None if escape == quote else escape) for mark in delimiters]
    lines = _LINE.finditer(head, len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)
    for number, line in enumerate(islice(lines, MAX_TITLE_ROWS), 1):
        readings = []
        for dialect in dialects:
            cells, end = dialect.split_row(head, line.start())
            underline = _HEADER_UNDERLINE.match(head, end)
            readings.append(Layout(dialect, cells, number, underline.end() if underline else end))
        if not any(is_blank_row(each.header) for each in readings) and not _EXCEL_DELIMITER_LINE.fullmatch(line[0]):
            yield from ((line.start(), each) for each in sorted(readings, key=lambda each: -len(each.header)))


def _make_format_error(file: InputFile, head: bytes) -> CmreportError | None:
    for pattern, advice in _FORMAT_ADVICE.items():
        if re.match(pattern, head.removeprefix(codecs.BOM_UTF8)):
            return CmreportError("format-needed", t"this is not CSV. {advice}", location=file.display_path)
    return None


def _make_header_error(
    file: InputFile, head: bytes, candidates: list[Layout], selection: ColumnSelection
) -> CmreportError:
    if candidates and file.config.header:
        field_count, name_count = len(candidates[0].header), len(file.config.header)
        return CmreportError(
            "header-length-mismatch",
            t"this row has {field_count:count:field}, and header names {name_count}. List every column under "
            t"header, and set delimiter unless it is a comma, semicolon, tab or |.",
            location=f"{file.display_path}:{candidates[0].header_line}",
        )
    for _, candidate in _iter_candidates(file, head, _DEFAULT_DELIMITERS + _OTHER_DELIMITERS):
        if len(selection.required_keys) > 1 and is_header(candidate.header, selection):
            delimiter = candidate.dialect.delimiter.decode()
            return CmreportError(
                "delimiter-needed",
                t'the columns are separated by "{delimiter}". Set delimiter: "{delimiter}".',
                location=f"{file.display_path}:{candidate.header_line}",
            )
    for candidate in candidates:
        if is_header([name.strip(" '") for name in candidate.header], selection):
            location = f"{file.display_path}:{candidate.header_line}"
            return CmreportError(
                "quote-needed", """the names are in single quotes. Set quote: "'".""", location=location
            )
    if best := max(candidates, key=lambda each: rank_header_candidate(each.header, selection), default=None):
        location = f"{file.display_path}:{best.header_line}"
        if "\ufffd" in "".join(best.header):
            return file.make_encoding_error(location)
        selection.resolve_columns(best.header, location)
    return CmreportError(
        "header-not-found",
        t"none of the first {MAX_TITLE_ROWS} lines is a header. Set header or delimiter.",
        location=file.display_path,
    )
