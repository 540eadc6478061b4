"""Opens the reader of each source, and identifies the sources that read the same rows."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cmreport.config import ConfigFile, InputConfig
from cmreport.config.models import Truth
from cmreport.exceptions import CmreportError, format_suggestion, require_extra
from cmreport.readers.base import PruningPredicate, Reader
from cmreport.readers.filesystem import FileReader
lazy from cmreport.readers.database.backend import Backend
lazy from cmreport.readers.database.base import DatabaseReader
lazy from cmreport.readers.database.selection import SelectedDatabaseReader, can_select_on_server
lazy from cmreport.readers.database.spark import SparkBackend
lazy from cmreport.readers.database.sql import SqlBackend
lazy from cmreport.readers.dataframe import DataFrameReader
lazy from cmreport.readers.selection.duplicates import DuplicatesStage
lazy from cmreport.readers.selection.reader import WhereStage, WindowStage
lazy from cmreport.readers.selection.rules import RowSelection
lazy from cmreport.readers.truth_join import IdJoinReader, PositionJoinReader
lazy from cmreport.readers.truth_table import map_truth_columns


class OpenInput(NamedTuple):
    identity: Hashable  # equal for readers that deliver the same rows
    reader: Reader


@dataclass
class ReaderFactory:
    file: ConfigFile
    frames: Mapping[str, Any]
    progress: bool
    exit_stack: ExitStack
    reads_unscored_ids: bool = False  # a join reads its truth again for the ids that only the truth has
    paths: set[Path] = field(default_factory=set)  # every local file that is read
    file_urls: dict[str, set[str]] = field(default_factory=dict)  # of each source's own files, without its truth
    _position_keys: dict[str, Hashable] = field(default_factory=dict)

    def __post_init__(self) -> None:
        sources = self.file.config.sources
        for name in self.frames:
            if name not in sources:
                message = t"data has {name:quoted}, which is not a source.{format_suggestion(str(name), sources)}"
                raise CmreportError("source-unknown", message, key=("sources",))
            if sources[name].path or sources[name].sql or sources[name].spark or sources[name].counts:
                raise CmreportError(
                    "source-input-conflict",
                    "this source names its own rows, and data gives it others. Keep one.",
                    key=("sources", name),
                )

    def open_source(self, name: str) -> OpenInput:
        """Return the source's selected rows, joined with its `truth` under the names of `redirect_actual`."""
        source = self.file.config.sources[name]
        if source.cross_validate:
            require_extra("sklearn", "sklearn")
        has_rules = source.where or source.duplicates or (source.window and source.window.column)
        rules = RowSelection(self.file.config, name) if has_rules else None
        can_prune = not (source.truth and source.truth.by_position)  # positions count the removed rows too
        identity, reader = self._open_predictions(name, rules.pruning_predicates if rules and can_prune else ())
        if isinstance(reader, FileReader):
            self.file_urls[name] = reader.urls
        rows = OpenInput((identity, rules and rules.identity), reader)
        if source.truth:
            return self._join_truth(name, source.truth, rows, rules)
        return OpenInput(rows.identity, _apply_selection_stages(reader, rules))

    def open_selection(self, name: str, rules: RowSelection) -> Reader:
        """Return the rows of the source's input that pass `rules` in place of its own, without any `truth`."""
        return _apply_selection_stages(self._open_predictions(name, rules.pruning_predicates).reader, rules)

    def _join_truth(self, name: str, truth: Truth, predictions: OpenInput, rules: RowSelection | None) -> OpenInput:
        source, (truth_identity, labels) = self.file.config.sources[name], self._open_stored(truth, name, "truth")
        identity = (predictions.identity, truth_identity, *map_truth_columns(source).items(), truth.absent)
        if truth.by_position:
            self._position_keys[name] = truth_identity
            return OpenInput(
                identity, _apply_selection_stages(PositionJoinReader(predictions.reader, labels, source), rules)
            )
        join = IdJoinReader(
            _apply_selection_stages(predictions.reader, rules), labels, source, truth, self.reads_unscored_ids
        )
        if rules and rules.has_filters and not join.ignores_unmatched:
            join.unselected = self._open_predictions(name).reader
        return OpenInput((identity, join.prediction_id, join.truth_id, join.ignores_unmatched), join)

    def get_position_key(self, name: str) -> Hashable:
        """Return a key that is equal for opened sources that share one `by_position` truth; None without one."""
        return self._position_keys.get(name)

    def _open_predictions(self, name: str, predicates: Sequence[PruningPredicate] = ()) -> OpenInput:
        source, key, origin = self.file.config.sources[name], ("sources", name), f'data["{name}"]'
        if source.path or source.sql:
            return self._open_stored(source, name, predicates=predicates)
        if spark := source.spark:
            require_extra("pyspark", "spark")
            variables = self.file.get_variables(name)
            return self._open_backend(
                spark, SparkBackend.from_config(spark, self.file.directory, variables, (*key, "spark"))
            )
        if name not in self.frames:
            message = "this source has no rows. Give it a path, sql, spark or counts."
            raise CmreportError("source-input-missing", message, key=key)
        frame = self.frames[name]
        if type(frame).__module__.startswith("pyspark.sql"):
            return self._open_backend(id(frame), SparkBackend(frame, origin, key))
        return OpenInput(id(frame), DataFrameReader(frame, origin))

    def _open_stored(
        self, input_config: InputConfig, name: str, *subkeys: str, predicates: Sequence[PruningPredicate] = ()
    ) -> OpenInput:
        key = ("sources", name, *subkeys)
        if sql := input_config.sql:
            require_extra("sqlalchemy", "sql")
            backend = SqlBackend(sql, self.file.directory, self.file.get_variables(name), (*key, "sql"))
            self.paths.update(filter(None, [backend.database.path]))
            return self._open_backend((backend.database.path or sql.url, sql.query, sql.table), backend)
        files = FileReader(input_config, self.file.directory, key, self.progress, predicates)
        self.paths.update(files.paths)
        return OpenInput(files.identity, files)

    def _open_backend(self, identity: Hashable, backend: Backend) -> OpenInput:
        self.exit_stack.callback(backend.close)
        return OpenInput((identity, *backend.variables.items()), DatabaseReader(backend))


def _apply_selection_stages(reader: Reader, rules: RowSelection | None) -> Reader:
    if rules is None:
        return reader
    if isinstance(reader, DatabaseReader) and can_select_on_server(reader, rules):
        return SelectedDatabaseReader(reader.backend, rules)
    is_reentrant = isinstance(reader, FileReader | DataFrameReader)
    reader = WhereStage(reader, rules)
    if rules.duplicates:
        reader = DuplicatesStage(reader, rules, rules.duplicates)
    return WindowStage(reader, rules, rules.window, is_reentrant) if rules.window else reader
