"""Reads from a workbook's XML what calamine omits: hidden rows, uncomputed formulas and OpenDocument's merges."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

type Cell = tuple[int, int]  # row and column, from 0

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# Parsing the XML in Python is slow, and most sheets have none of these.
_XLSX_FEATURES = re.compile(rb"[<:]f[ >/]|hidden=.[1t]")
_ODS_FEATURES = re.compile(rb"rows-spanned=|visibility=|formula=")


@dataclass
class SheetMarkup:
    hidden_rows: list[range] = field(default_factory=list)
    uncomputed_rows: dict[int, int] = field(default_factory=dict)  # by column: its first formula without a value
    merged_ranges: list[tuple[Cell, Cell]] = field(default_factory=list)


def is_open_document(data: bytes) -> bool:
    return zipfile.is_zipfile(io.BytesIO(data)) and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def read_markup(data: bytes, sheet_name: str) -> SheetMarkup:
    """The binary formats .xls and .xlsb give an empty result."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "content.xml" in archive.namelist():
                return _read_ods_markup(archive.read("content.xml"), sheet_name)
            if "xl/workbook.xml" in archive.namelist():
                return _read_xlsx_markup(archive, sheet_name)
    return SheetMarkup()


def _read_xlsx_markup(archive: zipfile.ZipFile, sheet_name: str) -> SheetMarkup:
    workbook, markup = ElementTree.fromstring(archive.read("xl/workbook.xml")), SheetMarkup()
    xml = archive.read(_find_sheet_path(archive, workbook, sheet_name))
    if not _XLSX_FEATURES.search(xml):
        return markup
    zero_rows: dict[int, int] = {}
    computed_columns: set[int] = set()
    for row_index, row in _iter_xlsx_rows(xml):
        if _is_true(row.get("hidden")):
            markup.hidden_rows.append(range(row_index, row_index + 1))
        for column_index, cell in _iter_formula_cells(row):
            value = cell.findtext("{*}v")
            if value is None or (not value and cell.get("t") != "str"):
                markup.uncomputed_rows.setdefault(column_index, row_index)
            elif value == "0":
                zero_rows.setdefault(column_index, row_index)
            else:
                computed_columns.add(column_index)
    if any(_is_true(settings.get("fullCalcOnLoad")) for settings in workbook.iterfind("{*}calcPr")):
        # XlsxWriter stores 0 for each formula, and asks the application to compute them on load.
        markup.uncomputed_rows |= {column: row for column, row in zero_rows.items() if column not in computed_columns}
    return markup


def _find_sheet_path(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet_name: str) -> str:
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relationship.get("Id"): relationship.attrib["Target"] for relationship in relationships}
    sheets = {sheet.get("name"): sheet for sheet in workbook.iterfind(".//{*}sheet")}
    attributes = {name.rpartition("}")[2]: value for name, value in sheets[sheet_name].items()}
    return posixpath.normpath(posixpath.join("/xl", targets[attributes["id"]])).removeprefix("/")


def _iter_xlsx_rows(xml: bytes) -> Iterator[tuple[int, ElementTree.Element]]:
    row_number = 0
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row_number = int(element.get("r", row_number + 1))
            yield row_number - 1, element
            element.clear()


def _iter_formula_cells(row: ElementTree.Element) -> Iterator[tuple[int, ElementTree.Element]]:
    column_number = 0
    for cell in row:
        letters = cell.get("r", "").rstrip("0123456789")
        digits = (ord(letter) - ord("A") + 1 for letter in reversed(letters))
        column_number = sum(digit * 26**power for power, digit in enumerate(digits)) or column_number + 1
        if any(child.tag.endswith("}f") for child in cell):
            yield column_number - 1, cell


def _read_ods_markup(xml: bytes, sheet_name: str) -> SheetMarkup:
    markup, row_index = SheetMarkup(), 0
    for row in _iter_ods_rows(xml, sheet_name) if _ODS_FEATURES.search(xml) else ():
        row_count, column_index = int(row.get(_TABLE + "number-rows-repeated", 1)), 0
        if row.get(_TABLE + "visibility", "visible") != "visible":
            markup.hidden_rows.append(range(row_index, row_index + row_count))
        for cell in row:
            if (span := int(cell.get(_TABLE + "number-rows-spanned", 1))) > 1:
                markup.merged_ranges.append(((row_index, column_index), (row_index + span - 1, column_index)))
            if cell.get(_TABLE + "formula") and not cell.get(_OFFICE + "value-type") and not len(cell):
                markup.uncomputed_rows.setdefault(column_index, row_index)
            column_index += int(cell.get(_TABLE + "number-columns-repeated", 1))
        row_index += row_count
    return markup


def _iter_ods_rows(xml: bytes, sheet_name: str) -> Iterator[ElementTree.Element]:
    is_selected = False
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if event == "start" and element.tag == _TABLE + "table":
            is_selected = element.get(_TABLE + "name") == sheet_name
        elif event == "end" and element.tag == _TABLE + "table-row":
            if is_selected:
                yield element
            element.clear()


def _is_true(attribute: str | None) -> bool:
    return attribute in ("1", "true")
