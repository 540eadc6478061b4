"""Parquet files, also as members of a Delta table."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from itertools import accumulate, filterfalse, groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import (
    combine_chunks,
    convert_to_mask,
    get_nested_column,
    is_pandas_index,
    list_field_paths,
)
from cmreport.readers.base import (
    Batch,
    BatchTask,
    ColumnSelection,
    PruningPredicate,
    get_batch_row_count,
    make_batch_task,
    normalize_column_name,
)
from cmreport.readers.elements import extract_elements
from cmreport.readers.empty_rows import drop_empty_rows
from cmreport.readers.input_file import CHUNK_BYTES, HashingStream, InputFile
from cmreport.utils.array_types import IntArray

_BUFFER_BYTES = 64 << 10  # for each column; without a buffer, Arrow loads whole column chunks


def iter_batch_tasks(
    file: InputFile, stream: HashingStream, selection: ColumnSelection, predicates: Sequence[PruningPredicate]
) -> Iterator[BatchTask]:
    if stream.find_decompressor():
        message = "this Parquet file is compressed as a whole. Decompress it."
        raise CmreportError("parquet-compressed", message, location=file.display_path)
    with _open_for_random_access(file, stream) as source:
        try:
            for batch in _ParquetScan(file, source, selection).iter_batches(predicates):
                yield make_batch_task(batch)  # decoded already, while the file is open
        except (pa.ArrowException, OSError) as error:
            reason = str(error).strip().rstrip(".")
            raise CmreportError(
                "parquet-damaged", t"this is not a complete Parquet file ({reason}).", location=file.display_path
            ) from None


@contextmanager
def _open_for_random_access(file: InputFile, stream: HashingStream) -> Iterator[Any]:
    """Arrow reads parts of the file in any order, so the hash needs a sequential read of its own."""
    if stream.size <= CHUNK_BYTES:
        yield pa.BufferReader(stream.read())
    elif file.listed.storage.is_local:
        with ThreadPoolExecutor(1) as executor:
            hashing = executor.submit(stream.read_remainder)
            try:
                yield stream.source
                hashing.result()
            finally:
                stream.close()
    else:
        with tempfile.TemporaryFile() as download:
            shutil.copyfileobj(stream, download, 4 * CHUNK_BYTES)
            yield pa.PythonFile(download, "r")


class _ParquetScan:
    def __init__(self, file: InputFile, source: Any, selection: ColumnSelection) -> None:
        self.file, self.source, self.selection = file, source, selection
        self.metadata = pq.read_metadata(source)
        self.leaves = {leaf.path: index for index, leaf in enumerate(self.metadata.schema)}
        self.stored_paths = set((paths := list_field_paths(self.metadata.schema.to_arrow_schema())).values())
        paths = dict(file.listed.table.field_paths) if file.listed.table else paths
        self.names, self.paths = [*paths], [*paths.values()]
        self.columns = {
            key: column
            for key, column in selection.resolve_columns(self.names, file.display_path).items()
            if key in selection.kinds or not is_pandas_index(key)
        }
        groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
        self.group_starts = [*accumulate((group.num_rows for group in groups), initial=0)]

    def iter_batches(self, predicates: Sequence[PruningPredicate]) -> Iterator[Batch]:
        paths = {key: self.paths[column.position] for key, column in self.columns.items()}
        names = {key: ".".join(path) for key, path in paths.items() if path in self.stored_paths}
        labels = [name for key, name in names.items() if self.selection.kinds.get(key) == "label"]
        parquet = self._open_parquet_file(read_dictionary=[name for name in labels if name in self.leaves])
        row_count = get_batch_row_count(len(paths))
        for may_match, run in groupby(
            range(parquet.num_row_groups), lambda index: self._may_match_row_group(index, predicates)
        ):
            groups = list(run)
            start, stop = self.group_starts[groups[0]], self.group_starts[groups[-1] + 1]
            if not may_match:
                pruned_row_count = stop - start - len(self._find_deleted_rows(start, stop))
                yield Batch({}, 0, lambda _: self.file.display_path, pruned_row_count=pruned_row_count)
                continue
            for rows in parquet.iter_batches(row_count, groups, [*set(names.values())], use_threads=False):
                yield self._make_batch(rows, start)
                start += len(rows)

    def _open_parquet_file(self, **options: Any) -> pq.ParquetFile:
        return pq.ParquetFile(
            self.source,
            metadata=self.metadata,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # nanoseconds overflow in the year 2262
            **options,
        )

    def _make_batch(self, rows: pa.RecordBatch, start: int) -> Batch:
        arrays = {key: self._get_column(rows, self.paths[column.position]) for key, column in self.columns.items()}
        batch = Batch(arrays, len(rows), lambda row: f"{self.file.display_path}, row {start + row + 1}")
        all_columns = self._iter_all_columns(start, len(rows))
        if len(deleted_rows := self._find_deleted_rows(start, start + len(rows))):
            live_rows = np.delete(np.arange(len(rows)), deleted_rows)
            batch, all_columns = batch.take(live_rows), (column.take(live_rows) for column in all_columns)
        return drop_empty_rows(extract_elements(batch, self.columns), self.selection, all_columns)

    def _get_column(self, rows: pa.RecordBatch, path: tuple[str, ...]) -> pa.Array:
        if path not in self.stored_paths:  # a column that the Delta table gained later
            return pa.nulls(len(rows), pa.string())
        array = get_nested_column(rows, path)
        if pa.types.is_timestamp(array.type) and self._get_leaf(path).physical_type == "INT96":
            return array.cast(pa.timestamp("us", "UTC"))  # an instant, though the file names no zone
        return array

    def _get_leaf(self, path: tuple[str, ...]) -> pq.ColumnSchema:
        return self.metadata.schema.column(self.leaves[".".join(path)])

    def _find_deleted_rows(self, start: int, stop: int) -> IntArray:
        table = self.file.listed.table
        if table is None or table.live_rows is None:
            return np.empty(0, np.intp)
        return np.flatnonzero(~convert_to_mask(table.live_rows[start:stop]))

    def _iter_all_columns(self, start: int, length: int) -> Iterator[pa.Array]:
        parquet = self._open_parquet_file()
        first, last = np.searchsorted(self.group_starts, [start, start + length - 1], "right") - 1
        for name in filterfalse(is_pandas_index, parquet.schema_arrow.names):
            groups = parquet.read_row_groups(range(first, last + 1), [name], use_threads=False)
            yield combine_chunks(groups.column(0).slice(start - self.group_starts[first], length))

    def _may_match_row_group(self, group_index: int, predicates: Sequence[PruningPredicate]) -> bool:
        ranges = ((predicate, self._get_column_bounds(group_index, predicate.column)) for predicate in predicates)
        return all(bounds is None or predicate.may_match_range(*bounds) for predicate, bounds in ranges)

    def _get_column_bounds(self, group_index: int, name: str) -> tuple[Any, Any] | None:
        """Return the bounds of a column in a row group, where they are known and cover every row."""
        column = self.columns.get(normalize_column_name(name))
        path = self.paths[column.position] if column and column.element is None else ()
        if (leaf_index := self.leaves.get(".".join(path))) is None:
            return None
        statistics = self.metadata.row_group(group_index).column(leaf_index).statistics
        if not (statistics and statistics.has_min_max and statistics.null_count == 0):
            return None
        try:
            bounds = statistics.min, statistics.max
        except OverflowError, ValueError:  # a time that Python cannot represent
            return None
        return bounds if isinstance(bounds[0], int | float | str | date) else None
