"""One file that `path` selects."""

from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa

from cmreport.readers.storage.backends import Storage

type FieldPath = tuple[str, ...]  # a column's name, then the names of nested fields


class TableMembership(NamedTuple):
    """What a Delta table's log says about one of its files."""

    version: int
    field_paths: Mapping[str, FieldPath]  # the stored path of each of the table's columns; an older file may lack it
    live_rows: pa.BooleanArray | None  # the deletion vector; rows beyond its length are live


class ListedFile(NamedTuple):
    storage: Storage
    path: str
    display_path: str  # as the config spells it
    size: int
    partitions: Mapping[str, str]
    is_named: bool = False  # the config lists this very file
    table: TableMembership | None = None
