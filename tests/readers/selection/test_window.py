from datetime import date

import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject, write_file

MARCH = {"column": "day", "from": "2026-03-01", "to": "2026-03-31"}
BERLIN = {"timezone": "Europe/Berlin"}  # summer time starts within the window
LOCAL_TIMES = pd.to_datetime(
    ["2026-02-28 23:59:59", "2026-03-01 00:00:00", "2026-03-31 23:59:59", "2026-04-01 00:00:00"]
)
INSTANTS = LOCAL_TIMES.tz_localize("Europe/Berlin").tz_convert("UTC")


def make_frame(days):
    return pd.DataFrame({"actual": "fraud", "predicted": "fraud", "day": days})


@pytest.mark.parametrize(
    ("days", "keys"),
    [
        pytest.param(LOCAL_TIMES.date, {}, id="dates"),
        pytest.param(LOCAL_TIMES, {"timezone": "Asia/Tokyo"}, id="local times"),
        pytest.param(INSTANTS, BERLIN, id="instants"),
        pytest.param(INSTANTS.tz_convert("America/New_York").map(pd.Timestamp.isoformat), BERLIN, id="offsets"),
        pytest.param(INSTANTS.as_unit("ms").astype("int64"), BERLIN, id="milliseconds"),
        pytest.param(INSTANTS.as_unit("s").astype("int64") + 0.5, BERLIN, id="seconds"),
        pytest.param(LOCAL_TIMES.strftime("%m/%d/%Y %I:%M %p"), {}, id="month first"),
        pytest.param(LOCAL_TIMES.strftime("%y%j"), {"format": "%y%j"}, id="format"),
        pytest.param([46081.99, 46082, 46112.99, 46113], {}, id="serial dates"),
        pytest.param(LOCAL_TIMES.strftime("%Y-%m"), {}, id="months"),
    ],
)
def test_window_includes_both_ends(select_rows, days, keys):
    assert select_rows({"day": days}, window=MARCH | keys) == [1, 2]


def test_window_without_rows_names_the_dates(select_rows):
    error = capture_error(select_rows, {"day": ["2026-01-05", "2026-02-07"]}, window=MARCH)
    assert error.code == "window-empty"
    assert (error.parameters["first"], error.parameters["last"]) == (date(2026, 1, 5), date(2026, 2, 7))


def test_missing_date_is_rejected(select_rows):
    assert capture_error(select_rows, {"day": ["2026-03-05", r"\N"]}, window=MARCH).code == "window-date-missing"


def test_field_order_comes_from_all_files():
    write_file("log/1.csv", make_frame(["01/03/2026", "03/01/2026", "03/02/2026"]).to_csv(index=False))
    write_file("log/2.csv", make_frame(["13/01/2026"]).to_csv(index=False))
    assert evaluate_subject({"path": "log"}, window=MARCH)["rows"]["read"] == 1


@pytest.mark.parametrize(
    ("days", "keys", "code"),
    [
        (["01/03/2026", "03/01/2026"], {}, "date-ambiguous"),
        (["2026-03", "2026-04"], {"to": "2026-03-15"}, "date-invalid"),
        (["2026-02-30", "2026-03-01"], {}, "date-invalid"),
    ],
)
def test_unparsable_date_is_located(days, keys, code):
    write_file("data.csv", make_frame(days).to_csv(index=False))
    error = capture_error(evaluate_subject, {"path": "data.csv"}, window=MARCH | keys)
    assert (error.code, error.location) == (code, "data.csv:2")


def test_format_without_a_day_needs_whole_months():
    window = MARCH | {"to": "2026-03-15", "format": "%b %Y"}
    assert (
        capture_error(evaluate_subject, {}, make_frame(["Mar 2026"]), window=window).code == "window-format-too-coarse"
    )


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (["2026-03-04", "2026-03-28"], (None, None)),
        (["2026-03-05", "2026-03-27"], ("2026-03-05", "2026-03-27")),
        (["2026-02-01", "2026-03-10"], (None, "2026-03-10")),
        (["2026-03"], (None, None)),
    ],
)
def test_data_that_does_not_span_the_window_is_recorded(days, expected):
    selection = evaluate_subject({}, make_frame(days), window=MARCH)["selection"]
    assert (selection["late_start"], selection["early_end"]) == expected


@pytest.mark.parametrize(("inside", "outside"), [("2026-03-31", "2026-04-01"), ("202603", "202604")])
def test_partition_outside_the_window_is_not_opened(inside, outside):
    write_file(f"log/day={inside}/part.csv", "actual,predicted\nfraud,fraud\n")
    write_file(f"log/day={outside}/part.csv", 'actual,predicted\nfraud,"still being writ')
    assert evaluate_subject({"path": "log"}, window=MARCH)["rows"]["read"] == 1


def test_window_without_partitions_names_their_dates():
    write_file("log/day=2026-04-01/part.csv", "actual,predicted\nfraud,fraud\n")
    assert capture_error(evaluate_subject, {"path": "log"}, window=MARCH).parameters["last"] == date(2026, 4, 1)


@pytest.mark.parametrize("convert", [pd.DatetimeIndex, lambda times: times.map(pd.Timestamp.isoformat)])
def test_pruned_row_groups_count_as_filtered(convert):
    times = pd.date_range("2026-02-20", "2026-04-10", freq="h", tz="UTC")
    make_frame(convert(times)).to_parquet("data.parquet", row_group_size=24)
    subject = evaluate_subject({"path": "data.parquet"}, window=MARCH | BERLIN)
    assert subject["rows"]["read"] == 31 * 24 - 1
    assert subject["selection"]["filtered"] == len(times) - subject["rows"]["read"]
