import io
import re
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from file_readers import LABELS, collect_rows, open_reader, read_rows
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error, write_file
from odf import opendocument, table, text


def make_workbook(*sheet_names):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    for name in sheet_names:
        sheet = workbook.create_sheet(name)
        for row in [tuple(LABELS), *SEVEN_ROWS]:
            sheet.append(row)
    return workbook


def write_ods(rows):
    """Each row is its attributes and its cells; a cell is a string or its attributes."""
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="May")
    for attributes, cells in rows:
        sheet.addElement(row := table.TableRow(**attributes))
        for cell in cells:
            row.addElement(element := table.TableCell(**({"valuetype": "string"} if isinstance(cell, str) else cell)))
            if isinstance(cell, str):
                element.addElement(text.P(text=cell))
    document.spreadsheet.addElement(sheet)
    document.save("data.ods")


def test_sheet_is_found_unless_several_have_the_columns():
    make_workbook("May").save("one.xlsx")
    make_workbook("May", "June").save("two.xlsx")
    assert read_rows("one.xlsx") == SEVEN_ROWS
    assert read_rows("two.xlsx", sheet="june") == SEVEN_ROWS
    assert capture_error(read_rows, "two.xlsx").parameters["names"] == ["May", "June"]
    assert capture_error(read_rows, "two.xlsx", sheet="July").code == "sheet-not-found"


def test_text_under_workbook_name_is_rejected():
    assert capture_error(read_rows, str(write_file("data.xlsx", SEVEN_CSV))).code == "workbook-damaged"


@pytest.mark.parametrize("name", ["data.xlsx", "data.ods"])
def test_merged_cells_fill_down(name):
    frame = pd.DataFrame({"region": ["West"] * 3 + ["East"] * 2, "id": range(5), "actual": "fraud"})
    frame.set_index(["region", "id"]).to_excel(name, startrow=2, startcol=1)
    assert read_rows(name, {"region": "label"}) == [(region,) for region in frame["region"]]


def test_dates_beside_times_are_times():
    times = [datetime(2026, 1, 2), datetime(2026, 1, 2, 10)]
    pd.DataFrame({"day": times}).to_excel("data.xlsx")
    assert read_rows("data.xlsx", {"day": "text"}) == [(time,) for time in times]


def test_hidden_rows_are_counted_and_observed():
    workbook = make_workbook("May")
    for row_number in (3, 4, 50):
        workbook["May"].row_dimensions[row_number].hidden = True
    workbook.save("data.xlsx")
    filtered_rows = {"visibility": "filter", "numberrowsrepeated": 3}
    write_ods([({}, LABELS), ({}, SEVEN_ROWS[0]), (filtered_rows, SEVEN_ROWS[1])])
    reader = open_reader(["data.xlsx", "data.ods"])
    assert len(collect_rows(reader)) == 11
    assert reader.get_file_observations()["hidden_rows"] == [
        {"path": "data.xlsx", "sheet": "May", "count": 2},
        {"path": "data.ods", "sheet": "May", "count": 3},
    ]


def test_formula_without_value_is_rejected_in_selected_column():
    workbook = make_workbook("May")
    workbook["May"]["B4"] = "=A4"
    workbook.save("data.xlsx")
    write_ods([({}, LABELS), ({}, ["fraud", {"formula": "of:=[.A2]"}])])
    error = capture_error(read_rows, "data.xlsx")
    assert (error.code, error.location) == ("formula-uncomputed", 'data.xlsx:4 (sheet "May")')
    assert capture_error(read_rows, "data.ods").code == "formula-uncomputed"
    assert len(read_rows("data.xlsx", {"actual": "label"})) == 7


def write_formulas(values):
    """Store `values` as the formulas' results, in a workbook that asks to be recalculated on load."""
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.calculation.fullCalcOnLoad = True
    workbook.active.append(dict(zip(("AE", "AF"), LABELS, strict=True)))
    for row in range(1, len(values) + 1):
        workbook.active.append({"AE": row % 2, "AF": f"=AE{row + 1}"})
    workbook.save(buffer)
    remaining_values = iter(values)
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile("data.xlsx", "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode()
            target.writestr(name, re.sub(r"<v ?/>|<v></v>", lambda _: f"<v>{next(remaining_values)}</v>", xml))
    assert next(remaining_values, None) is None


def test_placeholder_zeros_are_rejected():
    write_formulas([0, 0])
    assert capture_error(read_rows, "data.xlsx").code == "formula-uncomputed"


def test_formulas_with_values_are_read():
    write_formulas([1, 0])
    assert read_rows("data.xlsx") == [(1, 1), (0, 0)]
