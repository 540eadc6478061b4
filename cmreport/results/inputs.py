"""The provenance of the inputs, and what readers observed in them."""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

type SkipReason = Literal["backup", "uncommitted", "document", "hidden"]


class InputRecord(TypedDict):
    """A file with the hash of its bytes, or a query or frame with the hash of its counts."""

    path: str
    sha256: str
    bytes: int | None
    query: NotRequired[str]
    vars: NotRequired[dict[str, str]]
    delta_version: NotRequired[int]


class SkippedFile(TypedDict):
    """A file or directory under `path` that was not read."""

    path: str
    reason: SkipReason


class HiddenRows(TypedDict):
    """The number of counted rows that a worksheet hides, as a filter does."""

    path: str
    sheet: str
    count: int


class FileObservations(TypedDict):
    """The data for the findings about a source's files."""

    skipped_files: list[SkippedFile]
    hidden_rows: list[HiddenRows]


def merge_file_observations(parts: Sequence[FileObservations] = ()) -> FileObservations:
    return {
        "skipped_files": [file for part in parts for file in part["skipped_files"]],
        "hidden_rows": [rows for part in parts for rows in part["hidden_rows"]],
    }
