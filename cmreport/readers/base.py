"""The interface of every reader: batches of the selected columns."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple, Protocol

import pyarrow as pa

from cmreport.exceptions import CmreportError, format_suggestion
from cmreport.results.inputs import FileObservations, InputRecord, merge_file_observations
from cmreport.results.selection import SelectionRecord
from cmreport.utils.array_types import IntArray
from cmreport.utils.categorical import CategoricalArray
from cmreport.utils.concurrency import map_ordered

type ColumnKind = Literal["label", "number", "count", "text", "list"]  # selects the type that a reader parses into
BATCH_ROWS = 1 << 17
_MAX_BATCH_CELLS = 5_000_000
_ELEMENT_REFERENCE = re.compile(r"(.+?) ?\[(\d{1,9})\]")
_WORD_SEPARATORS = re.compile(r"(?<=\w)[ _-]+(?=[^\W\d])|(?<=[^\W\d])[ _]+(?=\d)")


@lru_cache(maxsize=1 << 14)
def normalize_column_name(name: str) -> str:
    """Return the key of a column: `name` without letter case, outer spaces and NumPy's "# " header prefix."""
    stripped = unicodedata.normalize("NFC", name).replace("\ufeff", "").strip().strip('"')
    return " ".join(stripped.casefold().split()).removeprefix("# ")


def make_internal_column_name(*parts: str) -> str:
    """Return a name for a derived column that cannot collide with an input's column."""
    return "\0" + "\0".join(parts).encode().hex()


def make_no_rows_error(location: str) -> CmreportError:
    return CmreportError("no-rows", "there are no rows.", location=location)


def get_batch_row_count(column_count: int) -> int:
    """Return the rows of a typed table's batch, so that memory does not grow with the column count."""
    return max(1, min(2 * BATCH_ROWS, _MAX_BATCH_CELLS // max(1, column_count)))


class ResolvedColumn(NamedTuple):
    position: int
    element: int | None = None  # the array index of a reference such as p[1]


class ColumnIndex:
    """Looks up column references among the names of one table."""

    def __init__(self, names: Sequence[str]) -> None:
        self.positions: dict[str, list[int]] = {}
        for position, key in enumerate(map(normalize_column_name, names)):
            self.positions.setdefault(key, []).append(position)

    @cached_property
    def _positions_without_separators(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for key, key_positions in self.positions.items():
            positions.setdefault(_WORD_SEPARATORS.sub("", key), []).extend(key_positions)
        return positions

    def find(self, key: str) -> list[ResolvedColumn]:
        """Return the matches of the first rule that has any: same key, other word separators, array element."""
        if columns := self._find_by_name(key):
            return [*map(ResolvedColumn, columns)]
        if reference := _ELEMENT_REFERENCE.fullmatch(key):
            return [ResolvedColumn(position, int(reference[2])) for position in self._find_by_name(reference[1])]
        return []

    def _find_by_name(self, key: str) -> list[int]:
        return self.positions.get(key) or self._positions_without_separators.get(_WORD_SEPARATORS.sub("", key), [])


@dataclass
class ColumnSelection:
    kinds: dict[str, ColumnKind] = field(default_factory=dict)  # by column key
    names: dict[str, str] = field(default_factory=dict)  # as the config spells them
    includes_all: bool = False  # also select every other named column
    keep_empty: bool = False  # keep the empty rows of typed tables, which count in a join by position
    optional: frozenset[str] = frozenset()  # keys that a file may lack, because its directories give them

    def add(self, name: str | None, kind: ColumnKind) -> ColumnSelection:
        if name is not None:
            key = normalize_column_name(name)
            kinds = {self.kinds.get(key, kind), kind}
            self.kinds[key] = kind if len(kinds) == 1 else "list" if "list" in kinds else "text"
            self.names.setdefault(key, name)
        return self

    def without(self, name: str) -> ColumnSelection:
        kinds = {key: kind for key, kind in self.kinds.items() if key != normalize_column_name(name)}
        return replace(self, kinds=kinds, names={key: self.names[key] for key in kinds})

    @property
    def required_keys(self) -> list[str]:
        return [key for key in self.kinds if key not in self.optional]

    @property
    def has_lists(self) -> bool:
        """Whether a row of empty cells is a case without labels, rather than an empty row."""
        return "list" in self.kinds.values()

    def resolve_columns(self, names: Sequence[str], location: str) -> dict[str, ResolvedColumn]:
        """Return the column among `names` for each selected key, in the table's order."""
        index = ColumnIndex(names)
        matches = {key: index.find(key) for key in self.kinds}
        matches = {key: columns for key, columns in matches.items() if columns or key not in self.optional}
        if self.includes_all:
            selected = {column.position for columns in matches.values() for column in columns}
            other_keys = [key for key, positions in index.positions.items() if key and positions[0] not in selected]
            matches |= {key: index.find(key) for key in other_keys}
        for key, columns in matches.items():
            if not columns:
                raise self._make_missing_column_error(self.names[key], names, location)
            if len(columns) > 1:
                name, candidates = self.names.get(key, key), [names[column.position] for column in columns]
                raise CmreportError(
                    "column-ambiguous",
                    t"two columns match {name:quoted}: {candidates:quoted_list}. Rename one.",
                    location=location,
                )
        return dict(sorted(((key, columns[0]) for key, columns in matches.items()), key=lambda item: item[1].position))

    def _make_missing_column_error(self, name: str, names: Sequence[str], location: str) -> CmreportError:
        columns = [column.strip() for column in names if column.strip()] or ["none"]
        advice = format_suggestion(name, columns) or " Name the right one in the config."
        if name == "predicted" and "score" in map(normalize_column_name, names):
            advice = " To predict from a score, set a threshold."
        return CmreportError(
            "column-not-found",
            t"there is no column {name:quoted}. The columns are: {columns:list:20}.{advice}",
            location=location,
        )


class PruningPredicate(Protocol):
    """A condition on one column. A reader skips the partitions and row groups in which no row can meet it."""

    @property
    def column(self) -> str: ...

    def may_match_partition(self, value: str) -> bool:
        """`value` is the text of a `column=value` directory; "" is a missing value."""

    def may_match_range(self, minimum: Any, maximum: Any) -> bool:
        """The bounds are Python values, both included. The rows have no null, but a float may be NaN."""


class NumberNotation(NamedTuple):
    """What a file shows about ambiguous values such as 1.250."""

    decimal_mark: str | None = None
    points_may_group: bool = False


@dataclass
class Batch:
    columns: dict[str, pa.Array]  # by column key
    length: int
    locate: Callable[[int], str]  # returns a row's location, as file:line where there is one; may be slow
    encoded_labels: dict[str, CategoricalArray] = field(default_factory=dict)  # a cache, by column key
    ids: dict[str, Any] = field(default_factory=dict)  # cache of the id columns' fingerprints
    notation: NumberNotation = field(default_factory=NumberNotation)
    blank_lines: Sequence[int] = ()  # in a file of one column, the indexes of the rows that follow an empty line
    is_truth_only: bool = False  # the rows are ids that only the truth lists
    pruned_row_count: int = 0  # rows of row groups that a PruningPredicate excluded; not part of `length`

    def take(self, rows: IntArray) -> Batch:
        """Return the rows at the indexes `rows`, which keep their locations."""
        return replace(
            self,
            columns={key: array.take(rows) for key, array in self.columns.items()},
            length=len(rows),
            locate=lambda row: self.locate(int(rows[row])),
            encoded_labels={key: labels.take(rows) for key, labels in self.encoded_labels.items()},
            ids={name: fingerprints[:, rows] for name, fingerprints in self.ids.items()},
        )


type BatchTask = Callable[[], Batch]


def make_batch_task(batch: Batch) -> BatchTask:
    """Return the task of a batch that has been read already. It gives a shallow copy."""
    return partial(replace, batch)


class Reader(ABC):
    origin: str

    @abstractmethod
    def iter_batch_tasks(self, selection: ColumnSelection) -> Iterator[BatchTask]:
        """Yield the rows in order, as tasks that may run concurrently."""

    def validate_columns(self, selection: ColumnSelection) -> None:
        """Raise unless the selected columns exist."""
        next(self.iter_batch_tasks(selection), None)

    @abstractmethod
    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        """Return the provenance of the last full read. An input that is no file is identified by `counts_hash`."""

    def get_file_observations(self) -> FileObservations:
        """Return what the last full read observed. A reader that wraps others merges theirs."""
        return merge_file_observations()

    def describe_selection(self) -> SelectionRecord | None:
        """Return what the last full read left out; None for a reader that selects no rows."""
        return None

    def map_batches[T](self, selection: ColumnSelection, function: Callable[[Batch], T]) -> Iterator[T]:
        return map_ordered(lambda task: function(task()), self.iter_batch_tasks(selection))

    def iter_batches(self, selection: ColumnSelection) -> Iterator[Batch]:
        return self.map_batches(selection, lambda batch: batch)

    def locate_row(self, selection: ColumnSelection, row_index: int) -> str:
        """Read the input again to find the location of a row."""
        for batch in self.iter_batches(selection):
            if row_index < batch.length:
                return batch.locate(row_index)
            row_index -= batch.length
        return self.origin


class WrappingReader(Reader):
    """Rows that come from `upstream`, and so have its provenance."""

    def __init__(self, upstream: Reader) -> None:
        self.upstream, self.origin = upstream, upstream.origin

    def describe_inputs(self, counts_hash: Callable[[], str]) -> list[InputRecord]:
        return self.upstream.describe_inputs(counts_hash)

    def get_file_observations(self) -> FileObservations:
        return self.upstream.get_file_observations()

    def describe_selection(self) -> SelectionRecord | None:
        return self.upstream.describe_selection()
