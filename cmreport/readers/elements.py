"""Extracts one element of an array column, for references such as `probability[1]`."""

import json
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import MISSING_WORDS
from cmreport.readers.arrays import cast_to_text, convert_to_mask, decode_array, format_cell
from cmreport.readers.base import Batch, ResolvedColumn
from cmreport.utils.array_types import IntArray, Mask

_SPARK_VECTOR_FIELDS = ["type", "size", "indices", "values"]


def extract_elements(batch: Batch, columns: Mapping[str, ResolvedColumn]) -> Batch:
    """Replace each array column of `batch` that `columns` indexes by that element."""
    for key, column in columns.items():
        if column.element is not None:
            array = batch.columns[key]
            batch.columns[key], is_invalid = get_elements_and_errors(array, column.element)
            if is_invalid.any():
                raise CmreportError(
                    "element-not-found",
                    t"there is no element {key:quoted} in this row: the value is no array, or a shorter one. "
                    t"Indexes start at 0.",
                    location=batch.locate(int(is_invalid.argmax())),
                )
    return batch


def get_elements_and_errors(array: pa.Array, index: int) -> tuple[pa.Array, Mask]:
    """Return each row's element, and the rows that have a value but no such element. Null and [] give null."""
    array = array.storage if isinstance(array.type, pa.BaseExtensionType) else decode_array(array)
    if pa.types.is_struct(array.type) and array.type.names == _SPARK_VECTOR_FIELDS:
        return _get_vector_elements_and_errors(array, index)
    if pa.types.is_struct(array.type) or pa.types.is_map(array.type):
        return pa.nulls(len(array)), convert_to_mask(array.is_valid())
    is_no_array = np.zeros(len(array), bool)
    if not pa.types.is_nested(array.type):
        array, is_no_array = _parse_lists_and_errors(pc.utf8_trim_whitespace(cast_to_text(array)))
    lengths = _get_list_lengths(array)
    positions = pa.array(lengths.cumsum() - lengths + index, mask=lengths <= index)
    return decode_array(array.flatten()).take(positions), is_no_array | ((lengths > 0) & (lengths <= index))


def _get_list_lengths(lists: pa.Array) -> IntArray:
    return np.from_dlpack(pc.list_value_length(lists).fill_null(0))


def _get_vector_elements_and_errors(vectors: pa.Array, index: int) -> tuple[pa.Array, Mask]:
    """Spark ML stores a vector as a struct. A sparse one, of type 0, omits its zeros."""
    vector_types, sizes, indices, values = vectors.flatten()
    dense_elements, is_too_short = get_elements_and_errors(values, index)
    is_sparse, is_requested = pc.equal(vector_types, 0), pc.equal(indices.flatten(), index)
    rows = np.repeat(np.arange(len(vectors)), _get_list_lengths(indices))[convert_to_mask(is_requested)]
    sparse_elements = np.zeros(len(vectors))
    sparse_elements[rows] = values.filter(is_sparse).flatten().filter(is_requested).to_numpy()
    is_invalid = np.where(convert_to_mask(is_sparse), convert_to_mask(pc.less_equal(sizes, index)), is_too_short)
    return pc.if_else(is_sparse, pa.array(sparse_elements), dense_elements), is_invalid


def _parse_lists_and_errors(text: pa.Array) -> tuple[pa.Array, Mask]:
    """Read JSON arrays, and unquoted ones as NumPy and PostgreSQL print them. Also return the rows of other text."""
    if convert_to_mask(pc.match_substring_regex(text, "[\"']")).any():
        lists = pa.array([_parse_json_list(value) for value in text.to_pylist()], pa.list_(pa.string()))
    else:
        items = pc.struct_field(pc.extract_regex(text, r"^[\[{(]\s*(?P<items>[^\[\]{}()]*?)\s*[\]})]$"), 0)
        is_numpy = pc.match_substring_regex(items, r"^(([-+.\d][^\s,]*|True|False|nan)(\s+|$))*$")
        lists = pc.if_else(is_numpy, pc.ascii_split_whitespace(items), pc.split_pattern(items, ","))
    return lists, convert_to_mask(lists.is_null()) & ~convert_to_mask(
        pc.is_in(pc.ascii_lower(text), pa.array([*MISSING_WORDS]))
    )


def _parse_json_list(text: str) -> list[str | None] | None:
    try:
        items = json.loads(text)
    except ValueError, RecursionError:
        return None
    return [None if item is None else format_cell(item) for item in items] if isinstance(items, list) else None
