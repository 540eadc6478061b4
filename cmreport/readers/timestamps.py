"""Truncates a batch's times to days, so that a count table has few distinct values."""

import pyarrow as pa
import pyarrow.compute as pc

from cmreport.config import Period
from cmreport.exceptions import CmreportError
from cmreport.parsing.dates import TIME_PATTERN, ignores_time
from cmreport.parsing.labels.text import MISSING_WORDS
from cmreport.readers.arrays import cast_to_text, decode_array, encode_dictionary, get_scalar_column, is_repetitive
from cmreport.readers.base import Batch
from cmreport.utils.categorical import CategoricalArray

MISSING_DATES = sorted({*MISSING_WORDS, "none", "nat"})  # in lower case
_SECONDS_BEFORE_OFFSET = r"(\d:\d\d):\d\d(?:[.,]\d+)?( *(?:[AaPp][Mm])? *(?:Z|UTC|GMT|[-+]))"
_SERIAL_WITH_FRACTION = r"^(\d{5})[.,]\d+$"
_EPOCH_PATTERNS = {r"^\d{13}$": "ms", r"^1\d{9}(\.\d+)?$": "s"}  # 2026013123 would be an hour of a date
_SAMPLE_SIZE = 50  # a cast or a match that fails is slow, so it is tried on this many values first


def read_dates(batch: Batch, period: Period) -> CategoricalArray:
    """Return for each row a date, None, or a text that `parse_dates` resolves with the rest of the column."""
    array = get_scalar_column(batch, period.column)
    if not is_repetitive(array) and (days := _cast_to_days(decode_array(array), period)) is not None:
        return _encode_days(days, batch)
    codes, values = encode_dictionary(array)
    days = _cast_to_days(values, period)
    return _encode_days(_truncate_texts(values, period) if days is None else days, batch).take(codes)


def normalize_date_texts(values: pa.Array) -> pa.Array:
    """Return `values` as trimmed text, with null for each missing date."""
    texts = pc.utf8_trim_whitespace(cast_to_text(values))
    return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_DATES)), pa.scalar(None, pa.string()), texts)


def _truncate_texts(values: pa.Array, period: Period) -> pa.Array:
    texts = normalize_date_texts(values)
    if (days := _cast_to_days(texts, period)) is not None:
        return days
    if ignores_time(period):
        texts = pc.replace_substring_regex(texts, f"{TIME_PATTERN}$", "")
    if period.format is None:
        texts = pc.replace_substring_regex(texts, _SECONDS_BEFORE_OFFSET, r"\1\2")
        texts = pc.replace_substring_regex(texts, _SERIAL_WITH_FRACTION, r"\1")
    return texts


def _encode_days(days: pa.Array, batch: Batch) -> CategoricalArray:
    codes, values = encode_dictionary(days)
    try:
        return CategoricalArray(codes, values.to_pylist())
    except OverflowError, ValueError:
        message = "a date in this row or a later one lies outside the years 1 to 9999."
        raise CmreportError("date-out-of-range", message, location=batch.locate(0)) from None


def _cast_to_days(array: pa.Array, period: Period) -> pa.Array | None:
    """Return the dates of typed times or of text that Arrow parses; None for any other array."""
    if array.type in (pa.string(), pa.large_string()) and period.format is None:
        array = parse_iso_times(array)
    if pa.types.is_timestamp(array.type) and array.type.tz:
        zone = None if period.timezone == "UTC" else period.timezone
        array = array.cast(pa.timestamp(array.type.unit, zone))
    return array.cast(pa.date32()) if pa.types.is_timestamp(array.type) or pa.types.is_date(array.type) else None


def matches_all_texts(texts: pa.Array, pattern: str) -> bool:
    parts = (texts[:_SAMPLE_SIZE], texts)
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts)


def parse_iso_times(texts: pa.Array) -> pa.Array:
    """Return dates or timestamps if all `texts` are in one machine notation, else `texts`."""
    for pattern, unit in _EPOCH_PATTERNS.items():
        if matches_all_texts(texts, pattern):
            return pc.floor(texts.cast(pa.float64())).cast(pa.int64()).cast(pa.timestamp(unit, "UTC"))
    for arrow_type in (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            texts[:_SAMPLE_SIZE].cast(arrow_type)
            return texts.cast(arrow_type)
        except pa.ArrowInvalid:
            continue
    return texts
