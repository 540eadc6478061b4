"""Reads the files that `path` selects, each in its own format."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import pyarrow as pa
lazy from tqdm import tqdm

from cmreport.config import InputConfig
from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.readers.base import BatchTask, ColumnSelection, PruningPredicate, Reader, make_no_rows_error
from cmreport.readers.coalescing import coalesce_batches
from cmreport.readers.copies import validate_no_compressed_copy, validate_no_copy
from cmreport.readers.formats import detect_format
from cmreport.readers.input_file import InputFile, ProgressCallback
from cmreport.readers.partitions import PartitionColumns
from cmreport.readers.storage.listing import list_files
from cmreport.results.inputs import FileObservations, InputRecord
from cmreport.utils.concurrency import map_ordered
from cmreport.utils.formatting import format_list

_MIN_PROGRESS_BYTES = 20_000_000
_MAX_SMALL_FILE_BYTES = 256 << 10


class FileReader(Reader):
    def __init__(
        self,
        config: InputConfig,
        base_directory: Path,
        key: ConfigKey,
        progress: bool,
        predicates: Sequence[PruningPredicate] = (),
    ) -> None:
        listings = [list_files(pattern, base_directory, (*key, "path"), predicates) for pattern in config.path]
        self.origin = format_list([listing.display_pattern for listing in listings], 3)
        self.config, self.key, self.progress, self.predicates = config, key, progress, predicates
        files_by_url: dict[str, InputFile] = {}
        for listed in chain.from_iterable(listing.files for listing in listings):
            file = files_by_url.setdefault(listed.storage.get_url(listed.path), InputFile(listed, config))
            file.is_named |= listed.is_named
        self.files, self.urls = list(files_by_url.values()), set(files_by_url)
        self.paths = tuple(Path(file.listed.path) for file in self.files if file.listed.storage.is_local)
        format_keys = config.format, config.encoding, config.sheet, config.header
        self.identity: Hashable = (*files_by_url, *format_keys, config.delimiter, config.quote, config.escape)
        self._skipped = {path: reason for listing in listings for path, reason in listing.skipped.items()}
        self._pruned_columns = {column for listing in listings for column in listing.pruned_columns}
        self._validate_format()
        validate_no_compressed_copy(self.files, key)

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        with self._show_progress() as on_progress:
            for is_small, files in groupby(self.files, lambda file: file.listed.size <= _MAX_SMALL_FILE_BYTES):
                if is_small:
                    yield from self._read_small_files(files, selection, on_progress)
                else:
                    yield from chain.from_iterable(self._read_file(file, selection, on_progress) for file in files)
        validate_no_copy(self.files, partial(self._count_rows, selection), self.key)

    def validate_columns(self, selection: ColumnSelection) -> None:
        if self.files and not any(file.listed.size for file in self.files):
            raise make_no_rows_error(self.origin)
        for file in self.files:
            next(self._read_file(file, selection), None)

    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        records: list[InputRecord] = []
        for file in self.files:
            records.append({"path": file.display_path, "sha256": file.sha256, "bytes": file.size})
            if file.listed.table:
                records[-1]["delta_version"] = file.listed.table.version
        return records

    def get_file_observations(self) -> FileObservations:
        read_paths = {file.display_path for file in self.files}
        return {
            "skipped_files": [
                {"path": path, "reason": self._skipped[path]} for path in sorted(self._skipped.keys() - read_paths)
            ],
            "hidden_rows": [file.hidden_rows for file in self.files if file.hidden_rows],
        }

    def _read_file(
        self, file: InputFile, selection: ColumnSelection, on_progress: ProgressCallback | None = None
    ) -> Iterator[BatchTask]:
        with file.open_source() as source:
            yield from self._read_source(file, source, selection, on_progress)

    def _count_rows(self, selection: ColumnSelection, file: InputFile) -> int:
        batches = (task() for task in self._read_file(file, selection))
        return sum(batch.length + batch.pruned_row_count for batch in batches)

    def _read_small_files(
        self, files: Iterable[InputFile], selection: ColumnSelection, on_progress: ProgressCallback | None
    ) -> Iterator[BatchTask]:
        """Merge the files' rows, since each batch has a fixed cost. Threads hide an object store's latency."""
        files = list(files)
        map_files = map if all(file.listed.storage.is_local for file in files) else map_ordered
        return coalesce_batches(
            task()
            for file, source in zip(files, map_files(InputFile.load_source, files), strict=True)
            for task in self._read_source(file, source, selection, on_progress)
        )

    def _read_source(
        self, file: InputFile, source: pa.NativeFile, selection: ColumnSelection, on_progress: ProgressCallback | None
    ) -> Iterator[BatchTask]:
        partition_columns = PartitionColumns(file, selection, self._pruned_columns)
        with file.record_hash(source, on_progress) as stream:
            if stream.size or file.listed.table:
                iter_tasks = detect_format(file, stream).load_reader()
                for task in iter_tasks(file, stream, partition_columns.file_selection, self.predicates):
                    yield partial(partition_columns.extend_batch, task)

    @contextmanager
    def _show_progress(self) -> Iterator[ProgressCallback | None]:
        total_bytes = sum(file.listed.size for file in self.files)
        if not self.progress or total_bytes < _MIN_PROGRESS_BYTES:
            yield None
            return
        with tqdm(desc=self.origin, total=total_bytes, unit="B", unit_scale=True, leave=False) as bar:
            yield bar.update

    def _validate_format(self) -> None:
        configured_format = self.config.format
        for file in self.files:
            if configured_format and (configured_format == "delta") != bool(file.listed.table):
                path, membership = file.display_path, "belongs to a" if file.listed.table else "belongs to no"
                raise CmreportError(
                    "format-mismatch",
                    t"format is {configured_format}, but {path} {membership} Delta table. Remove format.",
                    key=(*self.key, "format"),
                )
