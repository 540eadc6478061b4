"""Delimited text. One thread cuts the file into chunks, and several parse and validate them."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from cmreport.readers.base import Batch, BatchTask, ColumnSelection, NumberNotation, PruningPredicate
from cmreport.readers.csv.chunks import Chunk, iter_chunks
from cmreport.readers.csv.fields import FieldTable, split_fields
from cmreport.readers.csv.layout import Layout, find_layout
from cmreport.readers.csv.validation import validate_field_counts, validate_quoted_lines
from cmreport.readers.elements import extract_elements
from cmreport.readers.input_file import CHUNK_BYTES, HashingStream, InputFile
from cmreport.readers.table_layout import TableSection
lazy from cmreport.readers.numbers import detect_decimal_mark

_COLUMNS_PER_CHUNK_SIZE = 100  # a wider selection gets larger chunks, since each column of a batch has a fixed cost
_MAX_CHUNK_FACTOR = 4


def iter_batch_tasks(
    file: InputFile, stream: HashingStream, selection: ColumnSelection, predicates: Sequence[PruningPredicate]
) -> Iterator[BatchTask]:
    read = file.open_text(stream)
    chunk_bytes = CHUNK_BYTES * min(_MAX_CHUNK_FACTOR, 1 + len(selection.kinds) // _COLUMNS_PER_CHUNK_SIZE)
    chunk_bytes //= 2 if selection.has_lists else 1  # a cell becomes several labels
    head = read(chunk_bytes)
    if (layout := find_layout(file, head, selection)) is None:
        return
    parser = _ChunkParser(file, layout, selection)
    for chunk in iter_chunks(file, layout, head, read, chunk_bytes):
        if chunk.is_first:
            parser.detect_notation(chunk)
        yield partial(parser.parse_chunk, chunk)


class _ChunkParser:
    def __init__(self, file: InputFile, layout: Layout, selection: ColumnSelection) -> None:
        self.file, self.layout, self.selection, self.notation = file, layout, selection, NumberNotation()
        self.columns = selection.resolve_columns(layout.header, f"{file.display_path}:{layout.header_line}")
        self.kinds = {
            key: selection.kinds.get(key, "text") if column.element is None else "text"
            for key, column in self.columns.items()
        }
        self.float_positions = sorted({self.columns[key].position for key in self.kinds if self.kinds[key] == "number"})

    def detect_notation(self, first_chunk: Chunk) -> None:
        """Decide the decimal mark once, so that all chunks read 1.250 alike."""
        number_keys = [key for key, kind in self.kinds.items() if kind in ("number", "count")]
        has_commas = self.layout.dialect.delimiter == b","
        if not number_keys or (has_commas and not first_chunk.quoted):
            return
        fields = split_fields(first_chunk)
        mark = detect_decimal_mark(fields.read_text(self.columns[key].position) for key in number_keys)
        self.notation = NumberNotation(mark, mark == "," or (mark is None and not has_commas))
        if self.notation.points_may_group:
            self.float_positions = []

    def parse_chunk(self, chunk: Chunk) -> Batch:
        fields = split_fields(chunk, self.selection.has_lists)
        validate_field_counts(fields, self.columns)
        batch = Batch(
            self._read_columns(fields),
            len(fields),
            fields.locate_row,
            notation=self.notation,
            blank_lines=fields.rows_after_blank.tolist() if len(self.layout.header) == 1 else (),
        )
        section = TableSection(
            batch, self.selection, self.layout.header, self.columns, fields.get_row, fields.get_column
        )
        section.validate_rows()
        validate_quoted_lines(chunk, section)
        if chunk.is_first:
            titles = {f"{self.file.display_path}:{line}": cells for line, cells in self.layout.titles.items()}
            section.validate_start(titles, bool(self.file.config.header))
        return extract_elements(batch, self.columns)

    def _read_columns(self, fields: FieldTable) -> dict[str, pa.Array]:
        floats, columns = self._read_floats(fields), {}
        for key, (position, _) in self.columns.items():
            if self.kinds[key] == "label":
                columns[key] = fields.read_labels(position)
            else:
                is_float = self.kinds[key] == "number" and position in floats
                columns[key] = floats[position] if is_float else fields.read_text(position)
        return columns

    def _read_floats(self, fields: FieldTable) -> dict[int, pa.Array]:
        """Return the columns of plain numbers by position. `read_numbers` parses the others, such as 0,7 or 70%."""
        positions = self.float_positions
        if positions and (columns := fields.read_floats(positions)):
            return dict(zip(positions, columns, strict=True))
        floats = {position: columns[0] for position in positions if (columns := fields.read_floats([position]))}
        self.float_positions = [*floats]  # a cast that fails is slow, so later chunks skip those columns
        return floats
