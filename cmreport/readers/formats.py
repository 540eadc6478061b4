"""The registry of file formats. A format is one module with an `iter_batch_tasks` function, and one entry here.

The command imports this module before it forks, so it must not load pyarrow.
"""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import NamedTuple, Protocol

from cmreport.readers.storage.names import remove_compression_extension
lazy from cmreport.readers.base import BatchTask, ColumnSelection, PruningPredicate
lazy from cmreport.readers.input_file import HashingStream, InputFile


class FormatReader(Protocol):
    def __call__(
        self, file: InputFile, stream: HashingStream, selection: ColumnSelection, predicates: Sequence[PruningPredicate]
    ) -> Iterator[BatchTask]:
        """Yield the file's rows. Using `predicates` to skip rows is optional."""


class FileFormat(NamedTuple):
    module_name: str
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None  # the first bytes, which identify the format under any name

    def load_reader(self) -> FormatReader:
        return import_module(f"cmreport.readers.{self.module_name}").iter_batch_tasks


FILE_FORMATS = {  # by the value of the `format` key
    "csv": FileFormat("csv", (".csv", ".tsv")),
    "parquet": FileFormat("parquet", (".parquet", ".pq"), b"PAR1\x15"),
    "jsonl": FileFormat("json", (".jsonl", ".ndjson")),
    "json": FileFormat("json", (".json",)),
    "excel": FileFormat("excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
}
DATA_EXTENSIONS = tuple(extension for file_format in FILE_FORMATS.values() for extension in file_format.extensions)


def has_data_extension(name: str) -> bool:
    """Whether `name` ends in the extension of a file format or of a compression."""
    return name.lower().endswith(DATA_EXTENSIONS) or remove_compression_extension(name) != name


def detect_format(file: InputFile, stream: HashingStream) -> FileFormat:
    """Choose by the `format` key, else by the signature, else by the extension. The default is CSV."""
    if name := "parquet" if file.listed.table else file.config.format:
        return FILE_FORMATS[name]
    head, file_name = stream.signature, remove_compression_extension(file.display_path).lower()
    by_signature = (each for each in FILE_FORMATS.values() if each.signature and head.startswith(each.signature))
    by_extension = (each for each in FILE_FORMATS.values() if file_name.endswith(each.extensions))
    return next(by_signature, None) or next(by_extension, FILE_FORMATS["csv"])
