import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, evaluate_subject
from synthetic_cases import make_counts_source

from cmreport.metrics.catalog import METRICS
from cmreport.metrics.confusion import BinaryCounts
from cmreport.metrics.definition import MetricInput
from cmreport.metrics.formatting import format_metric_difference, format_metric_value
from cmreport.metrics.registry import (
    HEADLINE_CHOICES,
    find_metric,
    get_metric,
    list_headline_choices,
    list_metric_names,
    normalize_metric_name,
)
from cmreport.metrics.tasks import TaskType

COUNTS = BinaryCounts(*np.array([[30], [10], [20], [140]], float))


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("F2.0", "f2"),
        ("f0,5", "f0.5"),
        ("f10", "f10"),
        ("False positive rate", "false_positive_rate"),
        ("Sensitivity", "recall"),
        ("PPV", "precision"),
        ("top-5 accuracy", "top5_accuracy"),
    ],
)
def test_normalize_metric_name(spelling, expected):
    assert normalize_metric_name(spelling) == expected


@pytest.mark.parametrize("name", ["f0", "f-1", "top0_accuracy", "auroc_"])
def test_invalid_name_is_not_found(name):
    assert find_metric(name) is None


def test_alias_has_its_own_label():
    assert (get_metric("sensitivity").label, get_metric("recall").label) == ("Sensitivity", "Recall")


def test_requested_f_beta_is_listed_in_order():
    assert list_headline_choices("f3") == ["precision", "f0.5", "f1", "f2", "f3", "recall"]
    assert list_headline_choices("mcc") == [*HEADLINE_CHOICES]


def test_metrics_are_listed_by_task_and_input():
    assert list_metric_names(TaskType.MULTILABEL) == [*HEADLINE_CHOICES, "subset_accuracy", "hamming_loss"]
    requested = ["top10_accuracy", "top3_accuracy"]
    assert list_metric_names(TaskType.MULTICLASS, [MetricInput.RANKS], requested) == requested[::-1]


@pytest.mark.parametrize("name", list_metric_names(TaskType.BINARY))
def test_compute_equals_the_reported_value(name):
    expected = evaluate_subject(make_counts_source(30, 10, 20, 140))["metrics"][name]["value"]
    assert get_metric(name).compute(COUNTS) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("name", "expected"), [("recall", 40), ("precision", 50), ("f2", 60), ("mcc", 200), ("brier", 200)]
)
def test_count_cases(name, expected):
    assert get_metric(name).count_cases(COUNTS) == [expected]


@pytest.mark.parametrize(
    ("value", "name", "limits", "expected"),
    [
        (0.7996, "recall", [0.8], "79.96%"),
        (0.5, "mcc", [], "0.500"),
        (53.111, "positive_likelihood_ratio", [], "53.1"),
        (12000, "cases", [], "12,000"),
        (500.2, "cost", [500], "500.2"),
        (5e13, "positive_likelihood_ratio", [], "50,000,000,000,000"),
    ],
)
def test_value_is_formatted_in_its_unit(value, name, limits, expected):
    assert format_metric_value(value, name, limits) == expected


def test_difference_is_signed():
    assert [format_metric_difference(0.02, name) for name in ("recall", "mcc")] == ["+2.00", "+0.0200"]


def test_every_interval_method_is_documented():
    text = (ROOT / "docs/methods.md").read_text("utf-8").casefold()
    assert [metric.name for metric in METRICS if metric.has_interval and metric.interval_method not in text] == []


def test_registry_does_not_import_numpy():
    code = "import sys, cmreport.metrics.registry; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
