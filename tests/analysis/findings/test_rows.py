import openpyxl
import pandas as pd
import pytest
from helpers import SEVEN_CSV, SEVEN_ROWS, evaluate_results, write_file
from synthetic_cases import get_finding, make_grouped_frame


@pytest.mark.parametrize(
    ("label", "row_count", "severity"),
    [("fraud", 5, "note"), ("fraud", 6, "warning"), ("legit", 6, "note"), (None, 50, "note"), (None, 60, "warning")],
)
def test_exclusions_above_five_percent_of_a_class_or_of_all_are_a_warning(label, row_count, severity):
    incomplete = pd.DataFrame({"actual": [label] * row_count, "predicted": None, "region": "a"})
    frame = pd.concat([make_grouped_frame({"a": (90, 5, 50, 855)}), incomplete])
    assert get_finding(evaluate_results({}, frame, missing="drop"), "rows-excluded")["severity"] == severity


def test_exclusions_are_counted_by_actual_class():
    write_file("data.csv", SEVEN_CSV + "fraud,\n" * 2)
    assert '2 of 6 "fraud"' in get_finding(evaluate_results(missing="drop"), "rows-excluded")["message"]


def test_skipped_files_are_listed():
    write_file("log/a.csv", SEVEN_CSV)
    write_file("log/a.csv.bak", SEVEN_CSV)
    assert "a.csv.bak" in get_finding(evaluate_results({"path": "log"}), "files-skipped")["message"]


def test_hidden_rows_are_a_warning():
    workbook = openpyxl.Workbook()
    for row in [("actual", "predicted"), *SEVEN_ROWS]:
        workbook.active.append(row)
    workbook.active.row_dimensions[3].hidden = True
    workbook.save("data.xlsx")
    assert get_finding(evaluate_results({"path": "data.xlsx"}), "rows-hidden")["severity"] == "warning"


def test_unseen_filter_value_is_named():
    frame = make_grouped_frame({"North": (3, 1, 2, 5), "Test": (9, 0, 0, 9)})
    results = evaluate_results({"where": {"region": {"not": ["Tset"]}}}, frame)
    assert '"Tset" in region' in get_finding(results, "filter-value-unseen")["message"]


@pytest.mark.parametrize(("path", "is_noted"), [("data.csv", True), ("data-${window}.csv", False)])
def test_window_without_a_column_is_noted_unless_it_names_the_input(path, is_noted):
    for name in ("data.csv", "data-2026-11-01_2026-11-15.csv"):
        write_file(name, SEVEN_CSV)
    results = evaluate_results({"path": path}, window={"from": "2026-11-01", "to": "2026-11-15"})
    assert ("window-unchecked" in [finding["code"] for finding in results["findings"]]) == is_noted


def test_data_that_stops_inside_the_window_is_a_warning():
    frame = make_grouped_frame({"2026-11-01": (3, 1, 2, 5), "2026-11-12": (3, 1, 2, 5)}, "day")
    results = evaluate_results({}, frame, window={"column": "day", "from": "2026-11-01", "to": "2026-11-30"})
    assert results["window"] == {"from": "2026-11-01", "to": "2026-11-30"}
    assert get_finding(results, "window-incomplete")["message"].endswith("the data stops on 2026-11-12.")


@pytest.mark.parametrize(("metric", "severity"), [("roc_auc", "warning"), ("recall", "note")])
def test_unscored_rows_are_a_warning_where_a_score_metric_decides(metric, severity):
    write_file("data.csv", "actual,score\n" + "fraud,0.9\nlegit,0.1\nfraud,\n" * 20)
    source = {"path": "data.csv", "score": "score", "threshold": 0.5}
    results = evaluate_results(source, metric=metric, missing={"predicted": "wrong"})
    assert get_finding(results, "counted-as-wrong")["severity"] == severity
