"""Writers that store a pandas table as one kind of source. Each returns the source's config keys."""

import pyarrow as pa
import pytest
import sqlalchemy
from pyarrow import parquet

ON_SPARK = pytest.mark.xdist_group("spark")


def convert_times_to_text(table):
    times = table.select_dtypes(["datetime", "datetimetz"])
    return table.assign(**{name: times[name].map(str, na_action="ignore") for name in times})


def open_file_database(url):
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)


def write_csv(table, request):
    table.to_csv("data.csv", index=False)
    return {"path": "data.csv"}


def write_parquet(table, request):
    table.to_parquet("data.parquet", row_group_size=150)
    return {"path": "data.parquet"}


def write_partitions(table, request):
    parquet.write_to_dataset(pa.table(table), "parts", partition_cols=["n"])
    return {"path": "parts"}


def write_json_lines(table, request):
    convert_times_to_text(table).to_json("data.jsonl", orient="records", lines=True)
    return {"path": "data.jsonl"}


def write_workbook(table, request):
    convert_times_to_text(table).to_excel("data.xlsx", index=False, startrow=2)
    return {"path": "data.xlsx"}


def write_sqlite(table, request):
    convert_times_to_text(table).to_sql("cases", open_file_database("sqlite:///data.db"), index=False)
    return {"sql": {"url": "sqlite:///data.db", "table": "cases"}}


def write_duckdb(table, request):
    with pytest.importorskip("duckdb").connect("data.duckdb") as connection:
        connection.from_arrow(pa.Table.from_pandas(table, preserve_index=False)).create("cases")
    return {"sql": {"url": "duckdb:///data.duckdb", "table": "cases"}}


def write_postgres(table, request):
    table.to_sql("cases", request.getfixturevalue("postgres"), index=False)
    return {"sql": {"url": "${env:DATABASE}", "query": "SELECT * FROM cases;"}}


def write_mariadb(table, request):
    """Times with a zone become TIMESTAMP, which the configs' connection then receives in the zone -05:00."""
    engine = request.getfixturevalue("mariadb")
    with engine.connect() as connection:
        connection.exec_driver_sql("SET time_zone = '+00:00'")
        table.to_sql("cases", connection, index=False)
    url = engine.url.update_query_dict({"init_command": "SET time_zone = '-05:00'"})
    request.getfixturevalue("monkeypatch").setenv("DATABASE", url.render_as_string(hide_password=False))
    return {"sql": {"url": "${env:DATABASE}", "table": "cases"}}


def write_spark(table, request):
    request.getfixturevalue("spark")
    table.to_parquet("data.parquet", coerce_timestamps="us", index=False)
    return {"spark": {"path": "data.parquet"}}


SQL_WRITERS = [write_sqlite, write_duckdb, write_postgres, write_mariadb]
