"""Behaviour of SQL sources on real servers. test_equivalence.py compares their figures with a file's."""

import numpy as np
import pytest
from helpers import SEVEN, SEVEN_ROWS, capture_error, evaluate_results, evaluate_subject
from input_writers import open_file_database

from cmreport.readers.database.sql import SqlBackend


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "pg8000", "mariadb"])
def database(request, monkeypatch):
    """Return an engine on a database with the table `cases`, which configs reach as ${env:DATABASE}."""
    if request.param in ("sqlite", "duckdb"):
        engine = open_file_database(f"{request.param}:///data.db")
    else:
        engine = request.getfixturevalue("mariadb" if request.param == "mariadb" else "postgres")
    url = engine.url.set(drivername="postgresql+pg8000") if request.param == "pg8000" else engine.url
    monkeypatch.setenv("DATABASE", url.render_as_string(hide_password=False))
    rows = ", ".join(f"('{actual}', '{predicted}', '2026-11', 11)" for actual, predicted in SEVEN_ROWS)
    execute(
        engine,
        "CREATE TABLE cases (actual TEXT, predicted TEXT, month TEXT, number INTEGER)",
        f"INSERT INTO cases VALUES {rows}",
    )
    return engine


def make_source(query=None, table=None, **keys):
    return {"sql": {"url": "${env:DATABASE}"} | ({"query": query} if query else {"table": table})} | keys


def execute(engine, *statements):
    with engine.begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


@pytest.fixture
def fetched_row_counts(monkeypatch):
    """Record the number of rows that each query returns."""
    counts = []

    def fetch(*arguments, original=SqlBackend.fetch):
        arrays = original(*arguments)
        counts.append(len(arrays[0]))
        return arrays

    def stream(*arguments, original=SqlBackend.stream):
        batches = list(original(*arguments))
        counts.append(sum(len(arrays[0]) for arrays in batches))
        return iter(batches)

    monkeypatch.setattr(SqlBackend, "fetch", fetch)
    monkeypatch.setattr(SqlBackend, "stream", stream)
    return counts


def test_vars_are_bound(database):
    source = make_source("SELECT * FROM cases WHERE month = :month AND number = :n AND actual NOT LIKE '%:x%' -- :y")
    results = evaluate_results(source, vars={"month": "2026-11", "n": 11})
    assert results["sources"]["model"]["counts"] == SEVEN
    assert results["provenance"]["inputs"][0]["vars"] == {"month": "2026-11", "n": "11"}
    assert capture_error(evaluate_subject, source, vars={"month": "x' OR '1'='1", "n": 11}).code == "no-rows"


def test_window_var_is_that_of_the_source(database):
    source = make_source("SELECT * FROM cases WHERE month = :window", window={"offset": 1})
    window = {"from": "2026-12-01", "to": "2026-12-31"}
    assert evaluate_subject(source, window=window)["counts"] == SEVEN


def test_var_can_be_a_row_count(database):
    source = make_source("SELECT * FROM cases LIMIT :n OFFSET :n")
    assert evaluate_subject(source, vars={"n": 3}, classes=["legit", "fraud"])["rows"]["read"] == 3


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("keys", [{}, {"where": {"month": "2026-11"}}], ids=["fetched", "streamed"])
def test_sqlite_var_beside_an_expression_needs_a_type(database, keys):
    query, variables = (
        "SELECT * FROM cases WHERE substr(month, 1, 4) = :year AND number + 1 > {}",
        {"year": 2026, "n": 5},
    )
    assert evaluate_subject(make_source(query.format("CAST(:n AS REAL)"), **keys), vars=variables)["counts"] == SEVEN
    error = capture_error(evaluate_subject, make_source(query.format(":n"), **keys), vars=variables)
    assert error.code == "variable-type-ambiguous"


def test_identifiers_are_quoted(database):
    statement = 'CREATE TABLE "my; table" AS SELECT actual AS "a ""b"" :c", predicted AS "select" FROM cases'
    if database.name == "mariadb":
        statement = 'CREATE TABLE `my; table` AS SELECT actual AS `a "b" :c`, predicted AS `select` FROM cases'
    execute(database, statement)
    assert evaluate_subject(make_source(table="my; table", actual='a "b" :c', predicted="select"))["counts"] == SEVEN


@pytest.mark.parametrize(
    "query", ["DELETE FROM cases RETURNING *", "WITH gone AS (DELETE FROM cases RETURNING *) SELECT * FROM gone"]
)
def test_query_cannot_write(database, query):
    assert capture_error(evaluate_subject, make_source(query)).code == "query-rejected"
    assert evaluate_subject(make_source(table="cases"))["counts"] == SEVEN


@pytest.mark.parametrize("database", ["duckdb", "postgres", "pg8000", "mariadb"], indirect=True)
def test_transaction_is_read_only(database):
    execute(database, "CREATE SEQUENCE numbers")
    call = "nextval(numbers)" if database.name == "mariadb" else "nextval('numbers')"
    error = capture_error(evaluate_subject, make_source(f"SELECT {call} AS actual, 1 AS predicted"))
    assert "read only" in error.parameters["cause"].lower().replace("-", " ")


@pytest.mark.parametrize("database", ["postgres", "pg8000", "mariadb"], indirect=True)
def test_all_queries_read_one_snapshot(database, monkeypatch):
    def fetch(*arguments, original=SqlBackend.fetch):
        arrays = original(*arguments)
        execute(database, "INSERT INTO cases VALUES ('fraud', 'fraud', '2026-12', 12)")
        return arrays

    if database.name == "mariadb":
        url = database.url.update_query_dict({"init_command": "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"})
        monkeypatch.setenv("DATABASE", url.render_as_string(hide_password=False))
    monkeypatch.setattr(SqlBackend, "fetch", fetch)
    assert evaluate_subject(make_source(table="cases"), segments=["month", "number"])["counts"] == SEVEN


def test_unknown_column_in_query_is_an_input_error(database):
    error = capture_error(evaluate_subject, make_source("SELECT actual, predictd FROM cases"))
    assert (error.code, error.exit_code) == ("query-rejected", 2)


def test_case_insensitive_collation_does_not_merge_labels(database):
    if database.name == "postgresql":
        execute(database, "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    text = "TEXT COLLATE utf8mb4_general_ci" if database.name == "mariadb" else "TEXT COLLATE nocase"
    execute(
        database,
        f"CREATE TABLE letters (actual {text}, predicted {text})",
        "INSERT INTO letters VALUES ('a', 'a'), ('A', 'A'), ('a', 'A')",
    )
    assert evaluate_subject(make_source(table="letters"), average="macro", classes=["a", "A"])["totals"]["wrong"] == 1


def test_selection_and_counting_run_on_the_server(database, fetched_row_counts):
    digits = "(SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4)"
    query = (
        "SELECT actual, predicted, number, 25 * a.n + 5 * b.n + c.n AS id, "
        "CASE WHEN a.n = 0 THEN '2026-10-31' ELSE '2026-11-01' END AS ts "
        f"FROM cases, {digits} a, {digits} b, {digits} c WHERE actual = predicted"
    )
    where = {"actual": "fraud", "id": {"max": 99}}
    source = make_source(query, id="id", where=where, duplicates={"keep": "last", "by": "ts"})
    subject = evaluate_subject(source, window={"column": "ts", "from": "2026-11-01", "to": "2026-11-30"})
    assert subject["counts"]["tp"] == 75
    assert max(fetched_row_counts) == 2


def test_repeated_id_is_rejected(database):
    assert capture_error(evaluate_subject, make_source(table="cases", id="month")).code == "id-repeated"


@pytest.mark.parametrize("database", ["duckdb", "postgres", "pg8000", "mariadb"], indirect=True)
@pytest.mark.parametrize("threshold", [0.7, 0.48673880100250244])
def test_float32_score_meets_its_threshold(database, threshold):
    at, below = float(np.float32(threshold)), float(np.nextafter(np.float32(threshold), np.float32(0)))
    execute(
        database,
        "CREATE TABLE scored (actual TEXT, region TEXT, p FLOAT(24))",
        f"INSERT INTO scored VALUES ('fraud', 'West', {at}), ('fraud', 'West', 0.9), ('fraud', 'West', {below})",
    )
    subject = evaluate_subject(make_source(table="scored", score="p", threshold=threshold), segments=["region"])
    assert subject["counts"] == subject["segments"]["region"]["West"]["counts"] == {"tp": 2, "fn": 1, "fp": 0, "tn": 0}


def test_score_is_an_array_element(database):
    array = "'[0.3, {}]'" if database.name in ("sqlite", "mariadb") else "CAST(ARRAY[0.3, {}] AS REAL[])"
    high, low = array.format(0.7), array.format(0.2)
    query = f"SELECT actual, CASE WHEN predicted = 'fraud' THEN {high} ELSE {low} END AS p FROM cases"
    assert evaluate_subject(make_source(query, score="p[1]", threshold=0.7))["counts"] == SEVEN


@pytest.mark.parametrize("database", ["duckdb", "postgres"], indirect=True)
def test_score_is_a_json_element(database):
    query = "SELECT actual, CAST(CASE WHEN predicted = 'fraud' THEN '[0, 1]' ELSE '[1, 0]' END AS JSON) AS p FROM cases"
    assert evaluate_subject(make_source(query, score="p[1]", threshold=0.5))["counts"] == SEVEN


def test_postgres_uuids_and_enums(postgres):
    execute(
        postgres,
        "CREATE TYPE kind AS ENUM ('fraud', 'legit')",
        "CREATE TABLE t AS SELECT gen_random_uuid() id, k actual, k predicted FROM unnest(enum_range(NULL::kind)) k",
    )
    assert evaluate_subject(make_source(table="t", id="id", where={"actual": "FRAUD"}))["totals"]["right"] == 1


def test_mariadb_bit_is_a_number(mariadb):
    execute(mariadb, "CREATE TABLE t (actual BIT(1), predicted BIT(1))", "INSERT INTO t VALUES (1, 1), (0, 1), (0, 0)")
    assert evaluate_subject(make_source(table="t"), positive_class="1")["counts"] == {
        "tp": 1,
        "fn": 0,
        "fp": 1,
        "tn": 1,
    }


def test_iso_times_are_grouped_by_quarter_of_an_hour(database, fetched_row_counts):
    rows = ", ".join(f"('2026-01-31T23:0{index % 10}:{index:02}.{index}Z')" for index in range(60))
    execute(database, "CREATE TABLE times (ts TEXT)", f"INSERT INTO times VALUES {rows}")
    source = make_source("SELECT 'fraud' AS actual, 'fraud' AS predicted, ts FROM times")
    assert list(evaluate_subject(source, period={"column": "ts", "timezone": "Europe/Berlin"})["periods"]) == [
        "2026-02"
    ]
    assert max(fetched_row_counts) == 1
