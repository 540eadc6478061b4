"""Every kind of source gives the results of a CSV file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import SEVEN, SEVEN_ROWS, evaluate_results, evaluate_subject, flatten_results, make_config, write_file
from input_writers import (
    ON_SPARK,
    SQL_WRITERS,
    write_csv,
    write_json_lines,
    write_parquet,
    write_partitions,
    write_spark,
    write_workbook,
)

import cmreport

ROW_COUNT, RETRY_COUNT = 400, 80
TIMEZONE = "Asia/Kathmandu"
SELECTION = {
    "where": {"region": {"not": ["SUD", "na", "North"]}, "is_test": False, "age": {"min": 20, "max": 75}},
    "duplicates": {"keep": "last", "by": "attempt"},
    "window": {"column": "at", "from": "2026-01-31", "to": "2026-02-03", "timezone": TIMEZONE},
}
FILE_WRITERS = [write_parquet, write_json_lines, write_workbook]
ALL_WRITERS = [*FILE_WRITERS, write_partitions, *SQL_WRITERS]


def make_messy_table(has_text_dates, retry_count=0):
    """Return rows with missing values and variant spellings in every column, and two empty rows."""
    rng, row_count = np.random.default_rng(0), ROW_COUNT + retry_count

    def add_missing(values):
        return pd.Series(values).mask(rng.random(row_count) < 0.03)

    times = pd.Timestamp("2026-01-30", tz="UTC") + pd.to_timedelta(rng.integers(6 * 86400, size=row_count), "s")
    table = pd.DataFrame(
        {
            "id": [f"case {index % ROW_COUNT}" for index in range(row_count)],
            "Actual": add_missing(
                rng.choice(["fraud", "Fraud", " fraud ", "legit", "legit", "legit", "N/A"], row_count)
            ),
            "predicted": add_missing(rng.choice(["FRAUD", "legit", "legit ", "null"], row_count)),
            "score": add_missing(rng.random(row_count).round(2)),
            "w": add_missing(rng.integers(1, 9, row_count) / 4),
            "n": pd.array(rng.integers(0, 4, row_count), "Int64"),
            "region": add_missing(
                rng.choice(["West", "west", "NA", "Süd", "Sud"], row_count, p=[0.5, 0.1, 0.1, 0.2, 0.1])
            ),
            "age": add_missing(rng.integers(18, 80, row_count).astype(float)),
            "at": add_missing(times.strftime("%d.%m.%Y %H:%M") if has_text_dates else times),
            "is_test": pd.array(rng.random(row_count) < 0.1, "boolean"),
            "attempt": pd.array(rng.permutation(row_count), "Int64"),
        }
    )
    table.loc[:4, ["Actual", "predicted"]] = None
    return table.reindex([*range(200), -1, *range(200, row_count), -2]).reset_index(drop=True)


def write_predictions_and_truth(table, request):
    table.drop(columns="Actual").to_csv("predictions.csv", index=False)
    table[["id", "Actual"]][::-1].to_parquet("labels.parquet")
    return {"path": "predictions.csv", "truth": {"path": "labels.parquet"}}


def evaluate_figures(source, frame=None):
    source = source | {"id": "id", "weight": "w", "frequency": "n", "score": "score"}
    config = make_config(
        subject="model",
        sources={"model": source, "other": source | {"threshold": 0.7}},
        missing={"actual": "drop", "predicted": "wrong"},
        segments=["region", {"column": "age", "bins": [30, 60]}],
        period={"column": "at", "every": "day", "timezone": TIMEZONE},
    )
    results = cmreport.evaluate(config, None if frame is None else {"model": frame, "other": frame}).to_dict()
    figures = flatten_results({part: results[part] for part in ("sources", "comparisons", "findings")})
    return {path: value for path, value in figures.items() if not path.endswith("/origin")}


@pytest.fixture(params=[True, False], ids=["text dates", "zoned times"])
def has_text_dates(request):
    return request.param


def test_csv_reads_every_row_and_pairs_the_sources(has_text_dates, request):
    figures = evaluate_figures(write_csv(make_messy_table(has_text_dates), request))
    assert figures["/sources/model/rows/read"] == ROW_COUNT
    assert figures["/comparisons/other/paired"]


def test_csv_selection_equals_pandas(has_text_dates, request):
    table = make_messy_table(has_text_dates, RETRY_COUNT)
    figures = evaluate_figures(write_csv(table, request) | SELECTION)
    matching = table[~table.region.isin(["Sud", "NA"]) & (~table.is_test).fillna(False) & table.age.between(20, 75)]
    latest = matching.sort_values("attempt").drop_duplicates("id", keep="last")
    times = pd.to_datetime(latest["at"], dayfirst=True) if has_text_dates else latest["at"].dt.tz_convert(TIMEZONE)
    row_count = times.dt.strftime("%F").between("2026-01-31", "2026-02-03").sum()
    assert figures["/sources/model/rows/read"] == row_count
    assert figures["/sources/model/selection/duplicates"] == len(matching) - len(latest)
    assert (
        figures["/sources/model/selection/filtered"]
        == ROW_COUNT + RETRY_COUNT - len(matching) + len(latest) - row_count
    )
    assert figures["/sources/model/selection/undated"] == times.isna().sum()
    assert figures["/sources/model/selection/unseen_values/region/0"] == "North"


@pytest.mark.parametrize("write_source", [*ALL_WRITERS, write_predictions_and_truth])
def test_messy_table_equals_csv(write_source, has_text_dates, request):
    table = make_messy_table(has_text_dates)
    expected = evaluate_figures(write_csv(table, request))
    assert evaluate_figures(write_source(table, request)) == pytest.approx(expected)


@pytest.mark.parametrize("write_source", ALL_WRITERS)
def test_selection_from_messy_table_equals_csv(write_source, has_text_dates, request):
    table = make_messy_table(has_text_dates, RETRY_COUNT)
    expected = evaluate_figures(write_csv(table, request) | SELECTION)
    assert evaluate_figures(write_source(table, request) | SELECTION) == pytest.approx(expected)


@ON_SPARK
def test_selection_from_messy_spark_table_equals_csv(request):
    """One case only, because each of its queries is a job on the cluster."""
    table = make_messy_table(False, RETRY_COUNT)
    expected = evaluate_figures(write_csv(table, request) | SELECTION)
    assert evaluate_figures(write_spark(table, request) | SELECTION) == pytest.approx(expected)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table, pl.from_pandas, pd.DataFrame.convert_dtypes])
@pytest.mark.parametrize(("selection", "retry_count"), [({}, 0), (SELECTION, RETRY_COUNT)], ids=["all", "selected"])
def test_messy_frame_equals_csv(convert, selection, retry_count, has_text_dates, request):
    table = make_messy_table(has_text_dates, retry_count)
    expected = evaluate_figures(write_csv(table, request) | selection)
    assert evaluate_figures(selection, convert(table)) == pytest.approx(expected)


@pytest.mark.parametrize("write_source", [write_csv, *FILE_WRITERS, *SQL_WRITERS, None])
def test_row_is_empty_only_if_unused_columns_are_blank_too(write_source, request):
    rows = [(*row, None) for row in SEVEN_ROWS] + [(None, None, None), (" ", "", " "), (None, None, "noon")]
    table = pd.DataFrame(rows, columns=["actual", "predicted", "note"])
    source, frame = (write_source(table, request), None) if write_source else ({}, table)
    subject = evaluate_subject(source, frame, missing="drop")
    assert subject["counts"] == SEVEN
    assert subject["rows"] == {"read": 8, "used": 7, "excluded": 1}


def test_results_hold_no_row_and_no_absolute_path():
    write_file("data.csv", "id,actual,predicted,note\nsecret-id,fraud,fraud,secret-note\n")
    results = json.dumps(evaluate_results({"path": "data.csv", "id": "id"}))
    assert "secret" not in results
    assert str(Path.cwd()) not in results
