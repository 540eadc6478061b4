"""Every metric that can be the headline renders in every section."""

import numpy as np
import pandas as pd
import pytest
from helpers import make_config

import cmreport
from cmreport.metrics.definition import MetricInput
from cmreport.metrics.registry import get_metric, list_metric_names
from cmreport.metrics.tasks import TaskType
from cmreport.rendering.environment import TemplateRenderer, render_markdown
from cmreport.rendering.narrator import ReportNarrator
from cmreport.rendering.templates import ReportTemplate

INPUTS = (MetricInput.COUNTS, MetricInput.SCORES, MetricInput.PROBABILITIES)
TASK_KEYS = {TaskType.BINARY: {}, TaskType.MULTICLASS: {"average": "macro"}}
SOURCES = {
    TaskType.BINARY: {"score": "fraud", "threshold": 0.5},
    TaskType.MULTICLASS: {"score": {"fraud": "fraud", "legit": "legit"}},
}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    score = rng.random(200)
    columns = {"region": rng.choice(["East", "West"], 200), "day": rng.choice(["2026-01-15", "2026-02-15"], 200)}
    actual = np.where(rng.random(200) < score, "fraud", "legit")
    return pd.DataFrame(columns | {"actual": actual, "fraud": score, "legit": 1 - score})


@pytest.mark.parametrize(
    ("task", "metric"), [(task, metric) for task in TASK_KEYS for metric in list_metric_names(task, INPUTS)]
)
def test_headline_is_in_html_and_markdown(frame, task, metric):
    config = make_config(SOURCES[task], metric=metric, segments=["region"], period={"column": "day"}, **TASK_KEYS[task])
    record = cmreport.evaluate(config, {"model": frame}).to_dict()
    value = ReportNarrator(record).format_subject_value(metric)
    assert value.endswith("%") == get_metric(metric).is_proportion
    assert f'class="big">{value}<' in TemplateRenderer(ReportTemplate("report")).render_html(record)
    assert f": {value}**" in render_markdown(record)
