"""Lists the files of a Delta table's current version. The Parquet reader reads and hashes them."""

from collections.abc import Iterator
from datetime import date
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
lazy import deltalake
lazy from deltalake.exceptions import DeltaError

from cmreport.exceptions import CmreportError, require_extra
from cmreport.readers.storage.backends import ObjectStorage, Storage, join_path
from cmreport.readers.storage.listed_file import FieldPath, ListedFile, TableMembership

_SUPPORTED_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck"),
    *("variantType", "variantType-preview", "typeWidening-preview"),
}


def list_delta_files(storage: Storage, path: str, display_path: str) -> list[ListedFile]:
    require_extra("deltalake", "delta")
    if isinstance(storage, ObjectStorage) and storage.has_url_options:
        raise CmreportError(
            "delta-unsupported",
            "a Delta table takes its credentials and endpoint from environment variables, not from the URL.",
            location=display_path,
        )
    try:
        # allow_http has an effect only where the endpoint variable names an http:// URL.
        table = deltalake.DeltaTable(storage.get_url(path), storage_options={"allow_http": "true"})
        if features := sorted(set(table.protocol().reader_features or ()) - _SUPPORTED_FEATURES):
            raise CmreportError(
                "delta-unsupported",
                t"this Delta table needs the reader features {features:list}. Read it with spark.table or sql.",
                location=display_path,
            )
        return list(_iter_files(table, storage, path, display_path))
    except (DeltaError, OSError) as error:
        reason = " ".join(str(error).split())[:300].rstrip(".")
        raise CmreportError(
            "delta-log-unreadable", t"cannot read this Delta table's log: {reason}.", location=display_path
        ) from None


def _iter_files(table: deltalake.DeltaTable, storage: Storage, path: str, display_path: str) -> Iterator[ListedFile]:
    actions, version = pa.table(table.get_add_actions()), table.version()
    partition_columns = table.metadata().partition_columns
    fields = [field for field in table.schema().fields if field.name not in partition_columns]
    field_paths = {".".join(name): stored for name, stored in sorted(_iter_field_paths(fields), key=_get_depth_key)}
    live_rows = _load_live_row_masks(table) if "deletion_vector" in actions.column_names else {}
    for action in actions.select({"path", "size_bytes", "partition"}.intersection(actions.column_names)).to_pylist():
        relative_path = unquote(action["path"])
        if "://" in relative_path or relative_path.startswith(("/", "file:", "../")):
            raise CmreportError(
                "delta-unsupported",
                "this Delta table refers to files outside its directory, as a shallow clone does. "
                "Read it with spark.table or sql.",
                location=display_path,
            )
        yield ListedFile(
            storage,
            join_path(path, relative_path),
            join_path(display_path, relative_path),
            action["size_bytes"],
            {name: _format_partition_value(action["partition"][name]) for name in partition_columns},
            is_named=True,
            table=TableMembership(version, field_paths, live_rows.get(relative_path.rpartition("/")[2])),
        )


def _get_depth_key(paths: tuple[FieldPath, FieldPath]) -> int:
    """Sort nested fields first, so that a column named `a.b` replaces the field of that name."""
    return -len(paths[0])


def _iter_field_paths(fields: list[Any]) -> Iterator[tuple[FieldPath, FieldPath]]:
    """Yield each field's path in the table and in the files, which differ under column mapping."""
    for field in fields:
        stored_name = field.metadata.get("delta.columnMapping.physicalName", field.name)
        yield (field.name,), (stored_name,)
        for path, stored_path in _iter_field_paths(getattr(field.type, "fields", [])):
            yield (field.name, *path), (stored_name, *stored_path)


def _load_live_row_masks(table: deltalake.DeltaTable) -> dict[str, pa.BooleanArray]:
    """Return the masks of live rows by file name, which contains a UUID."""
    vectors = pa.table(table.deletion_vectors())
    names = [unquote(url).rpartition("/")[2] for url in vectors["filepath"].to_pylist()]
    return {name: vector.values for name, vector in zip(names, vectors["selection_vector"], strict=True)}


def _format_partition_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.isoformat() if isinstance(value, date) else str(value)
