"""Lists the files under a path or glob, so that no row is counted twice and none is dropped unseen."""

import glob
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from cmreport.exceptions import CmreportError, ConfigKey, format_suggestion
from cmreport.parsing.labels.text import get_natural_sort_key
from cmreport.readers.base import ColumnIndex, PruningPredicate, normalize_column_name
from cmreport.readers.storage.backends import Entry, Root, join_path, split_pattern
from cmreport.readers.storage.listed_file import ListedFile
from cmreport.readers.storage.names import get_skip_reason, is_marker, is_renamed_backup, parse_partitions
from cmreport.readers.storage.table_formats import (
    CommitCheck,
    detect_table_format,
    find_uncommitted_names,
    load_spark_log,
    make_table_error,
)
from cmreport.results.inputs import SkipReason
lazy from cmreport.readers.storage.delta import list_delta_files


@dataclass
class Listing:
    display_pattern: str
    files: list[ListedFile] = field(default_factory=list)
    skipped: dict[str, SkipReason] = field(default_factory=dict)  # by display path
    pruned_columns: set[str] = field(default_factory=set)  # the keys of the columns that excluded a partition


class _Node(NamedTuple):
    entry: Entry
    display_path: str


def list_files(
    pattern: str, base_directory: Path, key: ConfigKey, predicates: Sequence[PruningPredicate] = ()
) -> Listing:
    """Return the files that one value of `path` selects, in natural order."""
    root, components = split_pattern(pattern, base_directory, key)
    return _DirectoryWalker(root, components, key, predicates).build_listing()


class _DirectoryWalker:
    def __init__(
        self, root: Root, components: Sequence[str], key: ConfigKey, predicates: Sequence[PruningPredicate]
    ) -> None:
        self.root, self.components, self.storage = root, components, root.storage
        self.key, self.predicates = key, predicates
        self.listing = Listing(join_path(root.display_prefix, "/".join(components)) or ".")
        self._directories: dict[str, dict[str, Entry]] = {}
        self._commit_checks: dict[str, CommitCheck | None] = {}
        self._visited: set[tuple[str, int]] = set()

    def build_listing(self) -> Listing:
        components, start = self.components, _Node(Entry(self.root.path, "directory"), self.root.display_prefix)
        relative_path = "/".join(components)
        literal = None if "*" in relative_path else self._look_up_node(start, relative_path)
        if literal and literal.entry.type == "directory" and self._detect_table_format(literal.entry.path) == "Delta":
            files = list_delta_files(self.storage, literal.entry.path, literal.display_path)
            self.listing.files = [file for file in files if not self._prune_partition(file.partitions)]
        elif literal:
            self._add_matching_files(literal, (), is_named=True)
        else:
            prefix_length = next((index for index, part in enumerate(components) if glob.has_magic(part)), None)
            if prefix_length is not None and (
                prefix := self._look_up_node(start, "/".join(components[:prefix_length]))
            ):
                self._add_matching_files(prefix, components[prefix_length:])
        if not self.listing.files and not self.listing.pruned_columns:
            raise self._make_no_files_error()
        self.listing.files.sort(key=lambda file: get_natural_sort_key(file.display_path))
        return self.listing

    def _look_up_node(self, directory: _Node, relative_path: str) -> _Node | None:
        display_path = join_path(directory.display_path, relative_path)
        with self.storage.convert_errors(display_path):
            entry = self.storage.get_entry(join_path(directory.entry.path, relative_path))
        return entry and _Node(entry, display_path)

    def _add_matching_files(self, node: _Node, components: Sequence[str], is_named: bool = False) -> None:
        """Add the files below `node` that match the remaining `components` of the pattern."""
        if node.entry.type == "dangling":
            raise CmreportError("link-dangling", "this link's target does not exist.", location=node.display_path)
        if node.entry.type != "directory":
            if not components:
                self._add_file(node, is_named)
            return
        state = node.entry.path, len(components)
        if state in self._visited or self._prune_partition(parse_partitions(node.display_path)):
            return
        self._visited.add(state)  # a link may lead back to an ancestor
        pattern, *remaining = components or ["*"]
        if pattern == "**":
            self._add_matching_files(node, remaining)
            children, remaining = self._iter_unskipped_children(node, "*", directories_only=True), list(components)
        elif glob.has_magic(pattern):
            children = self._iter_unskipped_children(node, pattern, directories_only=bool(remaining))
        else:
            children = filter(None, [self._look_up_node(node, pattern)])
        for child in children:
            self._add_matching_files(child, remaining)

    def _iter_unskipped_children(self, directory: _Node, pattern: str, directories_only: bool) -> Iterator[_Node]:
        path = directory.entry.path
        with self.storage.convert_errors(directory.display_path or "."):
            if path not in self._directories:
                self._directories[path] = self.storage.list_directory(path)
            entries = self._directories[path]
            uncommitted = find_uncommitted_names(self.storage, path, entries)
        # Links come last, so that a file keeps the partitions of its own directory.
        for name in sorted(entries, key=lambda name: (entries[name].path != join_path(path, name), name)):
            display_name = os.fsencode(name).decode(errors="backslashreplace")
            child = _Node(entries[name], join_path(directory.display_path, display_name))
            if is_marker(name) or not fnmatch(name, pattern) or (directories_only and child.entry.type == "file"):
                continue
            is_directory = child.entry.type == "directory"
            reason = "backup" if is_renamed_backup(name, entries) else get_skip_reason(name, is_directory)
            reason = "uncommitted" if name in uncommitted else reason
            if reason and reason != get_skip_reason(pattern, is_directory):  # *.bak selects backups
                self.listing.skipped[child.display_path] = reason
            else:
                yield child

    def _add_file(self, node: _Node, is_named: bool) -> None:
        if node.entry.type == "special":
            raise CmreportError(
                "file-not-regular", "this is not a regular file. Save its rows to one.", location=node.display_path
            )
        with self.storage.convert_errors(node.display_path):
            is_committed = self._validate_and_load_commit_check(posixpath.dirname(node.entry.path), node.display_path)
        partitions = parse_partitions(posixpath.dirname(node.display_path))
        if is_committed and not is_named and not is_committed(node.entry.path):
            self.listing.skipped[node.display_path] = "uncommitted"
        elif not (is_named and self._prune_partition(partitions)):
            self.listing.files.append(
                ListedFile(self.storage, node.entry.path, node.display_path, node.entry.size, partitions, is_named)
            )

    def _validate_and_load_commit_check(self, directory: str, display_path: str) -> CommitCheck | None:
        """Return the Spark log that governs `directory`, and raise where it is inside a versioned table."""
        if directory not in self._commit_checks:
            parent = posixpath.dirname(directory)
            check = (
                self._validate_and_load_commit_check(parent, display_path) if parent not in ("", directory) else None
            )
            if (table_format := self._detect_table_format(directory)) == "Spark":
                check = load_spark_log(self.storage, directory)
            elif table_format:
                raise make_table_error(table_format, directory, display_path, self.key)
            self._commit_checks[directory] = check
        return self._commit_checks[directory]

    def _detect_table_format(self, directory: str) -> str | None:
        if directory in self._directories:
            return detect_table_format(self.storage, directory, self._directories[directory])
        with suppress(OSError):  # credentials often cover a prefix, but not its ancestors
            return detect_table_format(self.storage, directory)
        return None

    def _prune_partition(self, partitions: Mapping[str, str]) -> bool:
        """Return whether a predicate excludes `partitions`, and record its column."""
        for predicate in self.predicates if partitions else ():
            key = normalize_column_name(predicate.column)
            match ColumnIndex([*partitions]).find(key):
                case [(position, None)] if not predicate.may_match_partition([*partitions.values()][position]):
                    self.listing.pruned_columns.add(key)
                    return True
        return False

    def _make_no_files_error(self) -> CmreportError:
        pattern, components = self.listing.display_pattern, self.components
        siblings: list[str] = []
        with suppress(OSError, ValueError):
            names = self.storage.list_directory(join_path(self.root.path, "/".join(components[:-1])))
            siblings = [join_path(posixpath.dirname(pattern), name) for name in names.keys() - components[-1:]]
        hint = format_suggestion(pattern, siblings)
        if skipped := [*self.listing.skipped]:
            return CmreportError(
                "files-not-found",
                t'no data file matches "{pattern}". These were skipped: {skipped:list}.',
                key=self.key,
            )
        if not hint and not self.root.display_prefix:
            hint = " Paths are relative to the config file."
        return CmreportError("files-not-found", t'no data file matches "{pattern}".{hint}', key=self.key)
