"""Reads the column of `duplicates.by` as numbers that sort as its numbers or times do."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cmreport.config.models import Period
from cmreport.exceptions import CmreportError
from cmreport.parsing.dates import TIME_PATTERN, ZONE_PATTERN, DateError, parse_dates
from cmreport.readers.arrays import convert_to_mask, decode_array, encode_dictionary, get_scalar_column
from cmreport.readers.base import Batch
from cmreport.readers.numbers import read_numbers
from cmreport.readers.timestamps import matches_all_texts, normalize_date_texts, parse_iso_times
from cmreport.utils.array_types import IntArray, Mask
from cmreport.utils.categorical import CategoricalArray

_NUMBER_PATTERN = r"^[-+]?\d*([.,]\d+)?([eE][-+]?\d+)?$"
_DAY_AND_TIME = f"^(?P<day>.*?)(?:{TIME_PATTERN}(?:{ZONE_PATTERN})?)?$"
_DAY_NANOSECONDS = 86_400 * 10**9
_MAX_DAYS = 106_000  # from 1970, in either direction


class SortKeys(NamedTuple):
    """One batch's keys. Integers stay exact; a time is nanoseconds since 1970."""

    values: NDArray[Any]
    is_missing: Mask
    is_time: bool = False
    days: CategoricalArray | None = None  # dates as text, which `values` does not include yet


def read_sort_keys(batch: Batch, name: str) -> SortKeys:
    array = decode_array(get_scalar_column(batch, name))
    if pa.types.is_floating(array.type) or pa.types.is_boolean(array.type):
        return _read_floats(batch, name)
    if not pa.types.is_integer(array.type) and not pa.types.is_temporal(array.type):
        array = normalize_date_texts(array)
        if matches_all_texts(array, r"^-?([0-8]\d{18}|\d{1,18})$"):
            array = array.cast(pa.int64())
        elif matches_all_texts(array, _NUMBER_PATTERN):
            return _read_floats(batch, name)
        elif (array := parse_iso_times(array)).type == pa.string():
            return _read_written_times(array)
    if pa.types.is_date(array.type) or pa.types.is_timestamp(array.type):
        return SortKeys(_convert_to_nanoseconds(array), convert_to_mask(array.is_null()), is_time=True)
    integers = array.cast(pa.int32()) if pa.types.is_time32(array.type) else array
    return SortKeys(integers.cast(pa.int64()).fill_null(0).to_numpy(), convert_to_mask(array.is_null()))


def _convert_to_nanoseconds(times: pa.Array) -> IntArray:
    """A placeholder such as 9999-12-31 is clipped to the range of int64."""
    if getattr(times.type, "unit", None) == "ns":
        return times.cast(pa.int64()).fill_null(0).to_numpy()
    microseconds = times.cast(pa.timestamp("us")).cast(pa.int64()).fill_null(0).to_numpy()
    limit = _MAX_DAYS * _DAY_NANOSECONDS // 1000
    return 1000 * microseconds.clip(-limit, limit)


def _read_floats(batch: Batch, name: str) -> SortKeys:
    values = read_numbers(batch, name).astype(float)
    return SortKeys(np.nan_to_num(values), np.isnan(values))


def _read_written_times(texts: pa.Array) -> SortKeys:
    fields = pc.extract_regex(pc.replace_substring(texts.fill_null(""), "\n", " "), _DAY_AND_TIME)

    def get_numbers(name: str) -> NDArray[np.float64]:
        return pc.utf8_lpad(pc.replace_substring(fields.field(name), ",", "."), 1, "0").cast(pa.float64()).to_numpy()

    def has_text(name: str, text: str) -> Mask:
        return convert_to_mask(pc.equal(pc.ascii_lower(fields.field(name)), text))

    hours = get_numbers("hour")
    hours = np.where(has_text("meridiem", ""), hours, hours % 12 + np.where(has_text("meridiem", "pm"), 12, 0))
    offsets = np.where(has_text("sign", "-"), -1, 1) * (60 * get_numbers("offset_hour") + get_numbers("offset_minute"))
    seconds = 60 * (60 * hours + get_numbers("minute") - offsets) + get_numbers("second")
    codes, days = encode_dictionary(fields.field("day"))
    nanoseconds = np.rint(seconds * 10**9).astype(np.int64)
    return SortKeys(nanoseconds, convert_to_mask(texts.is_null()), True, CategoricalArray(codes, days.to_pylist()))


def concat_sort_keys(
    parts: Sequence[SortKeys], name: str, date_format: str | None, origin: str
) -> tuple[NDArray[Any], Mask]:
    """Return the keys of the whole column, and which are missing."""
    if len({part.is_time for part in parts if not part.is_missing.all()}) > 1:
        message = t"column {name:quoted} of duplicates.by holds both numbers and times. Write all its values one way."
        raise CmreportError("duplicates-order-invalid", message, location=origin)
    texts = {text for part in parts if part.days for text in part.days.values if text}
    day_format = date_format and re.sub(r"(T|,? +)%[HIT].*", "", date_format)
    try:
        dates = parse_dates(texts, Period.model_construct(column=name, every="day", format=day_format))
    except DateError as error:
        problem = (
            "has an ambiguous order of day and month" if error.code == "date-ambiguous" else "is no number or time"
        )
        raise CmreportError(
            "duplicates-order-invalid",
            t"{error.raw_value:quoted} in column {name:quoted} of duplicates.by {problem}. Write times as ISO 8601.",
            location=origin,
        ) from None
    offsets = {text: np.clip((day - date(1970, 1, 1)).days, -_MAX_DAYS, _MAX_DAYS) for text, day in dates.items()}

    def get_offsets(days: CategoricalArray | None) -> IntArray | int:
        return days.map(lambda text: offsets.get(text, 0), np.int64) * _DAY_NANOSECONDS if days else 0

    values = np.concatenate([part.values + get_offsets(part.days) for part in parts])
    return values, np.concatenate([part.is_missing for part in parts])
