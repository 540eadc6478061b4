"""Reads files with FileReader alone, without counting or analysis."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from helpers import SEVEN_CSV, SEVEN_ROWS

from cmreport.config import InputConfig
from cmreport.readers.base import ColumnSelection
from cmreport.readers.filesystem import FileReader

LABELS = {"actual": "label", "predicted": "label"}
SEVEN_BODY = SEVEN_CSV.partition("\n")[2]
SEVEN_TABLE = pa.table(dict(zip(LABELS, zip(*SEVEN_ROWS, strict=True), strict=True)))


@dataclass
class RangePredicate:
    column: str
    minimum: object
    maximum: object

    def may_match_partition(self, value):
        return str(self.minimum) <= value <= str(self.maximum)

    def may_match_range(self, minimum, maximum):
        return minimum <= self.maximum and maximum >= self.minimum


def open_reader(path, predicates=(), **keys):
    return FileReader(
        InputConfig.model_validate({"path": path} | keys), Path(), ("sources", "model"), False, predicates
    )


def select_columns(kinds):
    selection = ColumnSelection()
    for name, kind in kinds.items():
        selection.add(name, kind)
    return selection


def read_batches(reader, kinds=LABELS):
    return list(reader.map_batches(select_columns(kinds), lambda batch: batch))


def collect_rows(reader, kinds=LABELS):
    """Return each row as a tuple of the columns in `kinds`."""
    keys = select_columns(kinds).kinds
    batches = [batch for batch in read_batches(reader, kinds) if batch.length]
    return [row for batch in batches for row in zip(*(batch.columns[key].to_pylist() for key in keys), strict=True)]


def read_rows(path, kinds=LABELS, **keys):
    return collect_rows(open_reader(path, **keys), kinds)


def list_paths(reader):
    return [file.display_path for file in reader.files]


def get_skipped_files(reader):
    return {file["path"]: file["reason"] for file in reader.get_file_observations()["skipped_files"]}


def write_parquet(name, table=SEVEN_TABLE, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, name, **options)
