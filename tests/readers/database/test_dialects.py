"""The SQL for Oracle and SQL Server, as their SQLAlchemy dialects compile it. DuckDB supplies the answers."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest
import sqlalchemy
from helpers import evaluate_subject
from input_writers import write_duckdb

from cmreport.readers.database.columns import SqlColumn
from cmreport.readers.database.connection import Database
from cmreport.readers.database.sql import SqlBackend

KEYWORDS = {"SELECT", "FROM", "WHERE", "AND", "OR", "NOT", "IN", "WHEN", "THEN", "BY", "OVER"}
COMMON_FUNCTIONS = {"CAST", "COALESCE", "COUNT", "FLOOR", "MIN", "SUM", "TRIM", "RANK", "ROW_NUMBER"}
FUNCTIONS = {
    "oracle": COMMON_FUNCTIONS | {"DUMP", "LENGTH", "LTRIM", "SUBSTR", "TRUNC"},
    "mssql": COMMON_FUNCTIONS | {"CONVERT", "LEN", "PATINDEX", "SUBSTRING", "VARBINARY", "VARCHAR"},
}
TABLE = pd.DataFrame(
    {
        "id": ["a", "a", "b", "c"],
        "actual": ["fraud", "fraud", "legit", "fraud"],
        "score": [0.2, 0.9, 0.1, 0.8],
        "channel": ["webshop", "webshop", "webshop", None],
        "text_time": [f"2026-03-01T0{hour}:00:00+01:00" for hour in (0, 2, 3, 4)],
        "local_time": pd.Timestamp("2026-03-01"),
        "epoch": 1772400000000,
    }
)


def run_builds(sql):
    source = {"sql": sql, "id": "id", "score": "score", "threshold": 0.5, "weight": "score"}
    selection = {"where": {"channel": {"not": "webshop"}, "score": {"min": 0.125}}}
    evaluate_subject(source | {"id": None} | selection, period={"column": "epoch"}, segments=["channel"])
    source |= {"duplicates": {"keep": "last", "by": "text_time"}}
    for column in ("text_time", "local_time"):
        evaluate_subject(
            source, window={"column": column, "from": "2026-03-01", "to": "2026-03-31"}, period={"column": column}
        )
    evaluate_subject({"sql": sql, "id": "text_time", "predicted": "actual"})


@pytest.fixture(params=["oracle", "mssql"])
def engine_name(request):
    return request.param


@pytest.fixture
def statements(engine_name, request, monkeypatch):
    """Run the builds on DuckDB, then again for `engine_name` with the recorded answers."""
    answers, compiled = [], []
    dialect = sqlalchemy.make_url(f"{engine_name}://").get_dialect()()
    dialect._supports_offset_fetch = True  # as after connecting to any supported version

    def record(method):
        def call(*arguments):
            answer_count, answer = len(answers), method(*arguments)
            answer = list(answer) if method.__name__ == "stream" else answer
            answers[answer_count:] = [answer]  # without the answers of nested calls
            return answer

        return call

    def replay_query(backend, select, clauses, limit=None):
        compiled.append(str(backend._build_statement(select, clauses).limit(limit).compile(dialect=dialect)))
        return answers.pop(0)

    replays = {
        "list_columns": lambda backend: [(name, backend._quote_identifier(name)) for name, _ in answers.pop(0)],
        "describe_column": lambda backend, sql: SqlColumn.from_sample(sql, answers.pop(0).type, backend.dialect),
        "fetch": replay_query,
        "stream": replay_query,
    }
    for name in replays:
        monkeypatch.setattr(SqlBackend, name, record(getattr(SqlBackend, name)))
    run_builds(write_duckdb(TABLE, request)["sql"])
    for name, replay in replays.items():
        monkeypatch.setattr(SqlBackend, name, replay)
    monkeypatch.setattr(Database, "connect", lambda _: SimpleNamespace(dialect=dialect, close=lambda: None))
    run_builds({"url": f"{engine_name}://127.0.0.1/risk", "table": "scored"})
    return "\n".join(compiled)


def test_compiled_sql_uses_only_what_the_engine_has(engine_name, statements):
    assert set(re.findall(r"(\w+) ?\(", statements)) - KEYWORDS == FUNCTIONS[engine_name]
    assert {"oracle": 'FROM "SCORED"', "mssql": "FROM [scored]"}[engine_name] in statements
    assert not re.search(r"LIMIT|\|\||TRUE|FALSE|LEADING|''", statements)  # Oracle reads '' as null
    assert not re.search(r"webshop|2026|0\.125", statements)  # values are bound
    assert set(re.findall(r"e\+308(d?)", statements)) == {{"oracle": "d", "mssql": ""}[engine_name]}
