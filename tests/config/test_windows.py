import random
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from helpers import SEVEN, make_config

from cmreport.config import load_config

AS_OF = date(2027, 1, 6)
LAST_MONTH = {"column": "day", "last": "1 month"}
EXEMPT_SOURCE = {"path": "data.csv", "window": False}


def resolve_window(window, as_of=AS_OF):
    config = load_config(make_config(title="${window}", window=window), as_of=as_of).config
    return str(config.window.start), str(config.window.end), config.title


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ({"last": "1 month"}, ("2026-12-01", "2026-12-31", "2026-12")),
        ({"last": "1 month", "delay": "30 days"}, ("2026-11-01", "2026-11-30", "2026-11")),
        ({"last": "3 Months", "delay": "1 month"}, ("2026-09-01", "2026-11-30", "2026-09-01_2026-11-30")),
        ({"last": "week"}, ("2026-12-28", "2027-01-03", "2026-W53")),
        ({"last": "1 quarter", "offset": 1}, ("2026-07-01", "2026-09-30", "2026-Q3")),
        ({"last": "1 year"}, ("2026-01-01", "2026-12-31", "2026")),
        ({"last": "1 day"}, ("2027-01-05", "2027-01-05", "2027-01-05")),
        ({"from": "2026-03-01", "to": "2026-03-31", "offset": 1}, ("2026-02-01", "2026-02-28", "2026-02")),
        ({"from": "2027-01-02", "to": "${as_of}", "offset": 1}, ("2026-12-28", "2027-01-01", "2026-12-28_2027-01-01")),
    ],
)
def test_bounds_and_label(window, expected):
    assert resolve_window(window) == expected


@pytest.mark.parametrize("seed", range(40))
def test_bounds_equal_pandas_periods(seed):
    rng = random.Random(seed)
    unit = rng.choice(["day", "week", "month", "quarter", "year"])
    as_of, length, delay = AS_OF + timedelta(rng.randrange(1500)), rng.randint(1, 5), rng.randrange(60)
    current = pd.Period(as_of - timedelta(delay), unit[0].upper())
    expected = str((current - length).start_time.date()), str((current - 1).end_time.date())
    assert resolve_window({"last": f"{length} {unit}s", "delay": f"{delay} days"}, as_of)[:2] == expected


def test_default_as_of_is_the_build_date_in_the_windows_zone(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(datetime(2026, 11, 30, 21, tzinfo=UTC).timestamp())))
    assert resolve_window({"last": "1 month"}, None)[2] == "2026-10"
    assert resolve_window({"last": "1 month", "timezone": "Asia/Tokyo"}, None)[2] == "2026-11"


def test_default_as_of_follows_each_sources_zone(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(datetime(2026, 11, 30, 21, tzinfo=UTC).timestamp())))
    sources = {"tokyo": {"path": "a.csv", "window": {"timezone": "Asia/Tokyo"}}, "utc": {"path": "b.csv"}}
    file = load_config(make_config(subject="tokyo", sources=sources, window=LAST_MONTH))
    assert [source.window.start.month for source in file.config.sources.values()] == [11, 10]
    assert file.as_of == date(2026, 12, 1)


@pytest.mark.parametrize("as_of", [None, AS_OF])
def test_exempt_subject_is_not_dated_by_the_top_level_window(as_of):
    assert load_config(make_config(EXEMPT_SOURCE, window=LAST_MONTH), as_of=as_of).run_date == as_of


def test_exempt_subject_defines_no_window_var(list_error_codes):
    assert list_error_codes(make_config(EXEMPT_SOURCE, title="${window}", window=LAST_MONTH)) == ["var-unknown"]


def test_period_of_an_exempt_subject_keeps_the_top_level_zone():
    keys = make_config(EXEMPT_SOURCE, window=LAST_MONTH | {"timezone": "CET"}, period={"column": "day"})
    assert load_config(keys).config.period.timezone == "CET"


def test_subject_with_counts_is_dated_by_the_top_level_window():
    assert load_config(make_config({"counts": SEVEN}, window=LAST_MONTH), as_of=AS_OF).run_date == date(2026, 12, 31)


def test_source_keys_override_the_top_level_window():
    sources = {
        "current": {"path": "${window}"},
        "previous": {"path": "${window}", "window": {"offset": 1}},
        "fixed": {"path": "${window}", "window": {"from": "2025-01-01", "to": "2025-12-31"}},
        "unbounded": {"path": "all", "window": False},
        "published": {"counts": SEVEN},
    }
    keys = make_config(subject="current", sources=sources, window={"column": "day", "last": "1 month"})
    config_file = load_config(keys, as_of=AS_OF)
    loaded = config_file.config.sources.values()
    assert [source.path for source in loaded] == [("2026-12",), ("2026-11",), ("2025",), ("all",), ()]
    assert [source.window and source.window.column for source in loaded] == ["day", "day", "day", None, None]
    assert config_file.get_variables("previous") == {"as_of": "2027-01-06", "window": "2026-11"}


def test_two_windows_without_a_column_need_different_inputs(list_error_codes):
    sources = {"current": {"path": "a.csv"}, "previous": {"path": "a.csv", "window": {"offset": 1}}}
    keys = make_config(subject="current", sources=sources, window={"last": "1 month"})
    assert list_error_codes(keys) == ["window-selects-nothing"]


def test_window_and_period_parse_their_shared_column_alike():
    window, period = {"column": "ts", "last": "1 month", "format": "%d/%m/%Y"}, {"column": "ts", "timezone": "CET"}
    config = load_config(make_config(window=window, period=period)).config
    assert (config.window.timezone, config.period.format) == ("CET", "%d/%m/%Y")


@pytest.mark.parametrize(
    ("keys", "as_of", "expected"),
    [({}, None, None), ({}, AS_OF, AS_OF), ({"window": {"last": "1 month"}}, AS_OF, date(2026, 12, 31))],
)
def test_run_date(keys, as_of, expected):
    assert load_config(make_config(**keys), as_of=as_of).run_date == expected


@pytest.mark.parametrize(
    ("window", "expected_code"),
    [
        ({"column": "day"}, "window-bounds-invalid"),
        ({"from": "2026-01-01"}, "window-bounds-invalid"),
        ({"last": "1 day", "from": "2026-01-01", "to": "2026-01-02"}, "window-bounds-invalid"),
        ({"last": "0 days"}, "window-empty"),
        ({"from": "2026-02-01", "to": "2026-01-01"}, "window-empty"),
        ({"last": "36 hours"}, "duration-invalid"),
        ({"from": "01/02/2026", "to": "2026-03-01"}, "date-invalid"),
        ({"last": "9999 years"}, "window-out-of-range"),
        ("1 month", "value-invalid"),
    ],
)
def test_invalid_window(window, expected_code, list_error_codes):
    assert set(list_error_codes(make_config(title="${window}", window=window))) == {expected_code}


def test_week_is_not_a_date(list_error_codes):
    window = {"column": "day", "from": "2026-11-01", "to": "2026-W48"}
    assert set(list_error_codes(make_config(window=window))) == {"date-invalid"}
