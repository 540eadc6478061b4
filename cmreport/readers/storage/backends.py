"""The three operations that readers need from a filesystem: look up, list and open."""

import os
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
lazy from pyarrow import fs

from cmreport.exceptions import CmreportError, ConfigKey, InfrastructureError

type EntryType = Literal["file", "directory", "special", "dangling"]

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+://)(?P<credentials>[^@:/]*:[^@]*@)?(?P<host>[^/?]*)(?P<path>.*?)", re.I)
_URL_OPTIONS = re.compile(r"\?\w+=[^?]*$")


class Entry(NamedTuple):
    path: str  # absolute, with forward slashes and with links resolved
    type: EntryType
    size: int = 0


class DirectoryTree(ABC):
    @abstractmethod
    def get_entry(self, path: str) -> Entry | None:
        """Return None where `path` does not exist."""

    @abstractmethod
    def list_directory(self, path: str) -> dict[str, Entry]:
        """Return the directory's entries by name."""


class Storage(DirectoryTree):
    is_local: bool

    @abstractmethod
    def open_file(self, path: str) -> pa.NativeFile: ...

    @abstractmethod
    def get_version(self, file: pa.NativeFile) -> object:
        """Return a value that identifies the content of a file that has just been opened."""

    def get_current_version(self, path: str, file: pa.NativeFile) -> object:
        return self.get_version(file)

    @abstractmethod
    def get_url(self, path: str) -> str: ...

    @contextmanager
    def convert_errors(self, display_path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error_type = CmreportError if self.is_local else InfrastructureError
            reason = os.strerror(error.errno) if error.errno else str(error).rstrip(". \n")
            raise error_type("path-unreadable", t"cannot read this path: {reason}.", location=display_path) from None


@dataclass(frozen=True)
class LocalStorage(Storage):
    """Uses `os`, because pyarrow's LocalFileSystem omits dangling links from a listing."""

    is_local = True

    def get_entry(self, path: str) -> Entry | None:
        try:
            return self._make_entry(Path(os.path.realpath(path)).as_posix())
        except FileNotFoundError, NotADirectoryError, ValueError:
            return Entry(path, "dangling") if os.path.islink(path) else None

    def list_directory(self, path: str) -> dict[str, Entry]:
        with os.scandir(path) as children:
            entries = {
                child.name: (self.get_entry if child.is_symlink() else self._make_entry)(join_path(path, child.name))
                for child in children
            }
        return {name: entry for name, entry in entries.items() if entry}

    def _make_entry(self, path: str) -> Entry:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return Entry(path, "directory")
        return Entry(path, "file" if stat.S_ISREG(status.st_mode) else "special", status.st_size)

    def open_file(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path))

    def get_version(self, file: pa.NativeFile) -> object:
        status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns

    def get_url(self, path: str) -> str:
        return path


class ObjectStorage(Storage):
    is_local = False

    def __init__(self, filesystem: fs.FileSystem, root_path: str, root_url: str, has_url_options: bool) -> None:
        self.filesystem, self.root_path, self.root_url = filesystem, root_path, root_url
        self.has_url_options = has_url_options

    def get_entry(self, path: str) -> Entry | None:
        return self._make_entry(self.filesystem.get_file_info(path))

    def list_directory(self, path: str) -> dict[str, Entry]:
        children = self.filesystem.get_file_info(fs.FileSelector(path))
        # A directory hides the empty marker object of the same name that some writers create.
        children.sort(key=lambda info: not info.is_file)
        return {info.base_name: entry for info in children if (entry := self._make_entry(info))}

    def _make_entry(self, info: fs.FileInfo) -> Entry | None:
        if info.type == fs.FileType.NotFound:
            return None
        return Entry(info.path, "file", info.size) if info.is_file else Entry(info.path, "directory")

    def open_file(self, path: str) -> pa.NativeFile:
        return self.filesystem.open_input_file(path)

    def get_version(self, file: pa.NativeFile) -> object:
        return file.size(), file.metadata()  # with the ETag

    def get_current_version(self, path: str, file: pa.NativeFile) -> object:
        with self.open_file(path) as current:
            return self.get_version(current)

    def get_url(self, path: str) -> str:
        return self.root_url + path.removeprefix(self.root_path)


class Root(NamedTuple):
    """The directory that a pattern is relative to."""

    storage: Storage
    path: str
    display_prefix: str


def join_path(directory: str, name: str) -> str:
    return f"{directory.removesuffix('/')}/{name}" if directory and name else directory or name


def split_pattern(pattern: str, base_directory: Path, key: ConfigKey) -> tuple[Root, tuple[str, ...]]:
    """Return the root of a `path` value, and its components below that root. No credential is in either."""
    if pattern.startswith("file://"):
        pattern = unquote(pattern.removeprefix("file://"))
    options = match[0] if (match := _URL_OPTIONS.search(pattern)) else ""
    if url := _URL.fullmatch(pattern.removesuffix(options)):
        return _open_object_store(url, options, key), tuple(filter(None, url["path"].split("/")))
    path = Path(pattern)
    if pattern.startswith("~/"):
        return Root(LocalStorage(), Path.home().as_posix(), "~"), path.parts[1:]
    if path.anchor:
        anchor = Path(path.anchor).as_posix()
        return Root(LocalStorage(), anchor, anchor), path.parts[1:]
    return Root(LocalStorage(), base_directory.absolute().as_posix(), ""), path.parts


def _open_object_store(url: re.Match[str], options: str, key: ConfigKey) -> Root:
    root_url, credentials = url["scheme"] + url["host"], url["credentials"] or ""
    try:
        filesystem, path = fs.FileSystem.from_uri(f"{url['scheme']}{credentials}{url['host']}/{options}")
    except (OSError, ValueError, ImportError, pa.ArrowException) as error:
        reason = "check the URL's options and credentials" if credentials or options else str(error).rstrip(". ")
        raise CmreportError(
            "storage-url-invalid", t"cannot open {root_url:quoted} with pyarrow.fs: {reason}.", key=key
        ) from None
    path = path.rstrip("/") or "/"
    return Root(ObjectStorage(filesystem, path.rstrip("/"), root_url, bool(credentials or options)), path, root_url)
