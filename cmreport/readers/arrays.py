"""Converts Arrow arrays of any type to the text and the codes that counting needs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.readers.base import Batch, normalize_column_name
from cmreport.readers.storage.listed_file import FieldPath
from cmreport.utils.array_types import Mask
from cmreport.utils.categorical import CategoricalArray

_SAMPLE_SIZE = 2000  # enough for the days of a few years to recur


def build_array(values: Sequence[Any], allow_lists: bool = False) -> pa.Array:
    """Return a typed array where the values' types agree, else text, so that 1 and "1" are one label.

    With `allow_lists`, a list among other values becomes JSON text. Without, `get_scalar_column` finds its row.
    """
    types = set(map(type, values)) - {type(None)}
    if types == {list}:
        offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
        items = build_array([item for value in values for item in value or ()])
        return pa.ListArray.from_arrays(offsets, items, mask=pa.array([value is None for value in values]))
    if dict in types or (list in types and not allow_lists):
        return pa.array([{} if type(value) in (list, dict) else None for value in values], pa.struct([]))
    if types == {date, datetime}:  # a workbook gives a time at midnight as a date
        return pa.array([datetime.combine(value, time()) if type(value) is date else value for value in values])
    if len(types) == 1 and types <= {str, bool, float, date, datetime}:
        with suppress(UnicodeEncodeError):  # half a surrogate pair, as in truncated JSON text
            return pa.array(values)
    texts = (None if value is None else format_cell(value).encode(errors="backslashreplace") for value in values)
    return pa.array(texts, pa.string())


def format_cell(value: object) -> str:
    if isinstance(value, float) and abs(value) < 2**53 and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return json.dumps(value, default=str)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def convert_to_mask(flags: pa.Array) -> Mask:
    """Return a Boolean array in NumPy, with False for null."""
    return np.from_dlpack(flags.fill_null(False).cast(pa.uint8())).view(bool)


def combine_chunks(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def list_field_paths(fields: Sequence[pa.Field]) -> dict[str, FieldPath]:
    """Return every column and nested field by its dotted name; a column named `a.b` takes precedence."""
    paths: dict[str, FieldPath] = {}
    for path in sorted(_iter_field_paths(fields), key=len):
        paths.setdefault(".".join(path), path)
    return paths


def _iter_field_paths(fields: Sequence[pa.Field], parent: FieldPath = ()) -> Iterator[FieldPath]:
    for field in fields:
        yield (*parent, field.name)
        if pa.types.is_struct(field.type):
            yield from _iter_field_paths(list(field.type), (*parent, field.name))


def is_pandas_index(name: str) -> bool:
    """Whether `name` is the one under which pandas stores an unnamed index."""
    return name.startswith("__index_level_")


def get_nested_column(table: pa.Table, path: FieldPath) -> pa.Array:
    column = combine_chunks(table.column(path[0]))
    if path[1:]:
        column = pc.struct_field(column, list(path[1:]))
    plain_type = _replace_view_types(column.type)
    return column if plain_type == column.type else column.cast(plain_type)


def _replace_view_types(data_type: pa.DataType) -> pa.DataType:
    """Arrow's `take` has no kernel for the view types, which Polars exports."""
    if pa.types.is_large_list(data_type):
        return pa.large_list(data_type.value_field.with_type(_replace_view_types(data_type.value_type)))
    if pa.types.is_string_view(data_type):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(data_type) else data_type


def get_scalar_column(batch: Batch, name: str) -> pa.Array:
    array = batch.columns[normalize_column_name(name)]
    if not pa.types.is_nested(array.type):
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), pa.string())
    raise CmreportError(
        "column-nested",
        t"{name:quoted} holds a list or a record, where one value is needed. Name an element as a[0] or a field "
        t"as a.b, or set task: multilabel for lists of labels.",
        location=batch.locate(pc.index(array.is_valid(), True).as_py()),
    )


def decode_array(array: pa.Array) -> pa.Array:
    """Return `array` without the encodings that some Arrow kernels reject."""
    if isinstance(array.type, pa.BaseExtensionType):
        return build_array(array.to_pylist())
    if pa.types.is_dictionary(array.type):
        return decode_array(array.dictionary).take(array.indices)
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def cast_to_text(array: pa.Array) -> pa.Array:
    """Return "" for null and NaN, and "6" for 6.0."""
    array = decode_array(array)
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), pa.scalar(None, array.type), array)
        doubles = array.cast(pa.float64())
        if pc.all(pc.and_(pc.equal(pc.trunc(doubles), doubles), pc.less(pc.abs(doubles), 2.0**53))).as_py():
            array = doubles.cast(pa.int64())  # Arrow formats large floats with an exponent
    text = _cast_binary_to_text(array) if _is_binary(array.type) else array.cast(pa.string())
    if pa.types.is_decimal(array.type):
        text = pc.replace_substring_regex(text, r"^(0)E-\d+$|^(-?\d+)\.0+$", r"\1\2")
    return text.fill_null("") if text.null_count else text


def _is_binary(data_type: pa.DataType) -> bool:
    return data_type in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(data_type)


def _cast_binary_to_text(array: pa.Array) -> pa.Array:
    try:
        return array.cast(pa.large_binary()).cast(pa.string())
    except pa.ArrowInvalid:  # such as the bytes of a UUID
        return build_array(array.to_pylist())


def encode_dictionary(array: pa.Array) -> tuple[Any, pa.Array]:
    """Return the codes and the distinct values, with null as one more value."""
    if not pa.types.is_dictionary(array.type):
        array = decode_array(array)
        array = (cast_to_text(array) if array.type in (pa.null(), pa.float16()) else array).dictionary_encode()
    codes, values = array.indices, decode_array(array.dictionary)
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(values))
        values = pa.concat_arrays([values, pa.nulls(1, values.type)])
    return np.from_dlpack(codes), values


def is_repetitive(array: pa.Array) -> bool:
    """Estimate from the first rows whether it is faster to process only the distinct values."""
    sample = array[:_SAMPLE_SIZE]
    return pa.types.is_dictionary(array.type) or 2 * len(encode_dictionary(sample)[1]) <= len(sample)


def read_labels(batch: Batch, name: str) -> CategoricalArray:
    key = normalize_column_name(name)
    if key not in batch.encoded_labels:
        codes, values = encode_dictionary(get_scalar_column(batch, name))
        batch.encoded_labels[key] = CategoricalArray(codes, cast_to_text(values).to_pylist())
    return batch.encoded_labels[key]
