"""Finds the rows that are no cases, in CSV files and worksheets alike: titles, headers, units and totals."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import TOTAL_PATTERN
from cmreport.readers.arrays import cast_to_text, convert_to_mask, read_labels
from cmreport.readers.base import Batch, ColumnIndex, ColumnSelection, ResolvedColumn, normalize_column_name
from cmreport.utils.array_types import IntArray
from cmreport.utils.categorical import CategoricalArray

type Cells = Sequence[str]

MAX_TITLE_ROWS = 200
_MAX_NAME_PADDING = 5  # the bytes of a BOM and two quotes
_AMOUNT = re.compile(r"[-+\d.,%$€£ ]*")
_UNIT = re.compile(r"[-–—%$€£#]*|[(\[].*[)\]]")
_MESSAGES = {
    "header-repeated": "the header is repeated, as where files were joined. Delete it, or list the files under path.",
    "totals-row": "this is a totals row, not a case. Delete it.",
    "header-unexpected": "the labels of this row occur in no other, so it looks like a header or title. "
    "Delete it, or remove header.",
    "units-row": "this row under the header holds units or dashes, not a case. "
    "Delete it, or move it down if it is a case.",
    "row-above-header": "this row of data is above the header. Move the header to the top.",
}


def make_layout_error(code: str, location: str) -> CmreportError:
    return CmreportError(code, _MESSAGES[code], location=location)


def is_blank_row(cells: Iterable[object]) -> bool:
    return not any(str(cell).strip() for cell in cells)


def is_header(cells: Cells, selection: ColumnSelection) -> bool:
    match_count, has_several_cells = rank_header_candidate(cells, selection)
    return match_count == len(selection.required_keys) and (match_count > 0 or has_several_cells)


def rank_header_candidate(cells: Cells, selection: ColumnSelection) -> tuple[int, bool]:
    """Return the number of required columns that `cells` names, and whether it has more cells than a title."""
    index = ColumnIndex(cells)
    return sum(bool(index.find(key)) for key in selection.required_keys), sum(map(bool, cells)) > 1


def repeats_header(cells: Cells, header: Cells, columns: Collection[ResolvedColumn] = ()) -> bool:
    """Also true in another order, which would swap the columns below, or where only `columns` have equal names."""
    names = set(map(normalize_column_name, cells)) - {""}
    selected_names = {normalize_column_name(header[column.position]) for column in columns}
    return names == set(map(normalize_column_name, header)) - {""} or (
        len(selected_names) > 1 and names >= selected_names
    )


def find_total_cell(cells: Cells) -> int | None:
    """Return the position of "Total" or a synonym, in a row whose other cells are amounts."""
    words = {position: cell.strip() for position, cell in enumerate(cells) if not _AMOUNT.fullmatch(cell.strip())}
    is_total = 0 < len(words) < len(cells) and all(map(TOTAL_PATTERN.fullmatch, words.values()))
    return min(words) if is_total else None


@dataclass(frozen=True)
class TableSection:
    """Consecutive rows of a CSV file or worksheet, with access to their unselected cells."""

    batch: Batch
    selection: ColumnSelection
    header: Cells
    columns: Mapping[str, ResolvedColumn]
    get_row: Callable[[int], Cells]
    get_column: Callable[[int], Cells]

    @cached_property
    def labels(self) -> dict[int, CategoricalArray]:
        """The label columns by position."""
        return {
            column.position: read_labels(self.batch, key)
            for key, column in self.columns.items()
            if self.selection.kinds.get(key) == "label" and column.element is None
        }

    @cached_property
    def _known_labels(self) -> set[str]:
        return {value.strip() for column in self.labels.values() for value in column.values} - {""}

    def match_labels(self, cells: Cells) -> list[bool]:
        """Return for each label column whether `cells` has a label of this section there."""
        return [
            position < len(cells) and cells[position].strip() in self._known_labels for position in self.labels
        ] or [False]

    def validate_rows(self) -> None:
        for row in map(int, self._find_header_candidates()):
            if repeats_header(self.get_row(row), self.header, self.columns.values()):
                raise make_layout_error("header-repeated", self.batch.locate(row))
        if self.batch.length and self._is_totals_row(last_row := self.batch.length - 1):
            raise make_layout_error("totals-row", self.batch.locate(last_row))

    def validate_start(self, titles: Mapping[str, Cells], is_header_configured: bool) -> None:
        """Check a table's first section against its `titles`, the rows above the header by their location."""
        for location, cells in titles.items():
            if (is_header_configured or len(cells) == len(self.header)) and all(self.match_labels(cells)):
                raise make_layout_error("row-above-header", location)
        columns = [*self.labels.values()]
        if not columns or any(self.batch.length <= 2 * len(column.values) for column in columns[:2]):
            return  # too few labels recur for a unique one to be suspect
        cells = [column.values[column.codes[0]].strip() for column in columns]
        is_units = all(map(_UNIT.fullmatch, cells if any(cells) else map(str.strip, self.get_row(0))))
        if (is_units or (is_header_configured and len(set(cells[:2])) == 2)) and all(self._flag_unique_labels(0)):
            raise make_layout_error("units-row" if is_units else "header-unexpected", self.batch.locate(0))

    def _find_header_candidates(self) -> IntArray:
        """Return the rows in which each label, or else the first selected cell, is a name of the header."""
        names, rows = set(map(normalize_column_name, self.header)) - {""}, np.empty(0, np.intp)
        if not self.columns or any(pa.types.is_floating(array.type) for array in self.batch.columns.values()):
            return rows
        if not self.labels:
            text = cast_to_text(next(iter(self.batch.columns.values())))
            max_length = max(len(name.encode()) for name in self.header) + _MAX_NAME_PADDING
            rows = np.flatnonzero(np.from_dlpack(pc.binary_length(text)) <= max_length)
            short_text = pc.utf8_lower(pc.utf8_trim(text.take(rows), ' "\ufeff'))
            return rows[convert_to_mask(pc.is_in(short_text, pa.array([*names], pa.string())))]
        is_candidate = np.True_
        for column in self.labels.values():
            is_name = np.array([normalize_column_name(value) in names for value in column.values], bool)
            if not is_name.any():
                return rows
            is_candidate = is_candidate & is_name[column.codes]
        return np.flatnonzero(is_candidate)

    def _is_totals_row(self, row: int) -> bool:
        cells = self.get_row(row)
        if (position := find_total_cell(cells)) is None or self.get_column(position).count(cells[position]) > 1:
            return False
        has_blank_label = not all(cells[position].strip() for position in self.labels)
        return not self.labels or has_blank_label or any(self._flag_unique_labels(row))

    def _flag_unique_labels(self, row: int) -> list[bool]:
        """Return for each label of `row` whether no other row has it in any label column."""
        columns = self.labels.values()
        row_labels = [column.values[column.codes[row]] for column in columns]
        return [
            sum(np.count_nonzero(column.map(label.__eq__, bool)) for column in columns) == row_labels.count(label)
            for label in row_labels
        ]
