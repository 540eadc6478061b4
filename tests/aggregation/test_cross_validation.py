import numpy as np
import pandas as pd
import pytest
from helpers import capture_error, evaluate_subject
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import cross_val_predict

SGD = {"estimator": "SGDClassifier", "params": {"random_state": 42}, "folds": 3}


def list_counts(result):
    return [cell["count"] for cell in result["matrix"]]


@pytest.fixture
def digits():
    digits = load_digits(as_frame=True)
    digits.frame.to_csv("data.csv")
    return digits


def test_multiclass_predictions_equal_cross_val_predict(digits):
    result = evaluate_subject({"path": "data.csv", "actual": "target", "cross_validate": SGD}, average="macro")
    predicted = cross_val_predict(SGDClassifier(random_state=42), digits.data, digits.target, cv=3)
    expected = confusion_matrix(digits.target, predicted)
    assert list_counts(result) == expected[expected > 0].tolist()
    assert list(result["segments"]["fold"]) == ["1", "2", "3"]


def test_binary_scores_equal_cross_val_predict(digits):
    result = evaluate_subject({"path": "data.csv", "actual": "target", "cross_validate": SGD}, positive_class="6")
    target = digits.target == 6
    scores = cross_val_predict(SGDClassifier(random_state=42), digits.data, target, cv=3, method="decision_function")
    assert result["metrics"]["roc_auc"]["value"] == pytest.approx(roc_auc_score(target, scores))


def test_params_reach_the_estimator_and_class_weights_name_labels():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(120, 9))).assign(flag=rng.random(120) < 0.5).rename(columns=str)
    actual = np.where(np.arange(120) < 50, "fraud", "None")
    params = {"max_features": None, "n_estimators": 5, "random_state": 0}
    model = RandomForestClassifier(**params, class_weight={True: 5, False: 1})
    expected = confusion_matrix(actual == "fraud", cross_val_predict(model, features, actual == "fraud", cv=5))
    settings = {"estimator": "RandomForestClassifier", "params": params | {"class_weight": {"fraud": 5, "None": 1}}}
    result = evaluate_subject({"cross_validate": settings}, features.assign(actual=actual).rename_axis("sample"))
    assert list_counts(result) == expected.ravel().tolist()


def test_a_cluster_stays_within_one_fold():
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(
        {"actual": rng.choice(["fraud", "legit"], 100), "x": rng.random(100), "patient": range(100)}
    )
    source = {
        "cluster": "patient",
        "cross_validate": {"estimator": "KNeighborsClassifier", "params": {"n_neighbors": 1}},
    }
    result = evaluate_subject(source, pd.concat([patients] * 4))
    assert result["metrics"]["accuracy"]["value"] < 0.7  # a copy in the training folds would give 1


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"estimator": "os.system"}, "estimator-unknown"),
        ({"params": {"depth": 1}}, "estimator-params-invalid"),
        ({"folds": 4}, "folds-impossible"),
        ({"features": ["actual"]}, "features-include-actual"),
        ({"features": ["Actual"]}, "features-include-actual"),
        ({"features": ["note"]}, "feature-not-numeric"),
    ],
)
def test_unusable_settings_are_errors(settings, code):
    frame = pd.DataFrame({"actual": ["fraud", "legit"] * 3, "x": range(6), "note": "text"})
    assert capture_error(evaluate_subject, {"cross_validate": SGD | settings}, frame).code == code
