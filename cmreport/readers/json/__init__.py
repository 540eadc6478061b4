"""JSON Lines and JSON arrays. Arrow parses the selected fields; `json` parses chunks whose types or keys vary."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from cmreport.readers.arrays import build_array, get_nested_column
from cmreport.readers.base import Batch, BatchTask, ColumnSelection, PruningPredicate, normalize_column_name
from cmreport.readers.elements import extract_elements
from cmreport.readers.empty_rows import drop_empty_rows
from cmreport.readers.input_file import HashingStream, InputFile
from cmreport.readers.json.chunks import Chunk, iter_chunks
from cmreport.readers.json.fields import JsonField, find_fields, get_field_value, iter_leaf_values, make_key_pattern
from cmreport.readers.storage.listed_file import FieldPath

type Columns = dict[str, pa.Array]


def iter_batch_tasks(
    file: InputFile, stream: HashingStream, selection: ColumnSelection, predicates: Sequence[PruningPredicate]
) -> Iterator[BatchTask]:
    fields = None
    for chunk in iter_chunks(file, file.open_text(stream)):
        if fields is None:
            fields = find_fields(chunk, selection)
        yield partial(_parse_chunk, chunk, fields, selection)


def _parse_chunk(chunk: Chunk, fields: Mapping[str, JsonField], selection: ColumnSelection) -> Batch:
    columns, length = _parse_with_arrow(chunk, fields) or _parse_with_python(chunk, fields, selection)
    batch = extract_elements(Batch(columns, length, chunk.locate_row), {key: fields[key].column for key in fields})
    return drop_empty_rows(batch, selection, _iter_joined_values(chunk))


def _parse_with_arrow(chunk: Chunk, fields: Mapping[str, JsonField]) -> tuple[Columns, int] | None:
    data, schema = chunk.get_object_stream(), _make_struct({field.path: field.data_type for field in fields.values()})
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=pa.schema(schema), unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
        columns = {key: get_nested_column(table, field.path) for key, field in fields.items()}
    except pa.ArrowException, UnicodeEncodeError:
        return None
    if not fields or any(_may_have_other_spelling(chunk, columns[key], field.path) for key, field in fields.items()):
        return None
    return columns, len(table)


def _may_have_other_spelling(chunk: Chunk, column: pa.Array, path: FieldPath) -> bool:
    """Whether a record in which Arrow found no value may have the field under another key, such as in upper case."""
    if not column.null_count:
        return False
    if len(records := chunk.slice_records()) != len(column):
        return True
    records = records.filter(column.is_null())
    for name in path:
        loose_counts = pc.count_substring_regex(records, make_key_pattern(normalize_column_name(name)))
        exact_counts = pc.count_substring(records, json.dumps(name, ensure_ascii=False).encode())
        if pc.any(pc.greater(loose_counts, exact_counts)).as_py():
            return True
    return False


def _parse_with_python(
    chunk: Chunk, fields: Mapping[str, JsonField], selection: ColumnSelection
) -> tuple[Columns, int]:
    records = list(chunk.iter_records())
    columns = {
        key: build_array(
            [get_field_value(record, field.path) for record in records],
            allow_lists=selection.kinds.get(key) == "list" or field.column.element is not None,
        )
        for key, field in fields.items()
    }
    return columns, len(records)


def _iter_joined_values(chunk: Chunk) -> Iterator[pa.Array]:
    """Yield one column that is blank where all of a record's values are."""
    rows = (iter_leaf_values(record) for record in chunk.iter_records())
    yield pa.array(["x" if any(value is not None and str(value).strip() for value in row) else "" for row in rows])


def _make_struct(types: Mapping[FieldPath, pa.DataType]) -> pa.StructType:
    fields = []
    for name in dict.fromkeys(path[0] for path in types):
        nested_types = {path[1:]: data_type for path, data_type in types.items() if path[0] == name}
        fields.append(pa.field(name, nested_types[()] if () in nested_types else _make_struct(nested_types)))
    return pa.struct(fields)
