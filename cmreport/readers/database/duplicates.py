"""Keeps one row of each id on the server, with window functions."""

from collections.abc import Iterable

import pyarrow as pa

from cmreport.config.models import Duplicates
from cmreport.readers.arrays import cast_to_text
from cmreport.readers.base import normalize_column_name
from cmreport.readers.database.base import DatabaseReader, filter_relation
from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.ids import make_blank_id_error
from cmreport.readers.selection.duplicates import make_tie_error
from cmreport.readers.selection.window import WindowFilter


def can_rank_on_server(reader: DatabaseReader, id_column: str, duplicates: Duplicates) -> bool:
    """Return whether the server equates the ids and sorts `duplicates.by` as the rule for files does."""
    ids, order, dialect = reader.resolve_column(id_column).trimmed, reader.resolve_column(duplicates.by), reader.dialect
    if pa.types.is_floating(ids.type):
        return False  # ids that lost digits must be rejected, not merged
    if ids.is_text and len(reader.fetch(["1"], f"WHERE {ids.sql} LIKE '%.%0' OR {ids.sql} LIKE '%+%'", 1)[0]):
        return False  # 7.0 and 7e+00 are the id 7
    if not order.is_text:
        return order.is_number or pa.types.is_temporal(order.type)
    # ISO 8601 sorts as text if all values have one length, one separator and one offset.
    is_iso, suffix = f"CASE WHEN {order.sql} LIKE '____-__-__%' THEN 1 ELSE 0 END", order.get_iso_time_keys()[1]
    keys = [
        is_iso,
        suffix,
        dialect.length.format(order.sql),
        dialect.exact_text.format(dialect.format_substring(order.sql, 11, 1)),
    ]
    flags, suffixes = reader.fetch(keys[:2], f"WHERE {order.has_value} GROUP BY {', '.join(keys)}", 2)
    return flags.to_pylist() == [1] and not {"am", "pm"} & set(cast_to_text(suffixes)[0].as_py().lower().split())


class SqlDuplicates:
    def __init__(self, reader: DatabaseReader, relation: str, id_column: str, duplicates: Duplicates) -> None:
        self._reader, self._backend, self._order_name = reader, reader.backend, duplicates.by
        self._ids, order = reader.resolve_column(id_column).trimmed, reader.resolve_column(duplicates.by)
        if len(self._backend.fetch(["1"], f"{relation} WHERE NOT ({self._ids.has_value})", 1)[0]):
            raise make_blank_id_error(id_column, reader.origin)
        self._is_unordered = f"CASE WHEN {order.has_value} THEN 0 ELSE 1 END"
        if pa.types.is_floating(order.type):
            self._is_unordered = str(order.missing_date_key)  # NaN is missing too
        self._over_clause = (
            f"PARTITION BY {', '.join(self._ids.exact_keys)} "
            f"ORDER BY {self._is_unordered}, {order.sql} {'DESC' if duplicates.keep == 'last' else 'ASC'}"
        )
        self._source = filter_relation(relation, "1 = 1")  # gives a table the alias too
        self._compared: set[str] = set()
        self.relation = filter_relation(self._add_rank("ROW_NUMBER"), "cmreport_rank = 1")

    def _add_rank(self, function: str) -> str:
        return f"(SELECT cases.*, {function}() OVER ({self._over_clause}) AS cmreport_rank FROM {self._source}) cases"

    def validate_ties(self, columns: Iterable[SqlColumn], window: WindowFilter | None) -> None:
        """Raise if the candidates for an id's row differ in `columns`, unless all lie outside `window`."""
        keys = [key for column in columns for key in column.exact_keys]
        if self._compared.issuperset(keys):
            return
        self._compared.update(keys)
        id_keys = ", ".join(self._ids.exact_keys)
        day = self._reader.resolve_column(window.column) if window else self._ids
        variants = (
            f"(SELECT {self._ids.sql} AS case_id, {day.sql} AS case_day, "
            f"COUNT(*) OVER (PARTITION BY {id_keys}) AS variant_count "
            f"FROM {self._add_rank('RANK')} WHERE cmreport_rank = 1 OR {self._is_unordered} = 1 "
            f"GROUP BY {', '.join(dict.fromkeys([*self._ids.exact_keys, *keys]))}) variants"
        )
        for ids, days in self._backend.stream(["case_id", "case_day"], f"{variants} WHERE variant_count > 1"):
            if window:
                batch = self._reader.make_batch({normalize_column_name(window.column): day}, [days])
                ids = ids.filter(pa.array(~window.find_rows_outside(batch)))
            if len(ids):
                raise make_tie_error(cast_to_text(ids)[0].as_py(), self._order_name, self._backend.origin)
