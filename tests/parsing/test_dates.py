from datetime import date, timedelta

import pytest
from helpers import capture_error, evaluate_csv

from cmreport.parsing.dates import get_period_index, list_period_names


def count_by_period(dates, missing="error", **period):
    text = "actual;predicted;day\n" + "".join(f"fraud;fraud;{day}\n" for day in dates)
    periods = evaluate_csv(text, period={"column": "day"} | period, missing=missing)["periods"]
    return {name: group["cases"] for name, group in periods.items()}


@pytest.mark.parametrize(
    "dates",
    [
        ["2026-01-31", "2026-03-02"],
        ["31/01/2026", "02/03/2026"],
        ["1/31/26 11:05 PM", "3/2/26 1:00 AM"],
        ["31.1.2026 08:00", "2.3.2026"],
        ["31 Jan 2026", "March 2nd, 2026"],
        ["31/01/26", "02/03/26"],
        ["31.01.2026", "3/13/2026 1:00:00\u202fPM"],
        ["1769900000000", "1772400000000"],
        ["1769900000", "1772400000.25"],
        ["20260131", "20260302"],
        ["2026/01/31", "2026-03-02T10:00:00"],
        ["2026-01", "2026-03"],
        ["2026-02-01T00:30:00+01:00", "2026-02-28 23:30:00-0500"],
        ["46053", "46083"],
        ["46053.999", "46082,25"],
        ["46053", "2026-03-02"],
    ],
)
def test_common_notations_are_parsed(dates):
    assert count_by_period(dates) == {"2026-01": 1, "2026-02": 0, "2026-03": 1}


def test_serial_date_equals_the_spreadsheet_date():
    assert count_by_period(["39448"], every="day") == {"2008-01-01": 1}  # the example of Excel's DATEVALUE


@pytest.mark.parametrize("marker", [r"\N", "NaT", "NULL", ""])
def test_missing_marker_is_no_date(marker):
    assert count_by_period(["2026-01-31", marker], missing="drop") == {"2026-01": 1}


@pytest.mark.parametrize(
    ("unit", "name"), [("day", "2027-01-01"), ("week", "2026-W53"), ("quarter", "2027-Q1"), ("year", "2027")]
)
def test_period_names(unit, name):
    assert count_by_period(["2026-12-31T23:30:00Z"], every=unit, timezone="Europe/Berlin") == {name: 1}


def test_week_names_equal_iso_weeks():
    days = [date(2020, 12, 1) + timedelta(offset) for offset in range(800)]
    indexes = [get_period_index(day, "week") for day in days]
    assert [list_period_names(index, index, "week")[0] for index in indexes] == [f"{day:%G-W%V}" for day in days]


def test_literal_z_in_format_means_utc():
    counts = count_by_period(["2026-01-31T23:30:00Z"], format="%Y-%m-%dT%H:%M:%SZ", timezone="Europe/Berlin")
    assert counts == {"2026-02": 1}


def test_time_without_offset_is_not_converted():
    assert count_by_period(["2026-12-31 23:30:00"], timezone="Asia/Tokyo") == {"2026-12": 1}


def test_format_resolves_ambiguous_dates():
    assert count_by_period(["01/02/2026", "03/02/2026"], format="%d/%m/%Y") == {"2026-02": 2}


@pytest.mark.parametrize(
    ("dates", "code", "location"),
    [
        (["01/02/2026", "03/02/2026"], "date-ambiguous", "data.csv:2"),
        (["26/01/31", "26/03/02"], "date-ambiguous", "data.csv:2"),
        (["02/13/2026", "13/02/2026"], "date-order-mixed", "data.csv:3"),
        (["2026-01-01", "2026-02-30"], "date-invalid", "data.csv:3"),
        (["2026013123"], "date-invalid", "data.csv:2"),
        (["30000", "29999"], "date-invalid", "data.csv:3"),
        (["60000", "60001"], "date-invalid", "data.csv:3"),
    ],
)
def test_invalid_dates_are_located(dates, code, location):
    error = capture_error(count_by_period, dates)
    assert (error.code, error.location) == (code, location)
