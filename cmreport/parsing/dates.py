"""Parses dates in common notations, with one field order for a whole column, and numbers their periods."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

from cmreport.config import Period
from cmreport.config.limits import MAX_PERIODS
from cmreport.config.windows import MONTHS_PER_UNIT, format_unit
from cmreport.exceptions import CmreportError
from cmreport.utils.messages import MessageTemplate

# These patterns are valid both in Python's re and in Arrow's RE2.
TIME_PATTERN = (
    r"(?:T|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    "[ \u00a0\u202f]*(?P<meridiem>[AaPp][Mm])?"
)
ZONE_PATTERN = r" *(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[-+])(?P<offset_hour>\d\d?):?(?P<offset_minute>\d\d)?)"
_ZONED_TIME = re.compile(f"{TIME_PATTERN}{ZONE_PATTERN}$")
_TIME_DIRECTIVES = re.compile(r"(?:T|,? +)%[HI]:%M(?::%S(?:[.,]%f)?)?(?: *%p)?$")
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_IGNORED_TOKEN = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of")
_CONTAINING_UNITS = {"month": ("month", "quarter", "year"), "quarter": ("quarter", "year")}
_FIELD_ORDERS = ("day first", "month first", "year first")
_SERIAL_DATES, _SERIAL_EPOCH = range(30_000, 60_001), date(1899, 12, 30)  # a spreadsheet's days, 1982 to 2064

type _Constructors = dict[str, Callable[[], date]]  # by field order


class DateError(CmreportError):
    """`raw_value` is not a date. The caller, which has the rows, sets `location`."""

    def __init__(self, code: str, message: MessageTemplate, raw_value: str = "") -> None:
        super().__init__(code, message)
        self.raw_value = raw_value


def ignores_time(period: Period) -> bool:
    """Return whether a local time of day can be removed from each value before it is parsed."""
    return period.format is None or not re.search(r"%[HIMSTXcz]", _TIME_DIRECTIVES.sub("", period.format))


def parse_dates(texts: Iterable[str], period: Period, section: str = "period") -> dict[str, date]:
    """Return the date of each of a column's distinct texts. Messages advise the key `section`.format."""
    texts = sorted(texts)
    if period.format:
        return {text: _parse_with_format(text, period, period.format, section) for text in texts}
    # 25.02.2026 does not determine the field order of 2/3/2026, which another program wrote.
    by_separator = defaultdict(list)
    for text in texts:
        by_separator[text.lstrip("0123456789")[:1]].append(text)
    return {text: day for group in by_separator.values() for text, day in _parse_group(group, period, section).items()}


def _parse_group(texts: list[str], period: Period, section: str) -> dict[str, date]:
    """Parse all texts in the one field order that is valid for each of them."""
    candidates = {text: parse_candidates(text, period) for text in texts}
    orders = _find_common_orders(candidates, period, section)
    year_counts = {order: len({dates[order].year for dates in candidates.values()}) for order in orders}
    if orders[1:] and orders[-1] == "year first" and "-" not in texts[0][:3]:  # noqa: SIM102
        if year_counts["year first"] >= year_counts[orders[0]]:
            orders.pop()  # 31/01/26 is rarely in 2031, unless that order gives fewer distinct years
    for text, dates in candidates.items():
        if len({get_period_index(dates[order], period.every) for order in orders}) > 1:
            raise DateError(
                "date-ambiguous",
                t"{text:quoted} is valid both {' and '.join(orders)}, as are all the dates. "
                t'Set {section}.format to the one that wrote them, such as "%d/%m/%Y" or "%m/%d/%Y".',
                text,
            )
    return {text: dates[orders[0]] for text, dates in candidates.items()}


def _find_common_orders(candidates: dict[str, dict[str, date]], period: Period, section: str) -> list[str]:
    orders, deciding_text = list(_FIELD_ORDERS), ""
    for text, dates in candidates.items():
        if not dates:
            message = t"{text:quoted} is not a date to count by {period.every}. Correct it, or set {section}.format."
            raise DateError("date-invalid", message, text)
        if not (remaining := [order for order in orders if order in dates]):
            raise DateError(
                "date-order-mixed",
                t"{text:quoted} is written {next(iter(dates))}, but {deciding_text:quoted} {orders[0]}. "
                t"Write all dates one way.",
                text,
            )
        if remaining != orders:
            orders, deciding_text = remaining, text
    return orders


def _parse_with_format(text: str, period: Period, date_format: str, section: str) -> date:
    try:
        moment = datetime.strptime(text, _TIME_DIRECTIVES.sub("", date_format) if ignores_time(period) else date_format)
        if not moment.tzinfo and text.endswith(("Z", "UTC", "GMT")):
            moment = moment.replace(tzinfo=UTC)
        return (moment.astimezone(ZoneInfo(period.timezone)) if moment.tzinfo else moment).date()
    except ValueError, OverflowError, re.error:
        message = t"{text:quoted} is not a date in {section}.format {date_format:quoted}."
        raise DateError("date-invalid", message, text) from None


def parse_candidates(text: str, period: Period) -> dict[str, date]:
    """Return the date for each field order in which `text` is valid, without regard to `period.format`."""
    zoned_time = _ZONED_TIME.search(text)
    tokens = re.findall(r"[^\W\d_]+|\d+", (text[: zoned_time.start()] if zoned_time else text).lower())
    tokens = [token for token in tokens if not _IGNORED_TOKEN.fullmatch(token)]
    dates = {}
    for order, make_date in _match_layout(tokens, period.every).items():
        try:
            dates[order] = _convert_to_zone(make_date(), zoned_time, period.timezone) if zoned_time else make_date()
        except ValueError, OverflowError:
            continue
    return dates


def _match_layout(tokens: list[str], period_unit: str) -> _Constructors:
    def for_all_orders(make_date: Callable[[], date], unit: str = "day") -> _Constructors:
        fits_period = unit == "day" or period_unit in _CONTAINING_UNITS.get(unit, (unit,))
        return dict.fromkeys(_FIELD_ORDERS, make_date) if fits_period else {}

    layout = " ".join(map(_classify_token, tokens))
    first, second, third = [*tokens, "", "", ""][:3]
    match layout:
        case "Y n n" | "Y M n":
            return for_all_orders(lambda: _make_date(first, second, third))
        case "n M Y" | "n M n":
            return for_all_orders(lambda: _make_date(third, second, first))
        case "M n Y" | "M n n":
            return for_all_orders(lambda: _make_date(third, first, second))
        case "n n Y" | "n n n":
            return {
                "day first": lambda: _make_date(third, second, first),
                "month first": lambda: _make_date(third, first, second),
            } | ({"year first": lambda: _make_date(first, second, third)} if layout == "n n n" else {})
        case "Y n" | "Y M":
            return for_all_orders(lambda: _make_date(first, second), "month")
        case "n Y" | "M Y":
            return for_all_orders(lambda: _make_date(second, first), "month")
        case "Y q n":
            return for_all_orders(lambda: date(int(first), 3 * int(third), 1), "quarter")
        case "Y w n":
            return for_all_orders(lambda: date.fromisocalendar(int(first), int(third), 1), "week")
        case "Y":
            return for_all_orders(lambda: _make_date(first), "year")
        case _ if re.fullmatch(r"\d{8}", layout):
            return for_all_orders(lambda: date.fromisoformat(layout))
        case _ if re.fullmatch(r"(19|20)\d{4}", layout):
            return for_all_orders(lambda: _make_date(layout[:4], layout[4:]), "month")
        case _ if re.fullmatch(r"\d{5}", layout) and int(layout) in _SERIAL_DATES:
            return for_all_orders(lambda: _SERIAL_EPOCH + timedelta(int(layout)))
    return {}


def _classify_token(token: str) -> str:
    """Return Y for a year, n for a short number, M for the name of a month, else the token."""
    if token.isdecimal():
        return {1: "n", 2: "n", 4: "Y"}.get(len(token), token)
    return "M" if _find_month(token) else token


def _find_month(token: str) -> int | None:
    return next((number for number, name in enumerate(MONTHS, 1) if len(token) > 2 and name.startswith(token)), None)


def _make_date(year: str, month: str = "1", day: str = "1") -> date:
    full_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
    return date(full_year, _find_month(month) or int(month), int(day))


def _convert_to_zone(day: date, zoned_time: re.Match[str], zone: str) -> date:
    hour, minute, _, meridiem, sign, offset_hours, offset_minutes = zoned_time.groups()
    hour = int(hour) % 12 + (12 if meridiem.lower() == "pm" else 0) if meridiem else int(hour)
    offset = timedelta(hours=int(offset_hours or 0), minutes=int(offset_minutes or 0))
    moment = datetime.combine(day, time(hour, int(minute)), timezone(-offset if sign == "-" else offset))
    return moment.astimezone(ZoneInfo(zone)).date()


def get_period_index(day: date, unit: str) -> int:
    """Return the number of the period that contains `day`; consecutive periods differ by one."""
    if unit in MONTHS_PER_UNIT:
        return (12 * day.year + day.month - 1) // MONTHS_PER_UNIT[unit]
    return day.toordinal() if unit == "day" else (day.toordinal() - 1) // 7


def list_period_names(first_index: int, last_index: int, unit: str) -> list[str]:
    if last_index - first_index >= MAX_PERIODS:
        first, last = _format_period(first_index, unit), _format_period(last_index, unit)
        raise CmreportError(
            "period-limit",
            t"the dates run from {first} to {last}, which exceeds the limit of {MAX_PERIODS:,} periods. "
            t"Correct any stray date, or choose a longer period.",
            key=("period",),
        )
    return [_format_period(index, unit) for index in range(first_index, last_index + 1)]


def _format_period(index: int, unit: str) -> str:
    if unit not in MONTHS_PER_UNIT:
        return format_unit(date.fromordinal(index if unit == "day" else 7 * index + 1), unit)
    year, month_index = divmod(index * MONTHS_PER_UNIT[unit], 12)
    return format_unit(date(year, month_index + 1, 1), unit)
