"""The hash that identifies an input that is no file. Stored runs hold it, so its format is fixed."""

import hashlib
from collections.abc import Iterator, Mapping

from cmreport.aggregation.count_table import CountTable, Sum
from cmreport.aggregation.source_tables import SourceTables


def compute_counts_hash(tables_by_source: Mapping[str, SourceTables], subject_name: str) -> str:
    """Return a hash of the counts of one input's sources, which does not depend on the order of the rows."""
    lines = [
        repr((*table_name, *map(repr, keys), rows, cases))
        for table_name, table in _iter_tables(tables_by_source, subject_name)
        for keys, rows, cases in zip(
            table.list_key_tuples(), table.get_sums(Sum.ROWS).tolist(), table.get_sums(Sum.CASES).tolist(), strict=True
        )
    ]
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()


def _iter_tables(
    tables_by_source: Mapping[str, SourceTables], subject_name: str
) -> Iterator[tuple[tuple[str, str, str], CountTable]]:
    for name, tables in tables_by_source.items():
        yield ("whole", name, ""), tables.whole
        yield from ((("segment", name, title), table) for title, table in tables.segments.items())
        if tables.periods is not None:
            yield ("period", name, ""), tables.periods
        if tables.labels is not None:
            yield from ((("labels", name, repr(key)), table) for key, table in tables.labels.counts.items())
        if tables.pair is not None and subject_name in tables_by_source:
            yield ("pair", subject_name, name), tables.pair
