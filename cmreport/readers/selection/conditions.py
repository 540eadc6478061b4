"""The rule of one column under `where`."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.config.models import Condition
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import normalize_label
from cmreport.readers.arrays import convert_to_mask, read_labels
from cmreport.readers.base import Batch, normalize_column_name
from cmreport.readers.numbers import read_numbers
from cmreport.utils.array_types import Mask

_PLAIN_TEXT = r"^([A-Za-z][!-~]*|\d+|\d[\w-]{6,})$"  # normalize_label changes only its letter case, or true and false


class ValueFilter:
    """Keeps or removes the listed values, which match as labels do. It records the ones that occur."""

    def __init__(self, column: str, values: tuple[str, ...], keeps_matches: bool) -> None:
        self.column, self.keeps_matches = column, keeps_matches
        self._values = {normalize_label(value): value for value in values}
        self._seen: set[str] = set()

    @property
    def unseen_values(self) -> list[str]:
        return [value for normalized, value in self._values.items() if normalized not in self._seen]

    def find_matches(self, batch: Batch) -> Mask:
        """Return which rows hold a listed value."""
        labels = read_labels(batch, self.column)
        is_listed = np.zeros(len(labels.values), bool)
        is_used = np.bincount(labels.codes, minlength=len(labels.values)) > 0
        for code in np.flatnonzero(is_used & self._find_candidates(pa.array(labels.values, pa.string()))).tolist():
            is_listed[code] = self._match_and_record_value(labels.values[code])
        return is_listed.take(labels.codes)

    def _find_candidates(self, texts: pa.Array) -> Mask:
        """Rule out most texts in Arrow, since a column of ids has too many to normalize one by one."""
        has_listed_spelling = pc.is_in(pc.ascii_lower(texts), pa.array([*self._values, "true", "false"]))
        return convert_to_mask(has_listed_spelling) | ~convert_to_mask(pc.match_substring_regex(texts, _PLAIN_TEXT))

    def _match_and_record_value(self, text: str) -> bool:
        if is_listed := (normalized := normalize_label(text)) in self._values:
            self._seen.add(normalized)
        return is_listed

    def find_kept_rows(self, batch: Batch) -> Mask:
        return self.find_matches(batch) == self.keeps_matches

    def may_match_partition(self, value: str) -> bool:
        return self._match_and_record_value(value) == self.keeps_matches

    def may_match_range(self, minimum: Any, maximum: Any) -> bool:
        """Texts that match differ in letter case, so their bounds exclude only a constant row group."""
        if isinstance(minimum, str | int) and minimum == maximum:
            return self.may_match_partition(str(minimum))
        if self.keeps_matches and type(minimum) is int:
            return any(minimum <= int(text) <= maximum for text in self._values if text.removeprefix("-").isdecimal())
        return True


class RangeFilter:
    """Keeps the numbers between two limits, both included."""

    def __init__(self, column: str, minimum: float | None, maximum: float | None) -> None:
        self.column = column
        self._limits = np.array([-np.inf if minimum is None else minimum, np.inf if maximum is None else maximum])

    def get_limits(self, dtype: Any) -> tuple[float, float]:
        """Return the limits in a column's precision, so that a float32 0.7 is not below the limit 0.7."""
        with np.errstate(over="ignore"):
            low, high = self._limits.astype(dtype).tolist()
        return low, high

    def find_kept_rows(self, batch: Batch) -> Mask:
        values = read_numbers(batch, self.column)
        low, high = self.get_limits(values.dtype)
        return (values >= low) & (values <= high)

    def may_match_partition(self, value: str) -> bool:
        try:
            return bool(self.find_kept_rows(Batch({normalize_column_name(self.column): pa.array([value])}, 1, str))[0])
        except CmreportError:  # reading the partition raises it again, with the file's name
            return True

    def may_match_range(self, minimum: Any, maximum: Any) -> bool:
        if not isinstance(minimum, int | float):
            return True
        limits = map(self.get_limits, (np.float32, np.float64))
        return not all(float(maximum) < low or float(minimum) > high for low, high in limits)


def make_filters(where: dict[str, Condition]) -> tuple[list[ValueFilter], list[RangeFilter]]:
    value_filters = [
        ValueFilter(column, values, keeps_matches)
        for column, condition in where.items()
        for values, keeps_matches in ((condition.included, True), (condition.excluded, False))
        if values
    ]
    range_filters = [
        RangeFilter(column, condition.min, condition.max)
        for column, condition in where.items()
        if (condition.min, condition.max) != (None, None)
    ]
    return value_filters, range_filters
