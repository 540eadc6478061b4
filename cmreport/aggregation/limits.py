"""Refuses a running total that is past a limit. The exact checks follow once spellings are merged."""

from cmreport.aggregation.count_table import CountTable, Key
from cmreport.config.limits import MAX_CLASSES, MAX_SEGMENT_VALUES
from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import make_class_limit_error, make_segment_limit_error

SPELLINGS_PER_VALUE = 2  # raw values may exceed a limit by this factor
_MAX_DATE_TEXTS = 2_000_000


def validate_class_count(origin: str, table: CountTable) -> None:
    labels = [array for key, array in table.keys.items() if key in (Key.ACTUAL, Key.PREDICTED)]
    if any(len(array.values) > SPELLINGS_PER_VALUE * MAX_CLASSES for array in labels):
        raise make_class_limit_error(origin)


def validate_segment_size(title: str, table: CountTable) -> None:
    keys = table.segment_keys
    if (
        any(len(table.keys[key].values) > SPELLINGS_PER_VALUE * MAX_SEGMENT_VALUES for key in keys)
        or len(table.select_keys(keys).aggregate()) > SPELLINGS_PER_VALUE ** len(keys) * MAX_SEGMENT_VALUES
    ):
        raise make_segment_limit_error(title)


def validate_date_count(table: CountTable) -> None:
    if len(table.keys[Key.DAY].values) > _MAX_DATE_TEXTS:
        raise CmreportError(
            "too-many-dates",
            t"period.column has more than the limit of {_MAX_DATE_TEXTS:,} distinct values to parse as dates.",
            key=("period",),
        )
