"""CSV files and worksheets follow the same rules for rows that are no cases."""

import csv

import openpyxl
import pytest
from file_readers import LABELS, read_rows
from helpers import SEVEN_ROWS, capture_error

HEADER = ("actual", "predicted", "word")
CASES = [(*row, "x") for row in SEVEN_ROWS * 3]


@pytest.fixture(params=["data.csv", "data.xlsx"])
def read_table(request):
    def write_and_read(rows, kinds=LABELS, **keys):
        with open("data.csv", "w", newline="") as file:
            csv.writer(file).writerows(rows)
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save("data.xlsx")
        return read_rows(request.param, kinds, **keys)

    return write_and_read


@pytest.mark.parametrize(
    ("rows", "code", "line"),
    [
        ([HEADER, *CASES, ("Total", "", 21)], "totals-row", 23),
        ([HEADER, *CASES, ("", 21, "Grand total")], "totals-row", 23),
        ([HEADER, ("-", "-", ""), *CASES], "units-row", 2),
        ([HEADER, ("[class]", "[class]", "text"), *CASES], "units-row", 2),
        ([HEADER, ("", "", "(kg)"), *CASES], "units-row", 2),
        ([CASES[0], HEADER, *CASES], "row-above-header", 1),
        ([HEADER, *CASES, HEADER, *CASES], "header-repeated", 23),
    ],
)
def test_row_that_is_no_case_is_rejected(rows, code, line, read_table):
    error = capture_error(read_table, rows)
    assert (error.code, error.location.split()[0].partition(":")[2]) == (code, str(line))


def test_repeated_header_is_found_without_label_columns(read_table):
    assert capture_error(read_table, [HEADER, *CASES, HEADER], {"word": "text"}).code == "header-repeated"


def test_header_with_other_names_than_the_configured_ones_is_rejected(read_table):
    assert capture_error(read_table, [("y_true", "y_pred", "w"), *CASES], header=HEADER).code == "header-unexpected"


def test_titles_and_empty_rows_are_skipped(read_table):
    assert read_table([("Export",), (), HEADER, *CASES[:3], (), *CASES[3:]]) == SEVEN_ROWS * 3


def test_recurring_dash_is_a_label(read_table):
    assert read_table([HEADER, *[("-", "-", ""), *CASES] * 2]).count(("-", "-")) == 2


def test_case_may_contain_the_word_total(read_table):
    assert len(read_table([HEADER, (1, 1, "a"), (0, 0, "b"), (0, 0, "Total")])) == 3
