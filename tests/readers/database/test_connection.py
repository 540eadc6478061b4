import json
import socket
import sys
from pathlib import Path

import duckdb
import pytest
from helpers import capture_error, evaluate_results, evaluate_subject, make_config, write_file

import cmreport
from cmreport.readers.database.connection import Database

ONE_ROW = "SELECT 'fraud' AS actual, 'fraud' AS predicted"


def make_source(url, query=ONE_ROW):
    return {"sql": {"url": url, "query": query}}


@pytest.mark.parametrize("backend", ["sqlite", "duckdb"])
def test_missing_database_file_is_not_created(backend):
    assert capture_error(evaluate_subject, make_source(f"{backend}:///typo.db")).code == "database-file-not-found"
    assert not Path("typo.db").exists()


def test_duckdb_path_is_relative_to_the_config():
    config_path = write_file("project/config.yaml", make_config(make_source("duckdb:///data.db", "FROM cases")))
    with duckdb.connect("project/data.db") as connection:
        connection.execute(f"CREATE TABLE cases AS {ONE_ROW}")
    assert cmreport.evaluate(config_path).to_dict()["sources"]["model"]["counts"]["tp"] == 1


def test_file_in_duckdb_query_is_found_beside_the_config():
    write_file("project/data.csv", "actual,predicted\nfraud,fraud\n")
    config_path = write_file("project/config.yaml", make_config(make_source("duckdb:///:memory:", "FROM 'data.csv'")))
    assert cmreport.evaluate(config_path).to_dict()["sources"]["model"]["counts"]["tp"] == 1


def test_missing_mysql_driver_names_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "MySQLdb", None)
    error = capture_error(evaluate_subject, make_source("mysql://127.0.0.1/risk"))
    assert (error.code, error.parameters["package"]) == ("driver-not-installed", "mysqlclient")


@pytest.mark.parametrize(
    "url", ["no url", "nosuchdb://127.0.0.1/risk", "postgresql+pg8000://me@127.0.0.1/risk?colour=red"]
)
def test_invalid_url_is_an_input_error(url):
    assert capture_error(evaluate_subject, make_source(url)).code == "url-invalid"


def test_url_reaches_no_results(postgres):
    assert postgres.url.database not in json.dumps(evaluate_results(make_source("${env:DATABASE}")))


@pytest.mark.parametrize(
    ("server", "driver"),
    [("postgres", "postgresql"), ("postgres", "postgresql+pg8000"), ("mariadb", "mariadb+pymysql")],
)
def test_credentials_reach_no_message(server, driver, request, monkeypatch):
    url = request.getfixturevalue(server).url.set(drivername=driver, username="nobody_here", password="hunter2")
    monkeypatch.setenv("DATABASE", url.render_as_string(hide_password=False))
    error = capture_error(evaluate_subject, make_source("${env:DATABASE}"))
    assert error.code == "database-unreachable"
    assert "hunter2" not in str(error)
    assert "nobody_here" not in str(error)


@pytest.mark.parametrize("driver", ["postgresql", "postgresql+pg8000"])
def test_silent_server_times_out(driver, postgres):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"{driver}://me@127.0.0.1:{server.getsockname()[1]}/risk?connect_timeout=1"
        error = capture_error(evaluate_subject, make_source(url))
    assert (error.code, error.exit_code) == ("database-unreachable", 1)


def test_pg8000_query_may_outlast_the_connect_timeout(postgres):
    url = postgres.url.set(drivername="postgresql+pg8000", query={"connect_timeout": "1"})
    with Database(url.render_as_string(hide_password=False), Path(), ()).connect() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(1.2)").scalar() == 1


@pytest.mark.parametrize("driver", ["postgresql", "postgresql+pg8000"])
def test_cancelled_query_is_an_infrastructure_error(driver, postgres, monkeypatch):
    monkeypatch.setenv("DATABASE", postgres.url.set(drivername=driver).render_as_string(hide_password=False))
    query = f"{ONE_ROW} WHERE pg_cancel_backend(pg_backend_pid()) AND pg_sleep(1) IS NOT NULL"
    assert capture_error(evaluate_subject, make_source("${env:DATABASE}", query)).code == "database-failed"
