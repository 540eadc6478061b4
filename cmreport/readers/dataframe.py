"""Tables in memory: pandas, Polars, and any other object with Arrow's stream interface."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from cmreport.exceptions import CmreportError
from cmreport.readers.arrays import build_array, combine_chunks, get_nested_column, is_pandas_index, list_field_paths
from cmreport.readers.base import Batch, BatchTask, ColumnIndex, ColumnSelection, Reader, get_batch_row_count
from cmreport.readers.elements import extract_elements
from cmreport.readers.empty_rows import drop_empty_rows
from cmreport.results.inputs import InputRecord

_SEQUENCE_TYPES = (tuple, set, frozenset, np.ndarray)


class DataFrameReader(Reader):
    def __init__(self, frame: Any, origin: str) -> None:
        self.origin = origin
        self.is_pandas = isinstance(frame, Mapping) or (hasattr(frame, "iloc") and hasattr(frame, "columns"))
        self.frame = self._convert_frame(frame)

    def _convert_frame(self, frame: Any) -> Any:
        frame_type = type(frame).__name__
        if isinstance(frame, Mapping):
            try:
                return pd.DataFrame(frame)
            except ValueError as error:
                raise CmreportError(
                    "frame-invalid", t"cannot build a DataFrame from this mapping: {error}.", location=self.origin
                ) from None
        try:
            return frame if self.is_pandas else pa.table(frame.collect() if frame_type == "LazyFrame" else frame)
        except TypeError, ValueError:
            raise CmreportError(
                "frame-invalid",
                t"expected a pandas, Polars, Arrow or Spark frame, found {frame_type}.",
                location=self.origin,
            ) from None

    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        table = self._convert_selected_columns(selection) if self.is_pandas else self.frame
        paths = list_field_paths(table.schema)
        names = [*table.column_names, *(name for name, path in paths.items() if len(path) > 1)]
        columns = selection.resolve_columns(names, self.origin)
        row_count = get_batch_row_count(len(columns))

        def read_batch(start: int) -> Batch:
            rows = table.slice(start, row_count)
            arrays = {key: get_nested_column(rows, paths[names[column.position]]) for key, column in columns.items()}
            batch = Batch(arrays, len(rows), lambda row: f"{self.origin}, position {start + row}")
            return drop_empty_rows(
                extract_elements(batch, columns), selection, self._iter_all_columns(start, len(rows))
            )

        return (partial(read_batch, start) for start in range(0, len(table), row_count))

    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        return [{"path": self.origin, "sha256": counts_hash(), "bytes": None}]

    def _iter_all_columns(self, start: int, length: int) -> Iterator[pa.Array]:
        if self.is_pandas:
            for _, series in self.frame.iloc[start : start + length].items():
                yield combine_chunks(_convert_series(series))
        else:
            columns = zip(self.frame.column_names, self.frame.slice(start, length).columns, strict=True)
            yield from (combine_chunks(column) for name, column in columns if not is_pandas_index(name))

    def _convert_selected_columns(self, selection: ColumnSelection) -> pa.Table:
        """Return an Arrow table in which the unselected columns are null."""
        frame = self.frame
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        if selected_levels := [levels[position] for position in _find_selected_positions(levels, selection)]:
            frame = frame.reset_index(selected_levels)
        selected = (
            range(len(frame.columns)) if selection.includes_all else _find_selected_positions(frame.columns, selection)
        )
        columns = [
            _convert_series(frame.iloc[:, position], selection.has_lists)
            if position in selected
            else pa.nulls(len(frame))
            for position in range(len(frame.columns))
        ]
        return pa.table(columns, [*map(str, frame.columns)])


def _find_selected_positions(names: Any, selection: ColumnSelection) -> set[int]:
    """Return the positions of the columns that are selected, or that may contain a selected field."""
    index = ColumnIndex([*map(str, names)])
    references = {key.rsplit(".", depth)[0] for key in selection.kinds for depth in range(key.count(".") + 1)}
    return {column.position for reference in references for column in index.find(reference)}


def _convert_series(series: Any, allow_lists: bool = False) -> pa.Array:
    if str(getattr(series.dtype, "categories", series).dtype).startswith(("period", "interval")):
        series = series.map(str, na_action="ignore")  # Arrow would keep only their ordinals and bounds
    try:
        return pa.array(series, from_pandas=True)
    except pa.ArrowException, OverflowError:
        values = series.astype(object).where(series.notna(), None).tolist()
        return build_array(
            [list(value) if isinstance(value, _SEQUENCE_TYPES) else value for value in values], allow_lists
        )
