"""Behaviour of Spark sources on a real cluster. test_equivalence.py compares their figures with a file's."""

from datetime import datetime

import pandas as pd
import pytest
from helpers import SEVEN, SEVEN_ROWS, capture_error, evaluate_subject, write_file
from input_writers import ON_SPARK

pytestmark = ON_SPARK

CASES = pd.DataFrame(SEVEN_ROWS, columns=["actual", "predicted"]).assign(month="2026-11")


@pytest.fixture
def cases_view(spark):
    spark.createDataFrame(pd.concat([CASES, CASES.assign(month="2026-12")])).createOrReplaceTempView("cases")


def test_frame_is_counted_on_two_executors(spark):
    rows = spark.range(0, 700_000, numPartitions=4).selectExpr(
        "IF(id % 7 < 4, 'fraud', 'legit') AS actual", "struct(IF(id % 7 IN (3, 6), 'legit', 'fraud') AS label) AS model"
    )
    expected = {cell: count * 100_000 for cell, count in SEVEN.items()}
    assert evaluate_subject({"predicted": "model.label"}, rows)["counts"] == expected
    assert len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 1 + 2  # with the driver


def test_table_is_read(cases_view):
    assert evaluate_subject({"spark": {"table": "cases"}})["rows"]["read"] == 14


def test_vars_are_bound(cases_view):
    source = {"spark": {"query": "SELECT * FROM cases WHERE month = :month LIMIT :n"}}
    assert evaluate_subject(source, vars={"month": "2026-11", "n": 10})["counts"] == SEVEN
    assert capture_error(evaluate_subject, source, vars={"month": "x' OR '1'='1", "n": 10}).code == "no-rows"


def test_query_cannot_write(spark, cases_view):
    assert capture_error(evaluate_subject, {"spark": {"query": "DROP VIEW cases"}}).code == "query-rejected"
    assert spark.catalog.tableExists("cases")


def test_malformed_row_is_rejected(spark):
    write_file("data.csv", "actual,predicted\nfraud,fraud\nlegit,legit,extra\n")
    assert capture_error(evaluate_subject, {"spark": {"path": "data.csv"}}).code == "query-rejected"


@pytest.mark.parametrize("score", ["floats[1]", "probability[1]"])
def test_score_is_an_array_or_vector_element(spark, score):
    from pyspark.ml.functions import array_to_vector

    rows = spark.createDataFrame(CASES).selectExpr("actual", "array(0.3, IF(predicted = 'fraud', 0.7, 0.2)) AS p")
    rows = rows.withColumns({"floats": rows.p.cast("array<float>"), "probability": array_to_vector(rows.p)})
    assert evaluate_subject({"score": score, "threshold": 0.7}, rows)["counts"] == SEVEN


def test_window_on_local_times_ignores_the_session_zone(spark):
    times = [datetime(2026, 2, 28, 23, 59), datetime(2026, 3, 1), datetime(2026, 3, 31, 23, 59), datetime(2026, 4, 1)]
    table = pd.DataFrame({"actual": "fraud", "predicted": "fraud", "ts": times, "bit": [1, 2, 4, 8]})
    table.to_parquet("data.parquet", coerce_timestamps="us")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        window = {"column": "ts", "from": "2026-03-01", "to": "2026-03-31"}
        subject = evaluate_subject({"spark": {"path": "data.parquet"}, "frequency": "bit"}, window=window)
    finally:
        spark.conf.unset("spark.sql.session.timeZone")
    assert subject["counts"]["tp"] == 2 + 4


def test_window_on_text_times(spark):
    rows = spark.sql(
        "SELECT 'fraud' AS actual, 'fraud' AS predicted, * "
        "FROM VALUES ('2026-02-28T22:59:59Z', 1), ('2026-02-28T23:00:00Z', 2) AS times(ts, bit)"
    )
    window = {"column": "ts", "from": "2026-03-01", "to": "2026-03-31", "timezone": "Europe/Berlin"}
    assert evaluate_subject({"frequency": "bit"}, rows, window=window)["counts"]["tp"] == 2


@pytest.mark.parametrize("path", ["lake/*", "lake/scored", "lake/scored/*.parquet"])
def test_files_of_a_delta_table_are_rejected(spark, path):
    write_file("lake/scored/_delta_log/00000000000000000000.json", "{}")
    CASES.to_parquet("lake/scored/part-0.parquet")
    assert capture_error(evaluate_subject, {"spark": {"path": path}}).code == "table-format-files"
