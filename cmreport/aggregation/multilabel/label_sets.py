"""The sparse label sets of a batch, and the three forms of input that they are read from."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.aggregation.dimensions.labels import LabelDimension
from cmreport.aggregation.dimensions.scores import BinDimension
from cmreport.aggregation.expressions import BatchEncoder, Dimension, Expression
from cmreport.aggregation.query import GroupByQuery
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import MISSING, MISSING_WORDS, is_fraction, normalize_label
from cmreport.readers.arrays import cast_to_text, encode_dictionary
from cmreport.readers.base import ColumnSelection, normalize_column_name
from cmreport.readers.label_lists import read_label_lists
from cmreport.utils.array_types import Codes
from cmreport.utils.categorical import CategoricalArray

_INDICATOR_VALUES = {"1": True, "yes": True, "y": True, "t": True, "0": False, "no": False, "n": False, "f": False}
_NO_YES = False, True
_INTEGER_TYPES = pa.bool_(), pa.int8(), pa.uint8(), pa.int16(), pa.int32(), pa.int64()


class RowStatus(IntEnum):
    """Whether a row's label set is usable. Where several apply, the highest does."""

    COMPLETE = 0
    UNKNOWN = 1
    MISSING = 2
    NOT_IN_TRUTH = 3


@dataclass(frozen=True)
class LabelSets:
    """`rows` and `labels` have one element for each label of each row; `statuses` has one for each row."""

    rows: Codes
    labels: CategoricalArray
    statuses: Codes

    def reorder_rows(self, new_indices: Codes) -> LabelSets:
        """Return the sets with row i moved to `new_indices[i]`, which is a permutation."""
        return LabelSets(new_indices[self.rows], self.labels, self.statuses[np.argsort(new_indices)])

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        offsets = np.cumsum([0, *(len(part.statuses) for part in parts)])
        return cls(
            np.concatenate([part.rows + offset for part, offset in zip(parts, offsets, strict=False)]),
            CategoricalArray.concat([part.labels for part in parts]),
            np.concatenate([part.statuses for part in parts]),
        )


@dataclass(frozen=True)
class ListColumn(Expression[LabelSets]):
    column: str
    separator: str | None

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "list")

    def encode(self, encoder: BatchEncoder) -> LabelSets:
        lists = read_label_lists(encoder.batch, self.column, self.separator)
        codes, distinct = encode_dictionary(pc.list_flatten(lists))
        texts = pc.if_else(distinct.is_null(nan_is_null=True), MISSING, cast_to_text(distinct)).to_pylist()
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        statuses = lists.is_null().to_numpy(zero_copy_only=False) * np.uint8(RowStatus.MISSING)
        return LabelSets(
            np.arange(len(lists), dtype=np.int32).repeat(lengths), CategoricalArray(codes, texts), statuses
        )

    def add_to_query(self, query: GroupByQuery) -> None:
        query.group_by_value(self.column)
        query.is_streamed = True


@dataclass(frozen=True, eq=False)
class LabelColumns[D: Dimension](Expression[LabelSets]):
    """One column for each label."""

    dimensions: Mapping[str, D]

    @abstractmethod
    def read_decisions(self, encoder: BatchEncoder, label: str) -> CategoricalArray:
        """Return for each row whether `label` applies, or else a `RowStatus`."""

    def select_columns(self, selection: ColumnSelection) -> None:
        for dimension in self.dimensions.values():
            dimension.select_columns(selection)

    def encode(self, encoder: BatchEncoder) -> LabelSets:
        statuses, rows = np.zeros(encoder.batch.length, np.uint8), []
        for label in self.dimensions:
            decisions = self.read_decisions(encoder, label)
            if decisions.values == _NO_YES:
                rows.append(np.flatnonzero(decisions.codes != 0))
            else:
                rows.append(np.flatnonzero(decisions.map(lambda decision: decision is True, bool)))
                new_statuses = decisions.map(lambda decision: 0 if isinstance(decision, bool) else decision, np.uint8)
                statuses = np.maximum(statuses, new_statuses)
        codes = np.arange(len(rows), dtype=np.int32).repeat([*map(len, rows)])
        return LabelSets(np.concatenate(rows), CategoricalArray(codes, [*self.dimensions]), statuses)

    def add_to_query(self, query: GroupByQuery) -> None:
        for dimension in self.dimensions.values():
            dimension.add_to_query(query)
        query.is_streamed = True  # one group for each combination of labels that occurs


class ScoreColumns(LabelColumns[BinDimension]):
    @classmethod
    def from_config(cls, columns: Mapping[str, str], thresholds: Mapping[str, float]) -> Self:
        values = False, True, RowStatus.MISSING
        return cls({label: BinDimension(column, (thresholds[label],), values) for label, column in columns.items()})

    def read_decisions(self, encoder: BatchEncoder, label: str) -> CategoricalArray:
        return encoder.evaluate(self.dimensions[label])


class IndicatorColumns(LabelColumns[LabelDimension]):
    @classmethod
    def from_config(cls, columns: Mapping[str, str]) -> Self:
        return cls({label: LabelDimension(column) for label, column in columns.items()})

    def read_decisions(self, encoder: BatchEncoder, label: str) -> CategoricalArray:
        dimension = self.dimensions[label]
        column = encoder.batch.columns.get(normalize_column_name(dimension.column))
        if column is not None and not column.null_count and column.type in _INTEGER_TYPES:
            codes = column.to_numpy(zero_copy_only=False)  # several times faster than a dictionary, at 1,000 columns
            if not (codes >> 1).any():
                return CategoricalArray(codes, _NO_YES)
        array = encoder.evaluate(dimension)
        decisions = [*map(_parse_indicator_or_status, array.values)]
        if None in decisions and (is_invalid := np.take([each is None for each in decisions], array.codes)).any():
            row = int(is_invalid.argmax())
            text = array.values[array.codes[row]]
            advice = "Name the columns under score, and set a threshold." if is_fraction(text) else "Correct the data."
            raise CmreportError(
                "indicator-invalid",
                t"the column of the label {label:quoted} holds {text:quoted}, where 0 or 1 is needed. {advice}",
                location=encoder.batch.locate(row),
            )
        return CategoricalArray(array.codes, [decision or False for decision in decisions])


@lru_cache
def _parse_indicator_or_status(text: str | None) -> bool | RowStatus | None:
    """Return None for an invalid value."""
    if text is None:
        return RowStatus.NOT_IN_TRUTH
    key = normalize_label(text).removesuffix(".")  # NumPy prints 1.0 as 1.
    return RowStatus.MISSING if key in MISSING_WORDS else _INDICATOR_VALUES.get(key)
