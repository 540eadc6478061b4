"""One input file, hashed as it is read."""

import hashlib
import io
import re
from collections.abc import Buffer, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

import pyarrow as pa

from cmreport.config import InputConfig
from cmreport.exceptions import CmreportError
from cmreport.readers.storage.listed_file import ListedFile
from cmreport.results.inputs import HiddenRows

type ProgressCallback = Callable[[int], object]

CHUNK_BYTES = 4 << 20
MAX_ROW_BYTES = 64 << 20
_COMPRESSED_READ_BYTES = 1 << 20
_DECOMPRESSORS = {  # by signature, since streaming services write compressed objects without an extension
    rb"\x1f\x8b": "isal.igzip",
    rb"\x28\xb5\x2f\xfd|.\x2a\x4d\x18": "compression.zstd",
    rb"BZh\d(1AY&|\x17)": "compression.bz2",
    rb"\xfd7zXZ": "compression.lzma",
}


class ReadFunction(Protocol):
    def __call__(self, size: int, /, prefix: bytes = b"") -> bytes:
        """Return `prefix`, an unused end of the previous result, and then `size` bytes; fewer only at the end."""


class HashingStream(io.RawIOBase):
    """Reads `source` from start to end with positional reads, so that Arrow can read it at the same time."""

    def __init__(self, source: pa.NativeFile, listed: ListedFile, on_progress: ProgressCallback | None = None) -> None:
        self.source, self.size, self.position = source, source.size(), 0
        self.digest, self._listed, self._on_progress = hashlib.sha256(), listed, on_progress
        self.signature = self._read_at(0, 8)

    def readable(self) -> bool:
        return True

    def find_decompressor(self) -> str | None:
        return next((name for pattern, name in _DECOMPRESSORS.items() if re.match(pattern, self.signature)), None)

    def _read_at(self, position: int, size: int) -> bytes:
        size = min(size, self.size - position)
        with self._listed.storage.convert_errors(self._listed.display_path):
            return self.source.read_at(size, position) if size > 0 else b""

    def read(self, size: int = -1, /, prefix: bytes = b"") -> bytes:
        """Reading the short `prefix` again is cheaper than copying a chunk to prepend it."""
        data = self._read_at(self.position - len(prefix), len(prefix) + (self.size if size < 0 else size))
        new_bytes = memoryview(data)[len(prefix) :]
        self.position += len(new_bytes)
        self.digest.update(new_bytes)
        if self._on_progress:
            self._on_progress(len(new_bytes))
        return data if data.startswith(prefix) else prefix + new_bytes

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def read_remainder(self) -> None:
        while not self.closed and self.read(CHUNK_BYTES):
            pass


@dataclass
class InputFile:
    listed: ListedFile
    config: InputConfig
    is_named: bool = False  # some entry of `path` lists this very file
    sha256: str = ""  # empty until the file has been read to its end
    size: int = 0
    hidden_rows: HiddenRows | None = None

    @property
    def display_path(self) -> str:
        return self.listed.display_path

    @contextmanager
    def open_source(self) -> Iterator[pa.NativeFile]:
        """Open the file, and raise if it changes inside the block."""
        storage, path = self.listed.storage, self.listed.path
        with storage.convert_errors(self.display_path), storage.open_file(path) as source:
            version = storage.get_version(source)
            yield source
            if storage.get_current_version(path, source) != version:
                raise self._make_changed_error()

    def load_source(self) -> pa.NativeFile:
        """Return the whole file in memory."""
        with self.open_source() as source:
            return pa.BufferReader(source.read())

    @contextmanager
    def record_hash(self, source: pa.NativeFile, on_progress: ProgressCallback | None) -> Iterator[HashingStream]:
        """Record the hash of the very bytes that the block reads, and of any that it leaves unread."""
        stream = HashingStream(source, self.listed, on_progress)
        yield stream
        stream.read_remainder()
        digest = stream.digest.hexdigest()
        if self.sha256 not in ("", digest) or stream.position != stream.size:
            raise self._make_changed_error()
        self.sha256, self.size = digest, stream.size

    def open_text(self, raw: HashingStream) -> ReadFunction:
        """Return a `read` function that gives UTF-8, whatever the file's compression and encoding."""
        stream: Any = raw
        if module_name := raw.find_decompressor():
            stream = import_module(module_name).open(io.BufferedReader(raw, _COMPRESSED_READ_BYTES))
        if self.config.encoding.lower().replace("-", "").replace("_", "") not in ("utf8", "utf8sig"):
            stream = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), self.config.encoding, "utf-8")

        def read_text(size: int, /, prefix: bytes = b"") -> bytes:
            try:
                return prefix + stream.read(size)
            except UnicodeError:
                raise self.make_encoding_error(self.display_path) from None
            except CmreportError, MemoryError:
                raise
            except Exception as error:  # the decompressors' errors share no base class
                raise CmreportError(
                    "compression-damaged",
                    t"this compressed file is truncated or corrupt ({error}). Get a complete copy.",
                    location=self.display_path,
                ) from None

        return raw.read if stream is raw else read_text

    @contextmanager
    def reopen_text(self) -> Iterator[ReadFunction]:
        with self.open_source() as source:
            yield self.open_text(HashingStream(source, self.listed))

    def locate_byte(self, offset: int) -> str:
        """Return `file:line` for an offset in the text. It reads again, so a valid file never counts its lines."""
        line, previous = 1, b""
        with self.reopen_text() as read:
            while offset > 0 and (data := read(min(offset, CHUNK_BYTES))):
                line += count_line_ends(previous + data) - count_line_ends(previous)
                offset, previous = offset - len(data), data[-1:]
        return f"{self.display_path}:{line}"

    def make_encoding_error(self, location: str) -> CmreportError:
        encoding = self.config.encoding
        return CmreportError(
            "encoding-mismatch",
            t"this is not {encoding} text. Save it as UTF-8, or set the source's encoding: cp1252 for a CSV from "
            t"Excel on Windows, utf-16 for its Unicode Text.",
            location=location,
        )

    def make_long_row_error(self, offset: int) -> CmreportError:
        max_megabytes = MAX_ROW_BYTES >> 20
        return CmreportError(
            "row-too-long", t"this row exceeds the limit of {max_megabytes} MB.", location=self.locate_byte(offset)
        )

    def _make_changed_error(self) -> CmreportError:
        return CmreportError(
            "file-changed",
            "the file was modified during the read. Build again once it is complete.",
            location=self.display_path,
        )


def read_next_chunk(remainder: bytes, read: ReadFunction, chunk_bytes: int) -> tuple[bytes, bool]:
    """Return an incomplete row with the text that follows it, and whether that is the end of the file."""
    size = max(chunk_bytes, len(remainder))  # doubling keeps a very long row linear
    data = read(size, prefix=remainder)
    return data, len(data) < len(remainder) + size


def count_line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
