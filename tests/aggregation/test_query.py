"""Counting in a database gives what the same rows give in memory."""

import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject, flatten_results
from input_writers import ON_SPARK, SQL_WRITERS, write_duckdb, write_mariadb, write_postgres, write_spark, write_sqlite

from cmreport.aggregation import query

ALL_WRITERS = [*SQL_WRITERS, pytest.param(write_spark, marks=ON_SPARK)]


def assert_same_results(actual, expected):
    assert flatten_results(actual | {"origin": ""}) == pytest.approx(flatten_results(expected | {"origin": ""}))


@pytest.mark.parametrize("write", [write_duckdb, write_postgres, write_mariadb])
@pytest.mark.parametrize("edge", [0.7, 0.48673880100250244])
def test_single_precision_scores_fall_on_the_same_side_as_in_memory(write, edge, request):
    at_edge = np.float32(edge)
    scores = np.array([np.nextafter(at_edge, np.float32(0)), at_edge, np.nextafter(at_edge, np.float32(1)), 0.9] * 3)
    frame = pd.DataFrame({"actual": ["fraud", "legit", "fraud"] * 4, "p": scores.astype("float32")})
    source, keys = {"score": "p", "threshold": edge}, {"segments": [{"column": "p", "bins": [edge]}]}
    result = evaluate_subject(write(frame, request) | source, **keys)
    assert result["totals"]["flagged"] == 9
    assert_same_results(result, evaluate_subject(source, frame, **keys))


@pytest.mark.parametrize("write", ALL_WRITERS)
def test_clusters_values_and_extraction_equal_those_in_memory(write, request):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "actual": rng.choice(["fraud", "legit"], 300),
            "predicted": rng.choice(["So: fraud.", "So: legit", "no idea"], 300),
            "patient": rng.choice([f"{prefix}{index}" for prefix in "aA" for index in range(20)], 300),
            "amount": rng.lognormal(size=300),
            "w": rng.integers(1, 4, 300) / 2,
            "p": rng.random(300),
            "site": rng.choice(["x", "y"], 300),
        }
    )
    source = {"cluster": "patient", "value": "amount", "weight": "w", "score": "p", "extract": r"So: (\w+)"}
    keys = {"segments": ["site"], "unknown": "wrong"}
    result = evaluate_subject(write(frame, request) | source, **keys)
    assert result["clusters"] == 40
    assert_same_results(result, evaluate_subject(source, frame, **keys))


@pytest.mark.parametrize("write", [write_sqlite, write_postgres])
def test_top_k_equals_that_in_memory(write, request):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((200, 4)).round(1), columns=[*"abcd"]).assign(actual=rng.choice([*"abcd"], 200))
    source, keys = {"score": {label: label for label in "abcd"}}, {"average": "macro", "top_k": [2]}
    assert_same_results(
        evaluate_subject(write(frame, request) | source, **keys), evaluate_subject(source, frame, **keys)
    )


def test_a_query_that_returns_other_rows_each_time_is_an_error(request):
    rng = np.random.default_rng(0)
    labels = rng.choice(["fraud", "legit"], (2, 50_000))
    source = write_sqlite(pd.DataFrame({"actual": labels[0], "predicted": labels[1], "p": 0.5, "site": "x"}), request)
    source["sql"] = {"url": source["sql"]["url"], "query": "SELECT * FROM cases ORDER BY random() LIMIT 20000"}
    assert capture_error(evaluate_subject, source | {"score": "p"}, segments=["site"]).code == "query-not-repeatable"


def test_the_group_limit_does_not_apply_to_clusters(request, monkeypatch):
    monkeypatch.setattr(query, "MAX_GROUPS", 50)
    source = write_sqlite(pd.DataFrame({"actual": "fraud", "predicted": "fraud", "n": range(100)}), request)
    assert evaluate_subject(source | {"cluster": "n"})["clusters"] == 100
    assert capture_error(evaluate_subject, source | {"score": "n"}).code == "too-many-groups"
