"""Lays out the confusion matrix."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cmreport.parsing.labels.text import MISSING
from cmreport.rendering.colours import SHADE_STARTS
from cmreport.rendering.view_models.base import BaseViewModel
from cmreport.rendering.view_models.tables import measure_longest_word
from cmreport.results.evaluation import MatrixCell
from cmreport.utils.formatting import format_number

# Widths are in characters of the matrix's font, because text cannot be measured before layout.
_PAGE_WIDTH = 96
_MAX_LABEL_SHARE = 0.46
_MIN_LABEL_WIDTH = 7
_SHARE_WIDTH = 6
_MAX_CLASS_COUNT = 24


class CellView(NamedTuple):
    amount: float
    share: float | None  # of the row
    shade: int | None  # None for an empty cell
    is_error: bool


class MatrixView(NamedTuple):
    columns: list[str]
    rows: dict[str, list[CellView]]
    label_percent: int  # the width of the row labels
    is_numbered: bool  # the columns have their rows' numbers, because the labels do not fit
    has_shares: bool


def get_shade(share: float) -> int:
    return bisect_right(SHADE_STARTS, share)


def _build_cell(amount: float, row_total: float | None, is_error: bool) -> CellView:
    share = amount / row_total if row_total else None
    return CellView(amount, share, get_shade(share) if share else None, is_error)


class MatrixViewModel(BaseViewModel):
    def build_binary_cells(self) -> dict[str, CellView]:
        counts, totals = self._subject["counts"], self._subject["totals"]
        if counts is None:
            return {}
        return {
            "tn": _build_cell(counts["tn"], totals["negatives"], is_error=False),
            "fp": _build_cell(counts["fp"], totals["negatives"], is_error=True),
            "fn": _build_cell(counts["fn"], totals["positives"], is_error=True),
            "tp": _build_cell(counts["tp"], totals["positives"], is_error=False),
        }

    def has_short_binary_labels(self) -> bool:
        """Return whether both labels fit the headings of the binary matrix without a break inside a word."""
        labels = [str(self._subject["negative"]), str(self._subject["positive"])]
        return measure_longest_word(labels) <= 11 and max(map(len, labels)) <= 24

    def format_shade_ranges(self) -> list[str]:
        return [f"{low * 100:g}–{high:.0%}" for low, high in pairwise((0, *SHADE_STARTS, 1))]

    def has_missing_predictions(self) -> bool:
        return any(cell["predicted"] not in self._subject["per_class"] for cell in self._subject["matrix"])

    def build_matrix(self, classes: Sequence[str], page_share: float = 1) -> MatrixView | None:
        """Return the matrix among `classes` for `page_share` of the page's width, or None if it does not fit."""
        if not 0 < len(classes) <= _MAX_CLASS_COUNT:
            return None
        columns = [*classes, MISSING] if self.has_missing_predictions() else [*classes]
        rows = self._build_rows(classes, columns)
        width, label_length = _PAGE_WIDTH * page_share, max(map(len, classes))
        number_width = max(len(format_number(cell.amount)) for cells in rows.values() for cell in cells) + 0.3
        spare_width = width - len(columns) * max(number_width, 2.3)
        label_width = min(max(label_length + 4, _MIN_LABEL_WIDTH), width * _MAX_LABEL_SHARE, spare_width)
        if label_width < min(max(measure_longest_word(classes) + 3, label_length / 3), width * 0.3):
            return None
        cell_width = (width - label_width) / len(columns)
        is_numbered = measure_longest_word(classes) > cell_width or label_length > 1.6 * cell_width
        has_shares = cell_width >= _SHARE_WIDTH and len(classes) <= 8
        return MatrixView(columns, rows, round(100 * label_width / width), is_numbered, has_shares)

    def list_confusions(self) -> list[MatrixCell]:
        errors = (cell for cell in self._subject["matrix"] if cell["actual"] != cell["predicted"])
        return sorted(errors, key=lambda cell: -cell["count"])

    def list_most_confused_classes(self, max_count: int) -> list[str]:
        """Return the classes of the commonest confusions, with the two of each pair adjacent."""
        classes: dict[str, None] = {}
        for cell in self.list_confusions():
            pair = [label for label in (cell["actual"], cell["predicted"]) if label in self._subject["per_class"]]
            if len(classes.keys() | pair) > max_count:
                break
            classes |= dict.fromkeys(pair)
        return [*classes]

    def _build_rows(self, classes: Sequence[str], columns: Sequence[str]) -> dict[str, list[CellView]]:
        counts = {(cell["actual"], cell["predicted"]): cell["count"] for cell in self._subject["matrix"]}
        per_class = self._subject["per_class"]
        return {
            row: [
                _build_cell(counts.get((row, column), 0), per_class[row]["support"], row != column)
                for column in columns
            ]
            for row in classes
        }
