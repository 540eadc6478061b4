"""Writes and reads one run: a BagIt bag (RFC 8493) with SHA-256 manifests."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from cmreport.exceptions import CmreportError
from cmreport.results.serialization import StoredResults, parse_results
from cmreport.utils.atomic_write import write_durably
from cmreport.utils.messages import Message

DECLARATION_FILE = "bagit.txt"
INFO_FILE = "bag-info.txt"
MANIFEST_FILE = "manifest-sha256.txt"
TAG_MANIFEST_FILE = "tagmanifest-sha256.txt"
SIGNATURE_FILE = f"{TAG_MANIFEST_FILE}.sig"
RESULTS_FILE = "data/results.json"

_READ_ONLY_MODE = 0o444
_FILE_BROWSER_NAME = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
_CONTINUATION = re.compile(r"\n[ \t]+")


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def compute_file_sha256(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        digest = hashlib.sha256()
        while block := file.read(1 << 16):  # hashlib.file_digest zeroes 256 kB for each file, and most are tiny
            digest.update(block)
        return digest.hexdigest()


def get_payload_path(name: str) -> str:
    """BagIt tools disagree on how a manifest escapes `%` and line breaks, so no path in a bag contains them."""
    return "data/" + re.sub(r"[%\r\n]", "_", name)


def make_bag(payload: Mapping[str, bytes], tags: Mapping[str, str]) -> dict[str, bytes]:
    """Return the content of each file of the bag, by path."""
    payload_files = {get_payload_path(name): content for name, content in payload.items()}
    oxum = f"{sum(map(len, payload_files.values()))}.{len(payload_files)}"
    tag_files = {
        DECLARATION_FILE: b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
        INFO_FILE: "".join(f"{name}: {value}\n" for name, value in {**tags, "Payload-Oxum": oxum}.items()).encode(),
        MANIFEST_FILE: _format_manifest(payload_files),
    }
    return payload_files | tag_files | {TAG_MANIFEST_FILE: _format_manifest(tag_files)}


def _format_manifest(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{compute_sha256(content)}  {name}\n" for name, content in sorted(files.items())).encode()


def write_bag(directory: Path, files: Mapping[str, bytes]) -> None:
    directory.mkdir()
    for subdirectory in sorted({parent for name in files for parent in PurePosixPath(name).parents[:-1]}):
        (directory / subdirectory).mkdir()
    for name, content in files.items():
        write_durably(directory / name, content, _READ_ONLY_MODE)


def is_run_directory(path: Path) -> bool:
    return (path / DECLARATION_FILE).exists() or (path / TAG_MANIFEST_FILE).exists()


@dataclass(frozen=True)
class Run:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def hash(self) -> str:
        """The tag manifest covers the payload manifest and the previous run's hash, and so the whole chain."""
        return compute_sha256(self.read_file(TAG_MANIFEST_FILE))

    @cached_property
    def tags(self) -> dict[str, str]:
        lines = _CONTINUATION.sub(" ", self.read_file(INFO_FILE).decode(errors="replace")).split("\n")
        return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}

    @cached_property
    def digests(self) -> dict[str, str]:
        """The SHA-256 that the manifests list for each path."""
        text = b"\n".join(map(self.read_file, (MANIFEST_FILE, TAG_MANIFEST_FILE))).decode(errors="replace")
        entries = (line.partition(" ") for line in text.split("\n") if line.strip())
        return {name.lstrip(" ").rstrip("\r"): digest.lower() for digest, _, name in entries}

    def read_file(self, name: str) -> bytes:
        """Read a regular file of this run; never a device, and never through a symbolic link."""
        path = f"{self.path}/{name}"
        with suppress(FileNotFoundError, NotADirectoryError):
            if stat.S_ISREG(os.lstat(path).st_mode) and not ("/" in name and os.path.islink(f"{self.path}/data")):
                with open(path, "rb", buffering=0) as file:
                    return file.read()
        raise self.make_corruption_error(name, "missing")

    def load_results(self) -> StoredResults:
        return parse_results(self.read_file(RESULTS_FILE), f"{self.path}/{RESULTS_FILE}")

    def validate_files(self, *names: str) -> None:
        """Check the hashes of the files that a build is about to rely on."""
        for name in (MANIFEST_FILE, *names):
            if self.digests.get(name) != compute_sha256(self.read_file(name)):
                raise self.make_corruption_error(name, "corrupt")

    def make_corruption_error(self, name: str, state: str) -> CmreportError:
        return CmreportError(
            f"run-file-{state}",
            t"{name} is {state}. Run cmreport verify on the archive, and restore this run from a backup.",
            location=str(self.path),
        )

    def find_integrity_errors(self) -> Iterator[Message]:
        """Only files found in the directory are opened, so a manifest cannot refer to a path outside it."""
        digests, is_regular = self.digests, dict(_iter_directory_entries(str(self.path)))
        names = {*digests, *is_regular, INFO_FILE, DECLARATION_FILE, RESULTS_FILE}
        for name in sorted(names - {TAG_MANIFEST_FILE, SIGNATURE_FILE}):
            if name not in is_regular:
                yield Message("file-missing", t"{name} is missing")
            elif name not in digests:
                if not _FILE_BROWSER_NAME.fullmatch(name.rpartition("/")[2]):
                    yield Message("file-added", t"{name} was added")
            elif not is_regular[name] or compute_file_sha256(f"{self.path}/{name}") != digests[name]:
                yield Message("file-changed", t"{name} was changed")


def _iter_directory_entries(directory: str, prefix: str = "") -> Iterator[tuple[str, bool]]:
    """Yield the relative path of each entry that is no directory, and whether it is a regular file."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _iter_directory_entries(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry.is_file(follow_symlinks=False)
