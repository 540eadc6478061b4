"""Assigns the entries of a count table to the values of a segment, or to periods."""

from collections import Counter
from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from cmreport.aggregation.count_table import BreakdownId, CountTable, Key, Sum
from cmreport.analysis.counts.label_encoding import LabelEncoder
from cmreport.config import Period, Segment
from cmreport.config.constants import CROSSED_SEGMENT_SEPARATOR
from cmreport.config.limits import MAX_SEGMENT_VALUES
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.mapping import merge_segment_spellings
from cmreport.parsing.labels.text import MISSING, POOLED, LabelIndex, get_natural_sort_key, make_segment_limit_error
from cmreport.readers.base import normalize_column_name
from cmreport.results.counts import Cells, GroupedCells
from cmreport.utils.array_types import IntArray
lazy from cmreport.parsing.dates import DateError, get_period_index, list_period_names, parse_dates

_MAX_VALUES_WITH_SINGLETONS = 20
_MAX_UNPOOLED_VALUES = 10
_DEFAULT_MIN_CASES = 5

type SegmentValue = tuple[str, ...]  # one text for each column of the segment


class Breakdown(NamedTuple):
    """The groups of a segment or of the periods. `get_indices` gives -1 for an entry that is in no group."""

    names: list[str]
    get_indices: Callable[[CountTable], IntArray]
    pooled_count: int = 0  # the number of values in the group (other)


type CellBuilder = Callable[[BreakdownId, CountTable, Breakdown], Cells]


class SourceBreakdowns:
    """The segments and the periods of one source."""

    def __init__(self, encoder: LabelEncoder) -> None:
        self.encoder = encoder
        self.segments = {title: build_segment_breakdown(encoder, title) for title in encoder.tables.segments}
        self.periods = build_period_breakdown(encoder)

    def group_cells(
        self, build: CellBuilder, segment_tables: dict[str, CountTable], period_table: CountTable | None
    ) -> tuple[dict[str, GroupedCells], GroupedCells | None]:
        """Return the cells of each of `segment_tables`, and those of `period_table`."""

        def build_grouped_cells(breakdown_id: BreakdownId, table: CountTable, breakdown: Breakdown) -> GroupedCells:
            return {"names": breakdown.names, "cells": build(breakdown_id, table, breakdown)}

        segments = {
            title: build_grouped_cells(title, table, self.segments[title]) for title, table in segment_tables.items()
        }
        return segments, build_grouped_cells(
            Key.DAY, period_table, self.periods
        ) if period_table and self.periods else None


def _select_used_entries(encoder: LabelEncoder, table: CountTable) -> CountTable:
    return table.take(np.flatnonzero(encoder.encode(table).used))


def build_segment_breakdown(encoder: LabelEncoder, title: str) -> Breakdown:
    is_fold = title == "fold" and encoder.tables.source.cross_validate
    segment = None if is_fold else {segment.title: segment for segment in encoder.config.segments}[title]
    table = _select_used_entries(encoder, encoder.tables.segments[title])
    table = table.select_keys(table.segment_keys).aggregate()
    spellings = [merge_segment_spellings(table.sum_by(key)) for key in table.keys]
    values = {raw: tuple(map(dict.__getitem__, spellings, raw, strict=True)) for raw in table.list_key_tuples()}
    case_counts: Counter[str] = Counter()  # by name, so that values which read alike are one group
    for value, case_count in zip(values.values(), table.get_sums(Sum.CASES).tolist(), strict=True):
        case_counts[_format_name(value)] += case_count
    _validate_segment_size(title, case_counts)
    pooled = _find_pooled_names(encoder, segment, {*values.values()}, case_counts) if segment else set()
    ordered = map(_format_name, sorted({*values.values()}, key=lambda value: _get_sort_key(value, segment)))
    names = [*dict.fromkeys([*(name for name in ordered if name not in pooled), *([POOLED] if pooled else [])])]
    index_by_name = {name: index for index, name in enumerate(names)}
    pooled_index = index_by_name.get(POOLED, -1)
    index_by_raw = {raw: index_by_name.get(_format_name(value), pooled_index) for raw, value in values.items()}

    def get_indices(table: CountTable) -> IntArray:
        cells, cell_indices = CountTable({key: table.keys[key] for key in table.segment_keys}).index_cells()
        return np.array([index_by_raw.get(raw, -1) for raw in cells.list_key_tuples()], np.intp)[cell_indices]

    return Breakdown(names, get_indices, len(pooled))


def _format_name(value: SegmentValue) -> str:
    return CROSSED_SEGMENT_SEPARATOR.join(value)


def _get_sort_key(value: SegmentValue, segment: Segment | None) -> list[Any]:
    if segment and segment.bins:
        return [[*segment.bin_names, MISSING].index(value[0])]
    return [*map(get_natural_sort_key, value)]


def _validate_segment_size(title: str, case_counts: Counter[str]) -> None:
    value_count = len(case_counts)
    if value_count > MAX_SEGMENT_VALUES:
        raise make_segment_limit_error(title)
    singleton_count = sum(case_count == 1 for case_count in case_counts.values())
    if value_count > _MAX_VALUES_WITH_SINGLETONS and singleton_count > case_counts.total() / 2:
        raise CmreportError(
            "segment-identifies-rows",
            t"{singleton_count:,} of the {value_count:,} values of the segment {title:quoted} have a single case, "
            t"so the report would publish most rows. Use bins or a coarser column.",
            key=("segments",),
        )


def _find_pooled_names(
    encoder: LabelEncoder, segment: Segment, values: set[SegmentValue], case_counts: Counter[str]
) -> set[str]:
    """Return the names of the values that have too few cases to publish, unless the config names them."""
    if segment.bins or (segment.min_cases is None and len(case_counts) <= _MAX_UNPOOLED_VALUES):
        return set()
    min_cases = _DEFAULT_MIN_CASES if segment.min_cases is None else segment.min_cases
    configured = LabelIndex([MISSING, *_list_configured_values(encoder, segment)])

    def is_public(text: str) -> bool:
        return bool(configured.find_variants(text)) or encoder.rules.is_configured_label(text)

    return {
        name
        for value in values
        if case_counts[name := _format_name(value)] < min_cases and not (is_public(name) or all(map(is_public, value)))
    }


def _list_configured_values(encoder: LabelEncoder, segment: Segment) -> list[str]:
    columns = {*map(normalize_column_name, segment.column)}
    conditions = encoder.tables.source.where.items()
    values = [value for name, rule in conditions if normalize_column_name(name) in columns for value in rule.included]
    reference = segment.fairness.reference if segment.fairness else None
    return [*values, reference] if reference else values


def build_period_breakdown(encoder: LabelEncoder) -> Breakdown | None:
    """Return every period from the first to the last, so that an empty one shows as a gap."""
    table, period = encoder.tables.periods, encoder.config.period
    if table is None or period is None:
        return None
    parsed_dates = _parse_text_dates(encoder, table, period)

    def get_period_indices(table: CountTable) -> IntArray:
        return table.keys[Key.DAY].map(
            lambda day: get_period_index(parsed_dates.get(day, day or date.min), period.every), np.intp
        )

    used_indices = get_period_indices(_select_used_entries(encoder, table))
    first, last = int(used_indices.min()), int(used_indices.max())

    def get_indices(table: CountTable) -> IntArray:
        indices = get_period_indices(table)
        return np.where((first <= indices) & (indices <= last), indices - first, -1)

    return Breakdown(list_period_names(first, last, period.every), get_indices)


def _parse_text_dates(encoder: LabelEncoder, table: CountTable, period: Period) -> dict[str, date]:
    try:
        return parse_dates((day for day in table.keys[Key.DAY].values if isinstance(day, str)), period)
    except DateError as error:
        raw_value = error.raw_value
        error.location = encoder.tables.locate_row(
            lambda rows: rows.keys[Key.DAY].map(lambda day: day == raw_value, bool)
        )
        raise
