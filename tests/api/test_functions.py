"""The public functions and `Results`."""

import os
import sys
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest
from helpers import SEVEN_CSV, SEVEN_ROWS, capture_error, make_config, read_json, write_file

import cmreport

FRAME = pd.DataFrame(SEVEN_ROWS, columns=["actual", "predicted"])
FRAME_CONFIG = make_config({})
DATA = {"model": FRAME}


def test_evaluate_returns_frames_and_writes_nothing():
    results = cmreport.evaluate(FRAME_CONFIG, DATA)
    assert results.matrix().to_dict("index") == {"legit": {"legit": 1, "fraud": 2}, "fraud": {"legit": 1, "fraud": 3}}
    assert results.metrics().set_index("metric").loc["recall", "value"] == 0.75
    assert "71.4%" in results._repr_html_()
    assert os.listdir() == []


def test_cases_returns_the_wrong_rows_unescaped():
    frame = FRAME.assign(text=[f"={index}" for index in range(7)])
    cases = cmreport.cases(FRAME_CONFIG, {"model": frame}, kind="false_positive", columns="text")
    assert cases.to_dict("list") == {"actual": ["legit"] * 2, "predicted": ["fraud"] * 2, "text": ["=4", "=5"]}


def test_build_writes_the_results_that_it_returns():
    write_file("data.csv", SEVEN_CSV)
    config = make_config(gates=[{"metric": "recall", "min": 0.9}], output={"templates": "summary"})
    results = cmreport.build(write_file("a.yaml", config), out="out")
    assert results.verdict == "fail"
    assert results.to_dict() == read_json("out/a.results.json")
    assert Path("out/a.summary.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("as_of", ["2027-01-06", date(2027, 1, 6), datetime(2027, 1, 6, 9), pd.Timestamp("2027-01-06")])
def test_as_of_accepts_dates_and_text(as_of):
    results = cmreport.evaluate(FRAME_CONFIG | {"window": {"last": "1 month"}}, DATA, as_of=as_of).to_dict()
    assert results["window"] == {"from": "2026-12-01", "to": "2026-12-31"}


@pytest.mark.parametrize(
    ("call", "expected_text"),
    [
        (lambda: cmreport.evaluate([1, 0], [1, 1]), "evaluate_labels("),
        (lambda: cmreport.evaluate(FRAME.actual, FRAME.predicted), "evaluate_labels("),
        (lambda: cmreport.evaluate([1, 0], [1, 1], positive_class=1), "evaluate_labels("),
        (lambda: cmreport.evaluate(FRAME), 'data={"model": frame}'),
        (lambda: cmreport.evaluate(), "evaluate(config, data=None"),
        (lambda: cmreport.evaluate(FRAME_CONFIG, FRAME), 'data={"model": frame}'),
        (lambda: cmreport.evaluate(FRAME_CONFIG, {"modle": FRAME}), '"model"'),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA, asof="2027-01-06"), '"as_of"'),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA, as_of=20270106), "as_of="),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA, as_of="yesterday"), "YYYY-MM-DD"),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA, vars=["a=1"]), "vars={"),
        (lambda: cmreport.build(FRAME_CONFIG, DATA), 'data={"model": frame}'),
        (lambda: cmreport.build(FRAME_CONFIG, data=DATA, accept=True), "accept="),
        (lambda: cmreport.cases(FRAME_CONFIG, DATA, columns=3), "columns=["),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA).matrix("modle"), '"model"'),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA).matrix(0), "source="),
        (lambda: cmreport.evaluate(FRAME_CONFIG, DATA).metrics("model"), "Results.metrics()"),
    ],
)
def test_wrong_call_shows_the_correct_call(call, expected_text):
    assert expected_text in str(capture_error(call))


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    error = capture_error(cmreport.evaluate, make_config({"spark": {"table": "cases"}}))
    assert (error.code, error.parameters["extra"]) == ("extra-not-installed", "spark")


def test_dir_lists_exactly_the_public_names():
    assert [name for name in dir(cmreport) if callable(getattr(cmreport, name))] == [
        "CmreportError",
        "Results",
        "build",
        "cases",
        "evaluate",
        "evaluate_labels",
    ]
