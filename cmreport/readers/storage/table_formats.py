"""Detects the directories whose log, not whose listing, says which files hold the current rows."""

import json
import re
from collections.abc import Callable, Collection
from urllib.parse import unquote

from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.readers.storage.backends import DirectoryTree, Storage, join_path

type CommitCheck = Callable[[str], bool]  # whether the file at a path is committed

_LOG_DIRECTORIES = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata": "Iceberg", "_spark_metadata": "Spark"}
_ICEBERG_METADATA = re.compile(r"version-hint\.text|(v\d+|\d+-[-\da-f]+)(\.gz)?\.metadata\.json(\.gz)?")
_TRANSACTION_ID = re.compile(r"-tid-(\d+)-")


def detect_table_format(storage: DirectoryTree, directory: str, names: Collection[str] | None = None) -> str | None:
    """Return the table format whose root is `directory`. `names` is its listing, where that is known."""
    for name, table_format in _LOG_DIRECTORIES.items():
        if names is not None and name not in names:
            continue
        log = storage.get_entry(join_path(directory, name))
        if log is None or log.type != "directory":
            continue
        if table_format != "Iceberg" or any(map(_ICEBERG_METADATA.fullmatch, storage.list_directory(log.path))):
            return table_format
    return None


def make_table_error(table_format: str, directory: str, file_path: str, key: ConfigKey) -> CmreportError:
    table_name = directory.rpartition("/")[2]
    remedy = (
        "Set the source's path to the table's root directory, and select rows with where or window."
        if table_format == "Delta"
        else "Read it through its catalog, with spark.table or sql."
    )
    return CmreportError(
        "table-format-files",
        t"{file_path} is a file of the {table_format} table {table_name:quoted}, whose files also hold deleted and "
        t"replaced rows. {remedy}",
        key=key,
    )


def load_spark_log(storage: Storage, directory: str) -> CommitCheck:
    """Read the `_spark_metadata` log of a streaming sink. Its paths are absolute, and the sink may have moved."""
    paths_by_name: dict[str, list[str]] = {}
    for name, entry in storage.list_directory(join_path(directory, "_spark_metadata")).items():
        if re.fullmatch(r"\d+(\.compact)?", name):
            for line in _read_file(storage, entry.path).splitlines()[1:]:
                path = unquote(_parse_log_field(line, "path", f"_spark_metadata/{name}"))
                paths_by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def is_committed(path: str) -> bool:
        candidates = paths_by_name.get(path.rpartition("/")[2], ())
        return any(candidate.endswith(path.removeprefix(directory)) for candidate in candidates)

    return is_committed


def find_uncommitted_names(storage: Storage, directory: str, names: Collection[str]) -> set[str]:
    """Return the files that Databricks' `_started_ID` and `_committed_ID` markers show as unfinished or replaced."""
    if not any(name.startswith(("_started_", "_committed_")) for name in names):
        return set()
    commits = [name for name in names if re.fullmatch(r"_committed_\d+", name)]
    uncommitted = {
        name
        for name in names
        if (match := _TRANSACTION_ID.search(name))
        and f"_started_{match[1]}" in names
        and f"_committed_{match[1]}" not in names
    }
    for name in commits:
        uncommitted.update(_parse_log_field(_read_file(storage, join_path(directory, name)), "removed", name))
    return uncommitted


def _read_file(storage: Storage, path: str) -> bytes:
    with storage.open_file(path) as file:
        return file.read()


def _parse_log_field(record: bytes, field: str, location: str) -> str:
    try:
        return json.loads(record)[field]
    except ValueError, KeyError, TypeError:
        raise CmreportError(
            "commit-log-damaged", "this commit log is damaged, so the committed files are unknown.", location=location
        ) from None
