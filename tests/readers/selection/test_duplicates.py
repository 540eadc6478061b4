import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject, write_file

LAST = {"id": "id", "duplicates": {"keep": "last", "by": "seen"}}
TIED_IN_JANUARY = {"id": ["a", "a", "b"], "seen": 1, "day": ["2026-01-30", "2026-01-31", "2026-02-01"]}
FIRST = {"id": "id", "duplicates": {"keep": "first", "by": "seen"}}


@pytest.mark.parametrize(
    "order",
    [
        [2**60 + 1, 2**60 + 2, 2**60],
        ["9", "10", "8.5"],
        pd.to_datetime(["2026-01-01 10:00:01", "2026-01-01 10:00:02", "2025-12-31 23:00:00"]),
        ["2026-01-01T10:00:01Z", "9999-12-31T10:00:02Z", "2025-12-31T23:00:00Z"],
        ["2026-01-01T12:00:00+01:00", "2026-01-01T10:00:00-05:00", "2026-01-01T13:00:00+09:00"],
        ["2/1/2026 12:30 AM", "2/1/2026 1:00 PM", "1/31/2026 11:00 PM"],
    ],
    ids=["large integers", "numbers as text", "timestamps", "ISO text", "offsets", "written times"],
)
def test_keep_last_orders_by_value(select_rows, order):
    assert select_rows({"id": "a", "seen": order}, **LAST) == [1]


@pytest.mark.parametrize("convert", [list, pd.to_datetime])
def test_nanoseconds_order_rows(convert):
    order = convert(["2026-01-01T10:00:00.000000002Z", "2026-01-01T10:00:00.000000001Z"])
    frame = pd.DataFrame({"id": "a", "seen": order, "actual": "fraud", "predicted": ["fraud", "legit"]})
    assert evaluate_subject(LAST, frame)["counts"]["tp"] == 1


def test_keep_first_compares_ids_exactly(select_rows):
    assert select_rows({"id": ["a", " a", "A", "b"], "seen": [2, 1, 3, None]}, **FIRST) == [1, 2, 3]


def test_spellings_of_an_integer_are_one_id(select_rows):
    assert select_rows({"id": ["7", "7.0"], "seen": [1, 2]}, **LAST) == [1]


def test_ids_that_lost_digits_are_not_merged(select_rows):
    assert capture_error(select_rows, {"id": [2.0**60, 2.0**60], "seen": [1, 2]}, **LAST).code == "id-rounded"


def test_tie_below_the_winner_is_irrelevant(select_rows):
    assert select_rows({"id": "a", "seen": [1, 1, 2]}, **LAST) == [2]


@pytest.mark.parametrize("order", [[1, 2, 2], [1, 2, None]], ids=["equal", "missing"])
def test_tie_between_different_rows_is_rejected(select_rows, order):
    error = capture_error(select_rows, {"id": ["a", "k7", "k7"], "seen": order}, **LAST)
    assert (error.code, error.parameters["case_id"]) == ("duplicates-tie", "k7")


def test_tie_outside_the_window_is_irrelevant(select_rows):
    window = {"column": "day", "from": "2026-02-01", "to": "2026-02-28"}
    assert select_rows(TIED_IN_JANUARY, window=window, **LAST) == [2]


def test_tie_with_a_candidate_inside_the_window_is_rejected(select_rows):
    window = {"column": "day", "from": "2026-01-31", "to": "2026-02-28"}
    assert capture_error(select_rows, TIED_IN_JANUARY, window=window, **LAST).code == "duplicates-tie"


def test_tie_between_equal_rows_keeps_one(write_source):
    table = pd.DataFrame({"id": "a", "seen": 1, "actual": "fraud", "predicted": "fraud", "request": ["x", "y"]})
    subject = evaluate_subject(write_source(table) | LAST)
    assert (subject["rows"]["read"], subject["selection"]["duplicates"]) == (1, 1)


def test_blank_id_is_rejected(select_rows):
    assert capture_error(select_rows, {"id": ["a", None], "seen": [1, 2]}, **LAST).code == "id-blank"


def test_where_precedes_duplicates_and_window_follows(select_rows):
    columns = {
        "id": ["a", "a", "b", "b"],
        "seen": ["2026-01-30", "2026-01-31", "2026-01-31", "2026-02-01"],
        "kind": ["live", "test", "live", "live"],
    }
    window = {"column": "seen", "from": "2026-01-01", "to": "2026-01-31"}
    assert select_rows(columns, where={"kind": "live"}, window=window, **LAST) == [0]


def test_window_prunes_no_partition():
    write_file("log/seen=2026-01-31/part.csv", "id,actual,predicted\na,fraud,legit\nb,fraud,fraud\nc,legit,legit\n")
    write_file("log/seen=2026-02-01/part.csv", "id,actual,predicted\na,fraud,fraud\n")
    subject = evaluate_subject(
        {"path": "log"} | LAST, window={"column": "seen", "from": "2026-01-31", "to": "2026-01-31"}
    )
    assert subject["counts"] == {"tp": 1, "fn": 0, "fp": 0, "tn": 1}


@pytest.mark.parametrize("order", [["first", "second"], ["01/02/2026", "02/01/2026"]])
def test_unordered_text_is_rejected(order):
    frame = pd.DataFrame({"id": "a", "seen": order, "actual": "fraud", "predicted": "fraud"})
    assert capture_error(evaluate_subject, LAST, frame).code == "duplicates-order-invalid"


@pytest.mark.parametrize("keep", ["first", "last"])
def test_many_files_equal_drop_duplicates(keep):
    rng = np.random.default_rng(0)
    labels = {name: rng.choice(["fraud", "legit"], 3000) for name in ("actual", "predicted")}
    table = pd.DataFrame({"id": rng.integers(1000, size=3000), "seen": rng.permutation(3000) - 1500} | labels)
    table = pd.concat([table, table[:500]])
    for start in range(0, len(table), 700):
        write_file(f"log/{start}.csv", table[start : start + 700].to_csv(index=False))
    expected = evaluate_subject({}, table.sort_values("seen").drop_duplicates("id", keep=keep))["counts"]
    assert (
        evaluate_subject({"path": "log", "id": "id", "duplicates": {"keep": keep, "by": "seen"}})["counts"] == expected
    )
