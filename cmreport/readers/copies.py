"""Rejects a file that is a copy of another, unless the config lists both by name."""

import posixpath
from collections.abc import Callable, Hashable, Iterator, Sequence

from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.readers.formats import DATA_EXTENSIONS
from cmreport.readers.input_file import InputFile
from cmreport.readers.storage.names import remove_compression_extension

_MIN_ROW_COUNT = 20  # smaller files can be equal by chance


def validate_no_compressed_copy(files: Sequence[InputFile], key: ConfigKey) -> None:
    for first, second, *_ in _iter_groups(files, lambda file: remove_compression_extension(file.display_path)):
        raise _make_copy_error(first, second, "differ only in their compression", key)


def validate_no_copy(files: Sequence[InputFile], count_rows: Callable[[InputFile], int], key: ConfigKey) -> None:
    """`files` have been hashed. `count_rows` reads a file again, so it is called only for candidate copies."""
    for first, second, *_ in _iter_groups(files, lambda file: (file.sha256, frozenset(file.listed.partitions.items()))):
        if count_rows(first) >= _MIN_ROW_COUNT:
            raise _make_copy_error(first, second, "have the same bytes", key)
    for group in _iter_groups(files, _remove_format_extension):
        for first, second, *_ in _iter_groups(group, count_rows):
            if count_rows(first) >= _MIN_ROW_COUNT:
                raise _make_copy_error(first, second, "have the same name and row count in two formats", key)


def _remove_format_extension(file: InputFile) -> str:
    stem, extension = posixpath.splitext(remove_compression_extension(file.display_path))
    return stem if extension.lower() in DATA_EXTENSIONS else file.display_path


def _iter_groups(files: Sequence[InputFile], get_key: Callable[[InputFile], Hashable]) -> Iterator[list[InputFile]]:
    """Yield each group of several files with equal keys, unnamed files first, unless the config names them all."""
    groups: dict[Hashable, list[InputFile]] = {}
    for file in files:
        groups.setdefault(get_key(file), []).append(file)
    for group in groups.values():
        if len(group) > 1 and not all(file.is_named for file in group):
            yield sorted(group, key=lambda file: file.is_named)


def _make_copy_error(first: InputFile, second: InputFile, evidence: str, key: ConfigKey) -> CmreportError:
    first_path, second_path = first.display_path, second.display_path
    return CmreportError(
        "file-copied",
        t"{first_path} and {second_path} {evidence}, so their rows would count twice. Remove one. If they hold "
        t'different cases, list both by name: path: ["{first_path}", "{second_path}", ...]',
        key=(*key, "path"),
    )
