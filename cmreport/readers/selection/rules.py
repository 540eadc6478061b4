"""All selection rules of one source, with what they removed. Files and databases apply the same objects."""

from collections.abc import Hashable

from cmreport.config.models import Config
from cmreport.exceptions import CmreportError
from cmreport.readers.base import PruningPredicate, make_no_rows_error
from cmreport.readers.selection.conditions import make_filters
from cmreport.readers.selection.window import WindowFilter
from cmreport.results.selection import SelectionRecord


class RowSelection:
    def __init__(self, config: Config, source_name: str) -> None:
        source, self.key = config.sources[source_name], ("sources", source_name)
        self.value_filters, self.range_filters = make_filters(source.where)
        self.duplicates, self.id_column = source.duplicates, str(source.id)
        window = source.window if source.window and source.window.column else None
        self.window = WindowFilter(window, config.missing.actual == "drop", self.key) if window else None
        self.date_formats = {dates.column: dates.format for dates in (config.period, window) if dates and dates.format}
        self.identity: Hashable = (
            frozenset(source.where.items()),
            source.duplicates and (source.duplicates, source.id),
            window and (window.column, window.start, window.end, window.format, window.timezone),
        )
        # Each stage sets its count at the end of a full read.
        self.where_count = self.duplicate_count = self.window_count = self.undated_count = 0

    def add_filters(self, other: RowSelection) -> None:
        """Add the `where` of `other`, and its window if this has none. The `duplicates` rule is removed."""
        self.value_filters += other.value_filters
        self.range_filters += other.range_filters
        self.window, self.duplicates = self.window or other.window, None

    @property
    def has_filters(self) -> bool:
        """Whether the rules can remove every row of an id."""
        return bool(self.value_filters or self.range_filters or self.window)

    @property
    def pruning_predicates(self) -> list[PruningPredicate]:
        """With `duplicates`, a row outside the window can replace one inside, so the window prunes nothing."""
        return [
            *self.value_filters,
            *self.range_filters,
            *([self.window] if self.window and not self.duplicates else []),
        ]

    def _get_unseen_values(self) -> dict[str, list[str]]:
        unseen: dict[str, list[str]] = {}
        for value_filter in self.value_filters:
            if value_filter.unseen_values:
                unseen.setdefault(value_filter.column, []).extend(value_filter.unseen_values)
        return unseen

    def make_record(self) -> SelectionRecord:
        late_start, early_end = self.window.find_gaps() if self.window else (None, None)
        return {
            "filtered": self.where_count + self.window_count,
            "duplicates": self.duplicate_count,
            "unmatched_truth": 0,
            "undated": self.undated_count,
            "unseen_values": self._get_unseen_values(),
            "late_start": late_start,
            "early_end": early_end,
        }

    def make_no_rows_error(self, origin: str) -> CmreportError:
        unseen = [value for values in self._get_unseen_values().values() for value in values]
        has_where = bool(self.value_filters or self.range_filters)
        detail = t" No row that was read has {unseen:quoted_list}." if unseen and self.where_count else t""
        if self.window and self.window.observed_range:
            start, end, (first, last) = self.window.start, self.window.end, self.window.observed_range
            rows = "row that matches where" if has_where else "row"
            message = t"no {rows} lies in the window {start} to {end}. The data has dates from {first} to {last}."
            return CmreportError("window-empty", message + detail, location=origin, key=self.key)
        if has_where and not self.window_count:
            detail = t" No row has {unseen:quoted_list}." if unseen else t""
            return CmreportError(
                "where-empty", t"no row matches where.{detail}", location=origin, key=(*self.key, "where")
            )
        if self.window_count:
            return CmreportError("no-rows", "there are no rows with a date.", location=origin)
        return make_no_rows_error(origin)
