"""Writes files atomically, through hidden drafts."""

import os
import re
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import shutil

_DRAFT_NAME = re.compile(r"\.cmreport-[0-9a-f]{16}")
_MAX_DRAFT_AGE_SECONDS = 3600  # a draft exists only while finished bytes are written, which takes seconds


def make_draft_path(directory: Path) -> Path:
    return directory / f".cmreport-{os.urandom(8).hex()}"


def remove_draft(path: Path) -> None:
    """Remove a draft file or directory if possible. Windows refuses to remove read-only files."""
    with suppress(OSError):
        is_directory = stat.S_ISDIR(path.lstat().st_mode)
        for file in path.rglob("*") if is_directory else [path]:
            if file.is_file(follow_symlinks=False):
                file.chmod(stat.S_IRUSR | stat.S_IWUSR)
        if is_directory:
            shutil.rmtree(path)
        else:
            path.unlink()


def remove_stale_drafts(directory: Path) -> None:
    """Remove the drafts that killed builds left in `directory`."""
    for name in filter(_DRAFT_NAME.fullmatch, os.listdir(directory)):
        with suppress(OSError):  # its build has just renamed it, or another user owns it
            if time.time() - (directory / name).lstat().st_mtime > _MAX_DRAFT_AGE_SECONDS:
                # Renamed first, so that a suspended build cannot publish a partly removed draft.
                remove_draft((directory / name).rename(make_draft_path(directory)))


def write_durably(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Create `path` and fsync it, so that a power failure after a rename cannot leave it empty."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_directory(directory: Path) -> None:
    with suppress(OSError):  # unsupported on Windows and some network file systems
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def stage_files(directory: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Write all `files` as drafts, and rename them only if the block succeeds."""
    directory.mkdir(parents=True, exist_ok=True)
    remove_stale_drafts(directory)
    drafts = {name: make_draft_path(directory) for name in files}
    try:
        for name, draft in drafts.items():
            write_durably(draft, files[name])
            if (directory / name).exists():
                draft.chmod(stat.S_IMODE((directory / name).stat().st_mode))  # a private report stays private
        yield
        for name, draft in drafts.items():
            draft.replace(directory / name)
    finally:
        for draft in drafts.values():
            remove_draft(draft)
