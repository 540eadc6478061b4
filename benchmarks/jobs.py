"""The jobs that run.py times besides the command: jobs.py FUNCTION ARGUMENT.

Each job imports its own libraries, since the imports are part of its time. A job may print a time of its own.
"""

import os
import sys
import time
from collections.abc import Callable

lazy import duckdb
lazy import pandas
lazy import psycopg
lazy from sklearn import metrics

lazy import cmreport

FRAME_CONFIG = {"average": "macro", "metric": "f1", "sources": {"model": {}}}


def print_duration(function: Callable[[], object]) -> None:
    start = time.perf_counter()
    function()
    print(f"seconds: {time.perf_counter() - start}")


def warm_up_cmreport() -> None:
    cmreport.evaluate(FRAME_CONFIG, {"model": {"actual": ["a", "b"], "predicted": ["a", "b"]}})


def evaluate_config(path: str) -> None:
    warm_up_cmreport()
    print_duration(lambda: cmreport.evaluate(path))


def list_wrong_cases(path: str) -> None:
    warm_up_cmreport()
    print_duration(lambda: cmreport.cases(path))


def read_label_frame(dtype: str) -> pandas.DataFrame:
    frame = pandas.read_parquet("tickets.parquet", columns=["actual", "predicted"])
    return (frame == "urgent").astype(int) if dtype == "int" else frame


def evaluate_frame(dtype: str) -> None:
    warm_up_cmreport()
    frame = read_label_frame(dtype)
    print_duration(lambda: cmreport.evaluate(FRAME_CONFIG, {"model": frame}))


def run_classification_report(dtype: str) -> None:
    frame, classification_report = read_label_frame(dtype), metrics.classification_report
    print_duration(lambda: classification_report(frame.actual, frame.predicted))


def run_pandas_and_scikit_learn(path: str) -> None:
    frame = pandas.read_csv(path, usecols=["actual", "predicted"], engine="pyarrow") == "urgent"
    metrics.precision_recall_fscore_support(frame.actual, frame.predicted, beta=2, average="binary")


def run_pandas_merge(path: str) -> None:
    predictions, truth = (pandas.read_csv(name, engine="pyarrow") for name in (path, "truth.csv"))
    predictions.merge(truth, on="id").value_counts(["actual", "predicted"])


def run_pandas_read_excel(path: str) -> None:
    pandas.read_excel(path).value_counts(["actual", "predicted"])


def run_duckdb_group_by(path: str) -> None:
    duckdb.execute("SELECT actual, predicted, COUNT(*) FROM read_csv(?) GROUP BY 1, 2", [path]).fetchall()


def run_postgres_group_by(table: str) -> None:
    query = f"SELECT actual, predicted, COUNT(*) FROM {table} GROUP BY 1, 2"
    with psycopg.connect(os.environ["BENCHMARK_POSTGRES"]) as connection:
        print_duration(lambda: connection.execute(query).fetchall())


def fill_archive(run_count: str) -> None:
    for _ in range(int(run_count) - (len(os.listdir("archive")) if os.path.isdir("archive") else 0)):
        cmreport.build("archived.yaml")


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
