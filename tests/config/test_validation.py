import pytest
from helpers import SEVEN, make_config

from cmreport.config import load_config

MACRO = {"average": "macro"}
MULTILABEL = MACRO | {"task": "multilabel"}


def make_gated_config(**gate):
    sources = {"model": {"score": "p", "threshold": 0.5}, "old": {}, "published": {"counts": SEVEN}}
    keys = {"segments": ["region"], "period": {"column": "day"}, "archive": "archive"}
    return make_config(subject="model", sources=sources, gates=[{"metric": "recall"} | gate], **keys)


@pytest.mark.parametrize(
    "gate",
    [
        {"min": 0.1, "max": 0.9, "margin": 0, "confident": False, "significant": True},
        {"no_worse_than": "old", "each": "region", "significant": True, "min_cases": 30, "severity": "warn"},
        {"no_worse_than": "old", "period": "latest", "margin": 0.1},
        {"no_worse_than": "published", "each": "class"},
        {"metric": "cases", "min": 1000, "each": "period"},
        {"metric": "roc_auc", "min": 0.7, "each": "region", "confident": True},
        {"metric": "ppv", "min_ratio": 0.8, "each": "region"},
    ],
)
def test_gate_options_combine(gate):
    assert len(load_config(make_gated_config(**gate)).config.gates) == 1


@pytest.mark.parametrize(
    ("gate", "expected_code"),
    [
        ({}, "keys-one-required"),
        ({"min": 80}, "limit-out-of-range"),
        ({"min": 0.9, "max": 0.1}, "limits-reversed"),
        ({"min": 1, "confident": True}, "gate-unsatisfiable"),
        ({"no_worse_than": "old", "margin": 2}, "limit-out-of-range"),
        ({"min": 0.8, "no_worse_than": "old"}, "keys-exclusive"),
        ({"min": 0.8, "confident": True, "significant": True}, "keys-exclusive"),
        ({"min": 0.8, "each": "region", "period": "latest"}, "keys-exclusive"),
        ({"min": 0.8, "margin": 0.1}, "key-needs-other"),
        ({"min_ratio": 0.8}, "key-needs-other"),
        ({"min": 0.8, "each": "country"}, "gate-group-unknown"),
        ({"no_worse_than": "model"}, "source-unknown"),
        ({"no_worse_than": "published", "each": "region"}, "key-needs-other"),
        ({"no_worse_than": "last_passed", "each": "region"}, "key-unsupported"),
        ({"metric": "roc_auc", "no_worse_than": "old"}, "metric-unavailable"),
        ({"metric": "cost", "max": 5}, "metric-unavailable"),
        ({"metric": "recal", "min": 0.8}, "metric-unknown"),
        ({"metric": "cases", "min": 5, "confident": True}, "key-unsupported"),
        ({"metric": "coverage", "min": 0.9, "each": "region"}, "key-unsupported"),
        ({"metric": "mcc", "min_ratio": 0.8, "each": "region"}, "key-unsupported"),
    ],
)
def test_invalid_gate(gate, expected_code, list_error_codes):
    assert list_error_codes(make_gated_config(**gate)) == [expected_code]


@pytest.mark.parametrize(
    ("source", "keys", "expected_code"),
    [
        ({}, {"gates": [{"metric": "recall", "no_worse_than": "last_passed"}]}, "key-needs-other"),
        ({}, {"metric": "roc_auc"}, "metric-unavailable"),
        ({}, {"metric": "cases"}, "metric-unavailable"),
        ({}, MACRO | {"metric": "specificity"}, "metric-unavailable"),
        ({}, MACRO | {"metric": "top5_accuracy"}, "metric-unavailable"),
        ({}, MACRO | {"top_k": 2}, "key-needs-other"),
        ({}, MACRO | {"segments": [{"column": "sex", "fairness": True}]}, "key-needs-other"),
        ({}, {"costs": {"false_positive": 1, "false_negative": "value"}}, "key-needs-other"),
        ({}, {"segments": ["a", "a"]}, "segment-repeated"),
        ({"counts": SEVEN, "cluster": "id"}, {}, "key-unsupported"),
        ({"duplicates": {"keep": "last", "by": "ts"}}, {}, "key-needs-other"),
        ({"delimiter": ";"}, {}, "key-needs-other"),
        ({"actual": ["a", "b"]}, {}, "key-needs-other"),
        ({"score_of": "predicted"}, {}, "key-needs-other"),
        ({"cluster": "id"}, MULTILABEL, "key-unsupported"),
        ({"score": {"a": "a", "b": "b"}, "threshold": {"a": 0.5}}, MULTILABEL, "threshold-labels-differ"),
        ({"score": "p", "threshold": {"select_on": "model", "maximize": "f1"}}, {}, "threshold-selected-on-subject"),
    ],
)
def test_invalid_combination(source, keys, expected_code, list_error_codes):
    assert list_error_codes(make_config(source, **keys)) == [expected_code]
