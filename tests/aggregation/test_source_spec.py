import json

import numpy as np
import pandas as pd
import pytest
from helpers import evaluate_subject
from sklearn.metrics import roc_auc_score
from synthetic_cases import evaluate_pair


@pytest.mark.parametrize("column", ["model_output", "Model Output"])
def test_a_segment_on_another_sources_free_text_stores_only_its_label(column):
    frame = pd.DataFrame({"actual": ["fraud", "legit"], "predicted": ["fraud", "legit"]})
    frame["model_output"] = ["secret: fraud", "secret: legit"]
    old = {"predicted": "model_output", "extract": r": (\w+)"}
    results = evaluate_pair({}, old, {"model": frame, "old": frame}, segments=[column])
    assert list(results["sources"]["model"]["segments"][column]) == ["fraud", "legit"]
    assert "secret" not in json.dumps(results)


def test_class_scores_leave_out_the_rows_without_a_prediction():
    rng, labels = np.random.default_rng(0), [*"abc"]
    frame = pd.DataFrame(rng.dirichlet(np.ones(3), 200), columns=labels)
    frame = frame.assign(actual=rng.choice(labels, 200), predicted=rng.choice([*labels, "NA"], 200))
    source = {"predicted": "predicted", "score": {label: label for label in labels}}
    result, kept = evaluate_subject(source, frame, average="macro", missing="drop"), frame[frame.predicted != "NA"]
    expected = roc_auc_score(kept.actual, kept[labels], multi_class="ovr")
    assert result["metrics"]["roc_auc"]["value"] == pytest.approx(expected)
