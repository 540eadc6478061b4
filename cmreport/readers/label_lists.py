"""Reads a column whose cells are lists of labels: arrays, lists as text, or separated text."""

import csv
import json
import re
from ast import literal_eval
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.config.limits import MAX_CLASSES
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import MISSING_WORDS
from cmreport.readers.arrays import cast_to_text, decode_array, encode_dictionary
from cmreport.readers.base import Batch, normalize_column_name
from cmreport.readers.fingerprints import get_text_buffers
from cmreport.readers.splitting import split_texts

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"(?:np\.\w+\()?({_QUOTED}|-?\d+(?:\.\d*)?|True|False|None|nan)\)?", re.DOTALL)
_LITERAL_ITEMS = re.compile(rf"(?:{_ITEM.pattern}(?:[,\s]+|$))*", re.DOTALL)  # NumPy omits the commas
_ITEMS = rf"\s*({_ITEM.pattern}([,\s]+{_ITEM.pattern})*[,\s]*)?"
_LITERAL_LIST = rf"(?s)^\s*(\[{_ITEMS}\]|\({_ITEMS}\)|\{{{_ITEMS}\}})\s*$"
_ITEM_MARK = "\x1f"
_LIST_START = r"^\s*(set\(|[\[({])"
_LIST_OF_TEXT = pa.list_(pa.string())


def read_label_lists(batch: Batch, name: str, separator: str | None) -> pa.Array:
    """Return a list array with one list for each row; a null cell stays null."""
    array = decode_array(batch.columns[normalize_column_name(name)])
    if pa.types.is_nested(array.type):
        if not hasattr(array.type, "value_type") or pa.types.is_nested(array.type.value_type):
            raise CmreportError(
                "label-list-invalid",
                t"the column {name:quoted} holds records or nested lists, where a list of labels is needed.",
                location=batch.locate(0),
            )
        return array
    texts = array if array.type == pa.string() else pc.if_else(array.is_valid(), cast_to_text(array), None)
    if separator and not _has_list_syntax(texts):
        return split_texts(texts, separator)
    encoded = texts.dictionary_encode()
    lists = _parse_cells(encoded.dictionary, separator)
    if lists.null_count:
        index = pc.index(lists.is_null(), True).as_py()
        text = encoded.dictionary[index].as_py()
        raise CmreportError(
            "label-list-invalid",
            t"{text:quoted} in column {name:quoted} is not a complete list. If the cells hold labels as "
            t'plain text, set the text that separates them, as in label_separator: "|".',
            location=batch.locate(pc.index(encoded.indices, index).as_py()),
        )
    return lists.take(encoded.indices)


def _parse_cells(cells: pa.Array, separator: str | None) -> pa.Array:
    """Return the labels of each cell, or null if it is malformed."""
    is_literal = pc.and_not(pc.match_substring_regex(cells, _LITERAL_LIST), pc.match_substring(cells, _ITEM_MARK))
    try:
        literal_lists = _parse_literal_lists(cells.filter(is_literal))
    except ValueError, SyntaxError:  # an invalid escape sequence, whose cell the other parser finds
        is_literal, literal_lists = pa.repeat(False, len(cells)), pa.array([], _LIST_OF_TEXT)
    other_lists = [_parse_cell(text, separator) for text in cells.filter(pc.invert(is_literal)).to_pylist()]
    lists = pa.concat_arrays([pa.array(other_lists, _LIST_OF_TEXT), literal_lists])
    return lists.take(np.argsort(pc.sort_indices(is_literal), kind="stable"))


def _parse_literal_lists(cells: pa.Array) -> pa.Array:
    """Cells rarely repeat but items do, so Arrow cuts the cells before each item, and Python parses distinct parts."""
    parts = split_texts(pc.replace_substring_regex(cells, f"(?s){_ITEM.pattern}", rf"{_ITEM_MARK}\0"), _ITEM_MARK)
    codes, distinct = encode_dictionary(parts.values)
    labels = pa.array([*map(_parse_leading_item, distinct.to_pylist())], pa.string())
    lists = pc.list_slice(pa.ListArray.from_arrays(parts.offsets, codes), 1)  # part 0 is the opening bracket
    return pa.ListArray.from_arrays(lists.offsets, labels.take(lists.values))


@lru_cache(4 * MAX_CLASSES)
def _parse_leading_item(text: str) -> str | None:
    item = _ITEM.match(text)
    return item and _parse_list(f"[{item[1]}]", allows_bare_items=False)[0]


def _has_list_syntax(texts: pa.Array) -> bool:
    """Search the bytes first, which is much faster than the pattern."""
    data = get_text_buffers(texts)[1].tobytes()
    return any(bracket in data for bracket in b"[({") and pc.any(pc.match_substring_regex(texts, _LIST_START)).as_py()


def _parse_cell(text: str, separator: str | None) -> list[str | None] | None:
    """Return the labels in `text`, or None if it is malformed."""
    stripped = text.strip()
    if stripped == "set()":
        return []
    if stripped[:1] + stripped[-1:] in ("[]", "()", "{}"):
        with suppress(ValueError, SyntaxError, RecursionError):
            return _parse_list(stripped, allows_bare_items=not separator or separator.strip() in ("", ","))
    if re.match(r"""[\[({]\s*['"]""", stripped):  # a truncated list, not a label in brackets
        return None
    if separator:
        return [*text.split(separator)]
    return [text] if stripped.casefold() in MISSING_WORDS else None


def _parse_list(text: str, allows_bare_items: bool) -> list[str | None]:
    """Parse JSON, a Python or NumPy literal, or bare items as Spark and PostgreSQL write them."""
    items = text[1:-1].strip()
    if text[0] == "[":
        with suppress(ValueError):
            values = json.loads(text)
            if not any(isinstance(value, list | dict) for value in values):
                return [None if value is None else str(value) for value in values]
    if _LITERAL_ITEMS.fullmatch(items):
        return [*map(_parse_literal, _ITEM.findall(items))]
    if not allows_bare_items or text[0] == "(" or re.search(r"""^'|[][{}]|": """, items):
        raise ValueError(f"{text!r} is not a list of labels.")
    return [*next(csv.reader([items.replace("\n", " ")], skipinitialspace=True, escapechar="\\"))]


def _parse_literal(item: str) -> str | None:
    return literal_eval(item) if item[0] in "'\"" else None if item == "None" else item.rstrip(".")
