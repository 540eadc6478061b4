"""Finds the selected fields in JSON records, which need not all have the same keys."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import convert_to_mask
from cmreport.readers.base import ColumnIndex, ColumnKind, ColumnSelection, ResolvedColumn, normalize_column_name
from cmreport.readers.json.chunks import Chunk, Record, iter_chunks
from cmreport.readers.storage.listed_file import FieldPath

_SAMPLE_RECORD_COUNT = 100
_SCALAR_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
_get_column_index = lru_cache(256)(ColumnIndex)


class JsonField(NamedTuple):
    path: FieldPath
    data_type: pa.DataType  # a guess; a chunk that contradicts it is parsed in Python
    column: ResolvedColumn


def find_fields(first_chunk: Chunk, selection: ColumnSelection) -> dict[str, JsonField]:
    """Sample the first records. Search the whole file only for a key that they lack."""
    file, samples = first_chunk.file, _FieldSamples()
    for record in first_chunk.iter_records(slice(_SAMPLE_RECORD_COUNT)):
        samples.add_record(record)
        if not selection.includes_all and samples.has_values(selection.kinds):
            break
    if samples.find_missing_keys(selection.required_keys):
        with file.reopen_text() as read:
            for chunk in iter_chunks(file, read):
                if not (missing_keys := samples.find_missing_keys(selection.required_keys)):
                    break
                pattern = "|".join(map(make_key_pattern, missing_keys))
                rows = np.flatnonzero(convert_to_mask(pc.match_substring_regex(chunk.slice_records(), pattern)))
                for record in chunk.iter_records(rows):
                    samples.add_record(record)
                    if not samples.find_missing_keys(missing_keys):
                        break
        if len(first_chunk.bounds[0]) == 1 and samples.has_nested_rows(selection.required_keys):
            raise CmreportError(
                "json-single-object",
                "this file is one JSON object that contains all rows. Save it as an array of objects, or with one "
                'object on each line; in pandas, pass orient="records".',
                location=file.display_path,
            )
    leaves = [*samples.leaves.values()]
    return {
        key: JsonField(path, _guess_type(value, selection.kinds.get(key), column.element), column)
        for key, column in selection.resolve_columns([*samples.leaves], file.display_path).items()
        for path, value in [leaves[column.position]]
    }


def make_key_pattern(key: str) -> str:
    """Return an RE2 pattern that matches at least each spelling of the last component of `key`."""
    name = re.sub(r"\[\d+\]$|[ _-]", "", key.rpartition(".")[2])
    characters = (
        re.escape(character) if character.isascii() and character.isprintable() else ".{1,12}" for character in name
    )
    return rf'(?i)[".#]\s*{"[ _-]*".join(characters)}(\[\d+\])?\s*"\s*:'


def get_field_value(record: Record, path: FieldPath) -> Any:
    """Return the value at `path`, or under another spelling of it, such as another letter case."""
    value: Any = record
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    if value is not None:
        return value
    leaves = dict(_iter_leaves(record))
    matches = _get_column_index(tuple(map(".".join, leaves))).find(normalize_column_name(".".join(path)))
    values = [*leaves.values()]
    return next((values[match.position] for match in matches if match.element is None), None)


def iter_leaf_values(record: Record) -> Iterator[Any]:
    return (value for _, value in _iter_leaves(record))


class _FieldSamples:
    def __init__(self) -> None:
        self.leaves: dict[str, tuple[FieldPath, Any]] = {}  # by dotted name: the path and a value

    def add_record(self, record: Record) -> None:
        known_keys = _get_column_index(tuple(self.leaves)).positions
        for path, value in sorted(_iter_leaves(record), key=lambda leaf: len(leaf[0])):
            name = ".".join(path)
            is_new = normalize_column_name(name) not in known_keys  # else an earlier record may spell it differently
            if self.leaves.get(name) in ((path, None), (path, [])) or (is_new and name not in self.leaves):
                self.leaves[name] = path, value

    def has_values(self, keys: Iterable[str]) -> bool:
        index = _get_column_index(tuple(name for name, (_, value) in self.leaves.items() if value not in (None, [])))
        return all(map(index.find, keys))

    def has_nested_rows(self, keys: Iterable[str]) -> bool:
        """Whether a missing key is inside an array of objects, or names an object with a member for each row."""
        names = [path[0] for path, _ in self.leaves.values()]
        for _, value in self.leaves.values():
            names += value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else ()
        return any(map(ColumnIndex(names).find, self.find_missing_keys(keys)))

    def find_missing_keys(self, keys: Iterable[str]) -> list[str]:
        index = _get_column_index(tuple(self.leaves))
        return [key for key in keys if not index.find(key)]


def _iter_leaves(record: Record, parent: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _iter_leaves(value, (*parent, name))
        else:
            yield (*parent, name), value


def _guess_type(value: Any, kind: ColumnKind | None, element: int | None = None) -> pa.DataType:
    if isinstance(value, list) or (value is None and (kind == "list" or element is not None)):
        item = value[0] if value and not isinstance(value[0], list) else None
        return pa.list_(_guess_type(item, "label" if kind == "list" else kind))
    if kind == "number" and type(value) in (int, type(None)):
        return pa.float64()
    return _SCALAR_TYPES.get(type(value), pa.string())
