"""Excel and OpenDocument workbooks."""

import io
import zipfile
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.readers.arrays import build_array, format_cell
from cmreport.readers.base import Batch, BatchTask, ColumnSelection, PruningPredicate, ResolvedColumn
from cmreport.readers.elements import extract_elements
from cmreport.readers.excel.markup import SheetMarkup, is_open_document, read_markup
from cmreport.readers.input_file import HashingStream, InputFile
from cmreport.readers.table_layout import (
    MAX_TITLE_ROWS,
    TableSection,
    is_blank_row,
    is_header,
    rank_header_candidate,
    repeats_header,
)
from cmreport.utils.formatting import quote_text


def iter_batch_tasks(
    file: InputFile, stream: HashingStream, selection: ColumnSelection, predicates: Sequence[PruningPredicate]
) -> Iterator[BatchTask]:
    try:
        worksheet = _load_worksheet(file, stream.read(), selection)
    except (CalamineError, zipfile.BadZipFile, ParseError, KeyError, ValueError) as error:
        raise CmreportError(
            "workbook-damaged",
            t"this workbook cannot be opened ({error}). If it is text under another name, set format: csv.",
            location=file.display_path,
        ) from None
    if worksheet:
        batch = worksheet.read_batch(selection)
        yield lambda: batch


def _load_worksheet(file: InputFile, data: bytes, selection: ColumnSelection) -> _Worksheet | None:
    workbook, has_merged_ranges = CalamineWorkbook.from_filelike(io.BytesIO(data)), not is_open_document(data)
    names = _list_sheet_names(file, workbook)
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=has_merged_ranges) for name in names]
    if not (sheets := [sheet for sheet in sheets if sheet.start]):
        return None
    sheet = _choose_sheet(file, sheets, selection)
    markup = read_markup(data, sheet.name)
    if has_merged_ranges:
        markup.merged_ranges = sheet.merged_cell_ranges
    return _Worksheet(file, sheet.name, sheet.to_python(), *(sheet.start or (0, 0)), markup)


def _list_sheet_names(file: InputFile, workbook: CalamineWorkbook) -> list[str]:
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if (requested := file.config.sheet) is None:
        return names
    if matches := [name for name in names if name.strip().casefold() == requested.strip().casefold()]:
        return matches
    suggestion = format_suggestion(requested, names)
    raise CmreportError(
        "sheet-not-found",
        t"there is no sheet {requested:quoted} among {names:list}.{suggestion}",
        location=file.display_path,
    )


def _choose_sheet(file: InputFile, sheets: list[CalamineSheet], selection: ColumnSelection) -> CalamineSheet:
    def has_header(sheet: CalamineSheet) -> bool:
        return any(is_header([*map(format_cell, row)], selection) for row in sheet.to_python(nrows=MAX_TITLE_ROWS))

    candidates = sheets if file.config.header else [*filter(has_header, sheets)]
    if len(candidates) > 1:
        names = [sheet.name for sheet in candidates]
        raise CmreportError(
            "sheet-ambiguous",
            t"several sheets could hold the columns ({names:list}). Name one as sheet.",
            location=file.display_path,
        )
    return max(candidates or sheets, key=lambda sheet: sheet.height)


@dataclass(frozen=True)
class _Worksheet:
    file: InputFile
    name: str
    rows: list[list[Any]]
    first_row: int  # the sheet's coordinates of rows[0][0], from 0
    first_column: int
    markup: SheetMarkup

    def read_batch(self, selection: ColumnSelection) -> Batch:
        header, data_start = self._find_header(selection)
        columns = selection.resolve_columns(header, self._locate_row(max(data_start - 1, 0)))
        self._validate_formulas(columns, header)
        self._fill_merged_cells(data_start)
        indexes = [
            index
            for index in range(data_start, len(self.rows))
            if selection.has_lists or not is_blank_row(self.rows[index])
        ]
        self._record_hidden_rows(indexes)
        rows, empty = [self.rows[index] for index in indexes], "" if selection.has_lists else None
        arrays = {
            key: build_array([empty if row[position] == "" else row[position] for row in rows])
            for key, (position, _) in columns.items()
        }
        blank_lines = np.flatnonzero(np.diff([data_start - 1, *indexes]) > 1).tolist() if len(header) == 1 else []
        batch = Batch(arrays, len(rows), lambda row: self._locate_row(indexes[row]), blank_lines=blank_lines)
        section = TableSection(
            batch,
            selection,
            header,
            columns,
            get_row=lambda row: self._format_row(indexes[row]),
            get_column=lambda position: [format_cell(row[position]) for row in rows],
        )
        section.validate_rows()
        titles = {self._locate_row(index): self._format_row(index) for index in range(data_start - 1)}
        section.validate_start(titles, bool(self.file.config.header))
        return extract_elements(batch, columns)

    def _locate_row(self, index: int) -> str:
        return f"{self.file.display_path}:{self.first_row + index + 1} (sheet {quote_text(self.name)})"

    def _format_row(self, index: int) -> list[str]:
        return [*map(format_cell, self.rows[index])]

    def _find_header(self, selection: ColumnSelection) -> tuple[Sequence[str], int]:
        """Return the column names, and the index of the first row below them."""
        if not (header := self.file.config.header):
            indexes = range(min(MAX_TITLE_ROWS, len(self.rows)))
            best = max(indexes, key=lambda index: rank_header_candidate(self._format_row(index), selection))
            return self._format_row(best), best + 1
        column_count, name_count = len(self.rows[0]), len(header)
        if column_count != name_count:
            raise CmreportError(
                "header-length-mismatch",
                t"the sheet has {column_count:count:column}, and header names {name_count}.",
                location=self._locate_row(0),
            )
        return header, int(repeats_header(self._format_row(0), header))

    def _validate_formulas(self, columns: Mapping[str, ResolvedColumn], header: Sequence[str]) -> None:
        for position, _ in columns.values():
            if (row := self.markup.uncomputed_rows.get(self.first_column + position)) is not None:
                name = header[position]
                raise CmreportError(
                    "formula-uncomputed",
                    t"column {name:quoted} has a formula without a computed value. Open the workbook in a "
                    t"spreadsheet program, recalculate it and save it.",
                    location=self._locate_row(row - self.first_row),
                )

    def _fill_merged_cells(self, data_start: int) -> None:
        """Give a merged cell's value to all its rows, as in a pivot table. A merged header cell has no data rows."""
        for (top, left), (bottom, _) in self.markup.merged_ranges:
            start, position = top - self.first_row, left - self.first_column
            if data_start <= start < len(self.rows) and 0 <= position < len(self.rows[0]):
                for row in self.rows[start + 1 : bottom - self.first_row + 1]:
                    row[position] = self.rows[start][position]

    def _record_hidden_rows(self, indexes: list[int]) -> None:
        count = sum(
            bisect_left(indexes, rows.stop - self.first_row) - bisect_left(indexes, rows.start - self.first_row)
            for rows in self.markup.hidden_rows
        )
        if count:
            self.file.hidden_rows = {"path": self.file.display_path, "sheet": self.name, "count": count}
