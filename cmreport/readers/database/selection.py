"""Applies a selection on the server, with every value bound.

Where a rule needs Python, as matching labels and parsing dates do, the server groups the equivalent values, the rule
judges one value of each group, and the keys of the accepted groups become the condition.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cmreport.config.limits import MAX_GROUPS
from cmreport.exceptions import CmreportError
from cmreport.readers.base import ColumnSelection, normalize_column_name
from cmreport.readers.database.backend import Backend
from cmreport.readers.database.base import DatabaseReader, filter_relation
from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.database.dialects import MAX_DOUBLE
from cmreport.readers.database.duplicates import SqlDuplicates, can_rank_on_server
from cmreport.readers.selection.conditions import RangeFilter, ValueFilter
from cmreport.readers.selection.rules import RowSelection
from cmreport.readers.selection.window import WindowFilter
from cmreport.results.selection import SelectionRecord


def can_select_on_server(reader: DatabaseReader, rules: RowSelection) -> bool:
    """No server can compare numbers or times that are stored as text in the notations that the rules accept."""
    if not all(reader.resolve_column(rule.column).is_number for rule in rules.range_filters):
        return False
    return not rules.duplicates or can_rank_on_server(reader, rules.id_column, rules.duplicates)


class _SelectedRows(NamedTuple):
    relation: str
    duplicates: SqlDuplicates | None  # None where no id is repeated


class SelectedDatabaseReader(DatabaseReader):
    def __init__(self, backend: Backend, rules: RowSelection) -> None:
        super().__init__(backend)
        self._rules = rules
        self._checked_columns = ColumnSelection()  # of a whole scan, so that one query compares all of them

    def _select_rule_columns(self, *selections: ColumnSelection) -> ColumnSelection:
        """Return the columns that the rules read, together with those of `selections`."""
        rules, columns = self._rules, ColumnSelection()
        names = [name for selection in selections for name in selection.names.values()]
        names += [rule.column for rule in (*rules.value_filters, *rules.range_filters, rules.window) if rule]
        for name in (*names, *([rules.id_column, rules.duplicates.by] if rules.duplicates else [])):
            columns.add(name, "text")
        return columns

    def validate_columns(self, selection: ColumnSelection) -> None:
        super().validate_columns(self._select_rule_columns(selection))
        self._checked_columns = selection

    def describe_selection(self) -> SelectionRecord:
        return self._rules.make_record()

    def resolve_columns(self, selection: ColumnSelection) -> dict[str, SqlColumn]:
        """Also raise if tied duplicates differ in these columns, which are the ones that are counted."""
        if duplicates := self._selected.duplicates:
            compared = self._select_rule_columns(selection, self._checked_columns)
            duplicates.validate_ties(super().resolve_columns(compared).values(), self._rules.window)
        return super().resolve_columns(selection)

    @property
    def relation(self) -> str:
        return self._selected.relation

    @cached_property
    def _selected(self) -> _SelectedRows:
        rules, count_rows, duplicates = self._rules, cache(self._count_rows), None
        self.probe_and_exclude_empty_rows(super().resolve_columns(self._select_rule_columns()).values())
        relation = all_rows = super().relation
        conditions = [self._query_value_condition(rule, all_rows) for rule in rules.value_filters]
        if conditions := [*conditions, *map(self._format_range_condition, rules.range_filters)]:
            relation = filter_relation(all_rows, " AND ".join(conditions))
            rules.where_count = count_rows(all_rows) - count_rows(relation)
        if rules.duplicates:
            duplicates = SqlDuplicates(self, relation, rules.id_column, rules.duplicates)
            rules.duplicate_count = count_rows(relation) - count_rows(duplicates.relation)
            # Without duplicates, later queries need not sort by id.
            relation, duplicates = (duplicates.relation, duplicates) if rules.duplicate_count else (relation, None)
        if rules.window:
            relation = filter_relation(relation, self._query_window_condition(rules.window, relation))
        elif not count_rows(relation):
            raise rules.make_no_rows_error(self.origin)
        return _SelectedRows(relation, duplicates)

    def _count_rows(self, relation: str) -> int:
        return int(self.backend.fetch(["COUNT(*)"], relation, 1)[0][0].as_py())

    def _query_value_condition(self, rule: ValueFilter, relation: str) -> str:
        column = self.resolve_column(rule.column)
        key, matches = self.dialect.comparable.format(column.exact_keys[-1]), []
        group_keys = ", ".join(dict.fromkeys([*column.exact_keys, key]))
        for values, keys in self.backend.stream([column.sql, key], f"{relation} GROUP BY {group_keys}"):
            batch = self.make_batch({normalize_column_name(rule.column): column}, [values])
            matches += keys.filter(pa.array(rule.find_matches(batch))).to_pylist()
        condition = self._format_membership(key, matches)
        return condition if rule.keeps_matches else f"CASE WHEN {condition} THEN 0 ELSE 1 END = 1"

    def _format_membership(self, key: str, values: Sequence[Hashable]) -> str:
        placeholders = ", ".join(self.bind(value) for value in values if value is not None)
        conditions = [
            *([f"{key} IN ({placeholders})"] if placeholders else []),
            *([f"{key} IS NULL"] if None in values else []),
        ]
        return f"({' OR '.join(conditions) or '1 = 0'})"

    def _format_range_condition(self, rule: RangeFilter) -> str:
        column = self.resolve_column(rule.column)
        low, high = rule.get_limits(np.float32 if column.type == pa.float32() else np.float64)
        low, high = np.clip([low, high], -MAX_DOUBLE, MAX_DOUBLE).tolist()
        return f"{column.as_double} BETWEEN {self.bind(low)} AND {self.bind(high)}"

    def _query_window_condition(self, window: WindowFilter, relation: str) -> str:
        column, rules = self.resolve_column(window.column), self._rules
        keys = column.get_day_keys(window.period.format)
        if column.is_text:  # a prefix is usually the date, and so stands for all times of that day
            keys = [self.dialect.format_substring(keys[0], 1, length) for length in (10, 12)] + keys
        keys = [*map(self.dialect.comparable.format, keys)]
        value = f"MIN({column.sql})" if column.missing_date_key else column.sql
        arrays = self.backend.fetch(
            [value, "COUNT(*)", *keys], f"{relation} GROUP BY {', '.join(keys)}", MAX_GROUPS + 1
        )
        if len(arrays[0]) > MAX_GROUPS:
            raise CmreportError(
                "too-many-groups",
                t"column {window.column:quoted} has more than {MAX_GROUPS:,} distinct values to read as dates. "
                t"Convert it to a date or a timestamp in the query.",
                location=self.origin,
            )
        if not len(arrays[0]):
            raise rules.make_no_rows_error(self.origin)
        batch = self.make_batch({normalize_column_name(window.column): column}, arrays)
        is_inside, is_undated = window.classify_rows(batch, cache(lambda: window.parse_column(lambda: [batch])))
        row_counts = arrays[1].cast(pa.int64()).to_numpy()
        rules.window_count, rules.undated_count = int(row_counts[~is_inside].sum()), int(row_counts[is_undated].sum())
        if not is_inside.any():
            raise rules.make_no_rows_error(self.origin)
        if pa.types.is_temporal(column.type):
            return self._format_date_condition(column, window)
        return self._format_group_condition(
            keys, [*zip(is_inside, *(array.to_pylist() for array in arrays[2:]), strict=True)]
        )

    def _format_date_condition(self, column: SqlColumn, window: WindowFilter) -> str:
        """Compare the column itself, so that the server can use an index or skip partitions."""
        margin = timedelta(days=2)  # a bound stays within the years 1 to 9999 in every zone
        days = max(window.start, date.min + margin), min(window.end, date.max - margin) + timedelta(days=1)
        bounds: Sequence[Hashable] = days
        if getattr(column.type, "tz", None):
            instants = [datetime.combine(day, time(), window.zone).astimezone(UTC) for day in days]
            bounds = [int(instant.timestamp()) for instant in instants] if column.native_type == "instant" else instants
        return f"{column.sql} >= {self.bind(bounds[0])} AND {column.sql} < {self.bind(bounds[1])}"

    def _format_group_condition(self, keys: list[str], groups: list[tuple[Hashable, ...]]) -> str:
        """Return the condition for the accepted groups, each given as (is accepted, *key values).

        A further key is tested only under those values of the first key whose groups are partly accepted.
        """
        subgroups = defaultdict(list)
        for is_accepted, value, *rest in groups:
            subgroups[value].append((is_accepted, *rest))
        outcomes = {value: {group[0] for group in members} for value, members in subgroups.items()}
        conditions = [self._format_membership(keys[0], [value for value in outcomes if outcomes[value] == {True}])]
        conditions += [
            f"{self._format_membership(keys[0], [value])} "
            f"AND {self._format_group_condition(keys[1:], subgroups[value])}"
            for value in outcomes
            if len(outcomes[value]) > 1
        ]
        return f"({' OR '.join(conditions)})"
