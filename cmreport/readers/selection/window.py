"""The rule of `window`: which rows lie between two dates, and which dates the data has."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from cmreport.config.models import Period, Window
from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.parsing.dates import DateError, get_period_index, parse_candidates, parse_dates
from cmreport.readers.base import Batch
from cmreport.readers.timestamps import read_dates
from cmreport.utils.array_types import Mask

_UNITS = ("day", "week", "month", "quarter", "year")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MAX_OFFSET = timedelta(days=2)  # between the dates of one instant in any two zones
_MAX_GAP_DAYS, _MAX_GAP_SHARE = 2, 0.1  # a weekend, or a tenth of the window, without rows is no early end

type DatesByText = dict[str, date]


class WindowMasks(NamedTuple):
    is_inside: Mask
    is_undated: Mask


class WindowFilter:
    def __init__(self, window: Window, drops_undated: bool, key: ConfigKey) -> None:
        self.column, self.start, self.end = str(window.column), window.start, window.end
        self.zone, self._drops_undated = ZoneInfo(window.timezone), drops_undated
        # A column of months or weeks can serve a window that consists of whole ones.
        aligned_units = [unit for unit in _UNITS if _is_aligned(window, unit)]
        self.period = Period.model_construct(
            column=self.column, every=aligned_units[-1], format=window.format, timezone=window.timezone
        )
        self._resolution = "day"  # of the column's values
        self._dates: set[date] = set()  # all that were seen, in pruned partitions too
        if window.format and not re.search(r"%-?[acdejsuwxADF]", window.format):
            self._resolution = "month" if re.search(r"%-?[bmB]", window.format) else "year"
            if self._resolution not in aligned_units:
                message = t"window.format has no day, so the window must consist of whole {self._resolution}s."
                raise CmreportError("window-format-too-coarse", message, key=key)

    def classify_rows(self, batch: Batch, parse_column: Callable[[], DatesByText]) -> WindowMasks:
        """`parse_column` is called only for a text whose field order depends on the rest of the column."""
        days = read_dates(batch, self.period)
        is_inside, is_undated = np.zeros((2, len(days.values)), bool)
        for code in np.flatnonzero(np.bincount(days.codes)).tolist():
            day = days.values[code]
            if isinstance(day, str):
                day = self._parse_unambiguous_date(day) or parse_column()[day]
            is_undated[code], is_inside[code] = day is None, day is not None and self._record_and_test_overlap(day, day)
        masks = WindowMasks(is_inside.take(days.codes), is_undated.take(days.codes))
        if is_undated.any() and not self._drops_undated:
            raise CmreportError(
                "window-date-missing",
                t"the date in column {self.column:quoted} is missing, so the row may or may not lie in the window. "
                t"Fill it in, or set missing: {{actual: drop}} to leave such rows out of every window.",
                location=batch.locate(int(masks.is_undated.argmax())),
            )
        return masks

    def find_rows_outside(self, batch: Batch) -> Mask:
        """Return which rows lie outside the window whatever the rest of the column holds."""

        def is_outside(value: date | str | None) -> bool:
            day = self._parse_unambiguous_date(value) if isinstance(value, str) else value
            return day is not None and not self.start <= day <= self.end

        return read_dates(batch, self.period).remove_unused().map(is_outside, bool)

    def parse_column(self, iter_batches: Callable[[], Iterable[Batch]]) -> DatesByText:
        """Parse all texts of the column together. An error reads the batches again to locate its text."""
        columns = (read_dates(batch, self.period).remove_unused() for batch in iter_batches())
        try:
            return parse_dates(
                {day for days in columns for day in days.values if isinstance(day, str)}, self.period, "window"
            )
        except DateError as error:
            text = error.raw_value
            for batch in iter_batches():
                if (is_text := read_dates(batch, self.period).map(lambda day: day == text, bool)).any():
                    error.location = batch.locate(int(is_text.argmax()))
                    break
            raise

    def _parse_unambiguous_date(self, text: str) -> date | None:
        """Return the date of a text that is valid, with the same date, in every field order."""
        if self.period.format:
            try:
                return parse_dates([text], self.period)[text]
            except DateError:
                return None
        for unit in _UNITS[: _UNITS.index(self.period.every) + 1]:
            dates = list(parse_candidates(text, self.period.model_copy(update={"every": unit})).values())
            if len(dates) == 3 and len(set(dates)) == 1 and (unit != "week" or self.period.every == "week"):
                self._resolution = max(unit, self._resolution, key=_UNITS.index)
                return dates[0]
        return None

    def _record_and_test_overlap(self, first: date, last: date, margin: timedelta = timedelta()) -> bool:
        overlaps = self.start - last <= margin and first - self.end <= margin
        if not margin or not overlaps:  # a row group that is read reports its own dates
            self._dates.update((first, last))
        return overlaps

    def may_match_partition(self, value: str) -> bool:
        day = self._parse_unambiguous_date(value.strip())
        return day is None or self._record_and_test_overlap(day, day)

    def may_match_range(self, minimum: Any, maximum: Any) -> bool:
        if isinstance(minimum, date):
            return self._record_and_test_overlap(self._get_local_date(minimum), self._get_local_date(maximum))
        if (
            isinstance(minimum, str)
            and not self.period.format
            and _ISO_DATE.match(minimum)
            and _ISO_DATE.match(maximum)
        ):
            first, last = self._parse_unambiguous_date(minimum[:10]), self._parse_unambiguous_date(maximum[:10])
            return not first or not last or self._record_and_test_overlap(first, last, _MAX_OFFSET)
        return True

    def _get_local_date(self, value: date) -> date:
        if not isinstance(value, datetime):
            return value
        return (value.astimezone(self.zone) if value.tzinfo else value).date()

    @property
    def observed_range(self) -> tuple[date, date] | None:
        return (min(self._dates), max(self._dates)) if self._dates else None

    def find_gaps(self) -> tuple[str | None, str | None]:
        """Return the data's first date if it is well after the start, and its last if it is well before the end."""
        first, last = self.observed_range or (self.start, self.end)
        max_gap = max(_MAX_GAP_DAYS, _MAX_GAP_SHARE * ((self.end - self.start).days + 1))

        def is_gap(earlier: date, later: date) -> bool:
            is_one_value = get_period_index(earlier, self._resolution) == get_period_index(later, self._resolution)
            return (later - earlier).days > max_gap and not is_one_value

        return (
            first.isoformat() if is_gap(self.start, first) else None,
            last.isoformat() if is_gap(last, self.end) else None,
        )


def _is_aligned(window: Window, unit: str) -> bool:
    """Return whether the window starts on the first day of a `unit` and ends on the last day of one."""
    neighbours = [(day, day.toordinal() + step) for day, step in ((window.start, -1), (window.end, 1))]
    return all(
        get_period_index(day, unit) != get_period_index(date.fromordinal(ordinal), unit)
        for day, ordinal in neighbours
        if 1 <= ordinal <= date.max.toordinal()
    )
