import lzma

import numpy as np
import pandas as pd
import pytest
from archive_helpers import invoke_command
from helpers import ROOT, SEVEN, SEVEN_CSV, capture_error, write_file
from label_matrices import LabelMatrices
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

import cmreport
from cmreport.cli.init import InitOptions, generate_config, load_data_config

RNG = np.random.default_rng(0)
ACTUAL = (RNG.random(300) < 0.4).astype(int)
LOGIT = 2 * ACTUAL - 1 + RNG.normal(size=300)
PROBABILITY = 1 / (1 + np.exp(-LOGIT))
PREDICTED = (PROBABILITY >= 0.5).astype(int)
CONFIDENCE = np.maximum(PROBABILITY, 1 - PROBABILITY)
WORDS = np.array(["No", "Yes"])
VECTORS = [[1 - probability, probability] for probability in PROBABILITY]

TOOL_OUTPUTS = {
    "scikit-learn": {"y_test": ACTUAL, "y_pred": PREDICTED, "y_proba": PROBABILITY},
    "scikit-learn-scores": {"y_true": ACTUAL, "y_pred": PROBABILITY},
    "logits": {"label": ACTUAL, "score": LOGIT},
    "pycaret": {"Churn": WORDS[ACTUAL], "prediction_label": WORDS[PREDICTED], "prediction_score": CONFIDENCE},
    "h2o": {"predict": PREDICTED, "p0": 1 - PROBABILITY, "p1": PROBABILITY, "response": ACTUAL},
    "h2o-words": {"predict": WORDS[PREDICTED], "No": 1 - PROBABILITY, "Yes": PROBABILITY, "y": WORDS[ACTUAL]},
    "tidymodels": {
        "truth": WORDS[ACTUAL],
        ".pred_class": WORDS[PREDICTED],
        ".pred_No": 1 - PROBABILITY,
        ".pred_Yes": PROBABILITY,
    },
    "spark-ml": {
        "label": ACTUAL.astype(float),
        "probability": [{"type": 1, "values": vector} for vector in VECTORS],
        "prediction": PREDICTED.astype(float),
    },
    "pycaret-2": {"Churn": WORDS[ACTUAL], "Label": WORDS[PREDICTED], "Score": PROBABILITY},
    "pycaret-2-raw": {
        "Churn": WORDS[ACTUAL],
        "Label": WORDS[PREDICTED],
        "Score_No": 1 - PROBABILITY,
        "Score_Yes": PROBABILITY,
    },
    "feature-named-class": {"Class": 1 + np.arange(300) % 3, "Survived": ACTUAL, "pred": PREDICTED, "p": PROBABILITY},
    "two-logits": {"label": ACTUAL, "logit_0": -LOGIT, "logit_1": LOGIT},
    "hugging-face": {"label": WORDS[PREDICTED], "score": CONFIDENCE, "true_label": WORDS[ACTUAL]},
}


def evaluate_generated_config(path, **options):
    config_path = write_file("generated.yaml", generate_config(path, InitOptions(**options)))
    return cmreport.evaluate(config_path).to_dict()["sources"]["model"]


@pytest.mark.parametrize("tool", TOOL_OUTPUTS)
def test_tool_output_gives_scikit_learn_figures(tool):
    frame, path = pd.DataFrame(TOOL_OUTPUTS[tool]), "data.parquet" if tool == "spark-ml" else "data.csv"
    frame.to_parquet(path) if tool == "spark-ml" else frame.to_csv(path, index=False)
    metrics = evaluate_generated_config(path)["metrics"]
    expected = accuracy_score(ACTUAL, PREDICTED), roc_auc_score(ACTUAL, PROBABILITY)
    assert (metrics["accuracy"]["value"], metrics["roc_auc"]["value"]) == pytest.approx(expected)


def test_class_scores_give_a_multiclass_config():
    write_file("data.csv", "obs,p_cat,p_dog,p_fox\ncat,.8,.1,.1\ndog,.1,.8,.1\nfox,.1,.1,.8\nfox,.5,.2,.3\n")
    assert evaluate_generated_config("data.csv")["metrics"]["accuracy"]["value"] == 0.75


@pytest.mark.parametrize("header", ["actual,predicted", "Export\n\ny_true,y_pred", "Actual Class,Predicted Class"])
def test_usual_headers(header):
    write_file("my: ${data}.csv", SEVEN_CSV.replace("actual,predicted", header))
    assert evaluate_generated_config("my: ${data}.csv", positive_class="fraud", metric="F2")["counts"] == SEVEN


def test_labels_at_the_end_of_a_sorted_file_are_seen():
    write_file("data.csv", ("y_true,y_pred\n" + "légit,0.25\n" * 500_000 + "fraud,0.75\n").encode("cp1252"))
    assert evaluate_generated_config("data.csv", encoding="cp1252")["counts"]["tp"] == 1


def test_table_of_counts_gets_a_frequency():
    write_file("data.csv", "actual,predicted,n\nfraud,fraud,3\nfraud,legit,1\nlegit,fraud,2\nlegit,legit,1\n")
    assert evaluate_generated_config("data.csv", positive_class="fraud")["counts"] == SEVEN


def test_example_payments_are_recognized():
    source = evaluate_generated_config(str(ROOT / "configs/data/payments.csv.gz"))
    assert (source["positive"], source["threshold"]) == ("fraud", 0.5)


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("alpha,omega\na,b\n", "actual: CHECK"),
        ("alpha,omega\na,b\n", "predicted: CHECK"),
        ("actual,score\n1,720\n0,350\n", "threshold: CHECK"),
    ],
)
def test_unknown_value_is_marked(text, expected_line):
    assert f"    {expected_line}  #" in generate_config(str(write_file("data.csv", text)), InitOptions())


@pytest.mark.parametrize(
    ("text", "options", "expected_key"),
    [
        (SEVEN_CSV, {}, "positive_class"),
        ("actual,score\n1,0.9\n0,0.2\n", {"positive_class": "1"}, "threshold"),
        ("Churn,predicted\n1,1\n0,0\n", {"positive_class": "1"}, "actual"),
        ("actual,new_score,old_score\n1,1,1\n0,0,0\n", {"positive_class": "1", "threshold": "0.5"}, "score"),
        ("actual,predicted,count\n1,1,50\n0,0,70\n", {"positive_class": "1"}, "frequency"),
        ("region,actual,predicted,count\nN,1,1,90\nS,1,1,5\nN,0,0,70\n", {"positive_class": "1"}, "frequency"),
        ("actual,predicted,sample_weight\n1,1,0.5\n0,0,2\n", {"positive_class": "1"}, "weight"),
    ],
)
def test_build_without_a_config_rejects_a_guess(text, options, expected_key):
    error = capture_error(load_data_config, str(write_file("data.csv", text)), InitOptions(**options))
    assert (error.code, error.parameters["guess.key"]) == ("setting-ambiguous", expected_key)


@pytest.mark.parametrize(("extension", "encode"), [(".csv", bytes), (".csv.xz", lzma.compress)])
def test_build_without_a_config_is_named_after_the_file(extension, encode):
    path = write_file(f"data/v1.2{extension}", encode(SEVEN_CSV.encode()))
    assert load_data_config(str(path), InitOptions(average="macro")).name == "v1.2"


@pytest.mark.parametrize("name", ["data.csv.xz", "data.pq"])
def test_build_recognizes_a_data_extension(name):
    frame = pd.DataFrame({"actual": [*"abc"], "predicted": [*"abc"]})
    frame.to_parquet(name) if name.endswith(".pq") else frame.to_csv(name, index=False)
    invoke_command("build", name, "--format", "json")


def test_score_column_named_like_a_frequency_is_no_guess():
    write_file("data.csv", "actual,count\n1,9\n0,2\n")
    file = load_data_config("data.csv", InitOptions(positive_class="1", score="count", threshold="5"))
    assert file.config.sources["model"].frequency is None


@pytest.mark.parametrize(
    "expected",
    [
        {"-1": "p_-1", "0": "p_0", "1": "p_1"},
        {"1": "p1", "0": "p0", "-1": "p-1"},
        {"1": ".pred_1", "-1": ".pred_-1"},
        {"A+": "p_a+", "A": "p_a", "A-": "p_a-"},
        {"not spam": "prob_not_spam", "spam": "prob_spam"},
    ],
)
def test_each_label_gets_its_own_score_column(expected):
    pd.DataFrame({"actual": [*expected]} | dict.fromkeys(expected.values(), 0.3)).to_csv("data.csv", index=False)
    assert load_data_config("data.csv", InitOptions(average="macro")).config.sources["model"].score == expected


def test_signed_label_does_not_match_an_unsigned_column():
    write_file("data.csv", "actual,predicted,p_0,p_1\n-1,-1,0.8,0.2\n0,0,0.1,0.9\n")
    assert load_data_config("data.csv", InitOptions(average="macro")).config.sources["model"].score is None


@pytest.mark.parametrize(
    ("text", "options", "expected_code"),
    [
        ("actual,p0,p1\n0,.8,.2\n1,.3,.7\n", {"average": "macro"}, "key-needs-other"),
        ("actual,y,p0,p1\n0,0,.8,.2\n1,1,.3,.7\n", {"positive_class": "1", "predicted": "y"}, "keys-exclusive"),
        ("actual,y,score\n0,0,.9\n1,1,.6\n", {"positive_class": "1", "predicted": "y"}, "keys-exclusive"),
    ],
)
def test_inapplicable_threshold_is_rejected(text, options, expected_code):
    error = capture_error(load_data_config, str(write_file("data.csv", text)), InitOptions(threshold="0.9", **options))
    assert expected_code in {each.code for each in error.errors}


def test_empty_option_is_rejected():
    invoke_command("init", write_file("data.csv", SEVEN_CSV), "--threshold", "", exit_code=2)


def evaluate_frame(columns, **options):
    """Evaluate as `build DATA` does."""
    pd.DataFrame(columns).to_parquet("data.parquet")
    config_path = write_file("generated.yaml", load_data_config("data.parquet", InitOptions(**options)).text)
    results = cmreport.evaluate(config_path).to_dict()["sources"]["model"]
    return {name: metric["value"] for name, metric in results["metrics"].items()}


@pytest.mark.parametrize("prefix", ["proba_", "p", "", None])
def test_class_without_an_actual_case_and_tied_scores_follow_argmax(prefix):
    rng = np.random.default_rng(1)
    actual, scores = (rng.random(300) < 0.7).astype(int), rng.multinomial(4, [1 / 3] * 3, 300) / 4
    columns = {"proba": [*scores]} if prefix is None else {f"{prefix}{i}": each for i, each in enumerate(scores.T)}
    values = evaluate_frame({"y_true": actual, **columns}, average="macro")
    assert values["f1"] == pytest.approx(f1_score(actual, scores.argmax(axis=1), average="macro"))


def test_other_column_with_the_prefix_of_complete_probabilities_is_no_class():
    columns = {"y_true": ACTUAL, "proba_0": 1 - PROBABILITY, "proba_1": PROBABILITY, "proba_max": CONFIDENCE + 0.01}
    assert evaluate_frame(columns, average="macro")["accuracy"] == pytest.approx(accuracy_score(ACTUAL, PREDICTED))


def test_confidence_at_another_threshold_is_oriented():
    predicted = (PROBABILITY >= 0.3).astype(int)
    columns = {"target": ACTUAL, "pred": predicted, "score": np.where(predicted, PROBABILITY, 1 - PROBABILITY)}
    assert evaluate_frame(columns, positive_class="1")["roc_auc"] == pytest.approx(roc_auc_score(ACTUAL, PROBABILITY))


@pytest.mark.parametrize(
    "columns",
    [
        {"actual": ACTUAL + 1, "pred": PREDICTED + 1, "proba": VECTORS},
        {"actual": ACTUAL, "pred": PREDICTED, "logits": [*np.c_[np.arange(300), np.arange(300) + LOGIT]]},
        {"label": ACTUAL, "prediction": 1 - PREDICTED, "predictedLabel": PREDICTED, "probability": VECTORS},
    ],
    ids=["labels-from-1", "independent-logits", "string-indexer"],
)
def test_array_element_that_is_not_the_positive_score_is_unused(columns):
    values = evaluate_frame(columns, positive_class="1")
    assert values["accuracy"] == pytest.approx(accuracy_score(ACTUAL, PREDICTED))
    assert "roc_auc" not in values


def test_threshold_applies_to_a_predicted_column_of_scores():
    columns = {"y_true": ACTUAL, "y_pred": PROBABILITY, "credit_score": np.arange(300)}
    values = evaluate_frame(columns, positive_class="1", threshold="0.7")
    assert values["f1"] == pytest.approx(f1_score(ACTUAL, PROBABILITY >= 0.7))


@pytest.mark.parametrize(
    ("columns", "options", "expected_code"),
    [
        (TOOL_OUTPUTS["hugging-face"], {"positive_class": "Yes", "threshold": "0.7"}, "threshold-on-confidence"),
        (TOOL_OUTPUTS["pycaret-2"], {"positive_class": "Yes", "threshold": "0.5"}, "setting-ambiguous"),
        (TOOL_OUTPUTS["feature-named-class"], {"positive_class": "1"}, "setting-ambiguous"),
        ({"label": ACTUAL, "indexed": 1 - ACTUAL, "prediction": 1 - PREDICTED}, {}, "setting-ambiguous"),
        ({"y": ACTUAL, "logit_0": -LOGIT, "logit_1": LOGIT, "logit_max": abs(LOGIT)}, {}, "setting-ambiguous"),
        ({"actual": ["a|b", "a", "b"], "predicted": ["a", "a", "b"]}, {}, "setting-ambiguous"),
    ],
)
def test_columns_that_read_two_ways_stop_a_build(columns, options, expected_code):
    assert capture_error(evaluate_frame, columns, **(options or {"average": "macro"})).code == expected_code


def test_second_model_is_not_taken_for_the_actual_labels():
    columns = {"label": ACTUAL, "prediction": PREDICTED, "old": (PROBABILITY > 0.51).astype(int)}
    assert evaluate_frame(columns, positive_class="1")["f1"] == pytest.approx(f1_score(ACTUAL, PREDICTED))


@pytest.mark.parametrize("format_cell", [list, repr, "|".join, lambda labels: "{" + ",".join(labels) + "}"])
def test_label_sets_give_a_multilabel_config(format_cell):
    data = LabelMatrices.generate(1)
    data.to_lists()[["actual", "predicted"]].map(format_cell).to_parquet("data.parquet")
    expected = f1_score(data.actual, data.predicted, average="macro")
    assert evaluate_generated_config("data.parquet")["metrics"]["f1"]["value"] == pytest.approx(expected)
