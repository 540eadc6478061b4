import pytest
from helpers import SEVEN, SEVEN_CSV, capture_error, evaluate_subject, make_config, write_file

import cmreport
from cmreport.config import load_config
from cmreport.config.loader import resolve_stored_text
from cmreport.config.models import Config


def test_all_errors_are_reported_at_once_with_their_lines():
    text = "positive_clas: spam\nmetric: f0\nsources:\n  model:\n    pth: a.csv\nconfidence: 95\nmetric: f1\n"
    errors = capture_error(load_config, write_file("a.yaml", text)).errors
    assert {(error.code, error.config_location or error.location) for error in errors} == {
        ("key-unknown", "a.yaml:1"),
        ("keys-one-required", "a.yaml:1"),
        ("metric-unknown", "a.yaml:2"),
        ("key-unknown", "a.yaml:5"),
        ("value-invalid", "a.yaml:6"),
        ("key-repeated", "a.yaml:7"),
    }


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"pth": "a.csv"}, "path"),
        ({"where": {"region": {"nott": "Test"}}}, "not"),
        ({"window": {"fromm": "2026-01-01"}}, "from"),
        ({"score": "p", "threshold": {"maximize": "f1", "selecton": "other"}}, "select_on"),
    ],
)
def test_unknown_key_suggests_its_closest_sibling(source, expected):
    errors = capture_error(load_config, make_config(source)).errors
    assert [error.parameters["hint"] for error in errors if error.code == "key-unknown"] == [
        f' Did you mean "{expected}"?'
    ]


@pytest.mark.parametrize("label", ["no", "NO", "010", "1.10", "2026-01-01", "1e3", "on", "null"])
def test_label_keeps_its_source_text(label):
    path = write_file("a.yaml", f"positive_class: {label}\nmetric: F2\nsources:\n  model: {{path: data.csv}}\n")
    assert load_config(path).config.positive_class == label


def test_none_in_a_mapping_leaves_a_key_unset():
    write_file("data.csv", SEVEN_CSV)
    assert evaluate_subject(average="macro", positive_class=None, classes=None)["counts"] is None


def test_paths_are_relative_to_the_config():
    write_file("team/data.csv", SEVEN_CSV)
    results = cmreport.evaluate(write_file("team/a.yaml", make_config())).to_dict()
    assert results["sources"]["model"]["counts"] == SEVEN


@pytest.mark.parametrize(
    ("keys", "expected_code"),
    [
        ({"confidence": "nan"}, "value-invalid"),
        ({"confidence": "1,000"}, "number-ambiguous"),
        ({"output": {"name": "../x"}}, "file-name-invalid"),
        ({"output": {"accent": "red; x: y"}}, "colour-invalid"),
        ({"period": {"column": "day", "timezone": "Mars/Base"}}, "timezone-unknown"),
        ({"segments": [{"column": "age", "bins": [60, 30]}]}, "bins-not-increasing"),
        ({"prevalence": [1]}, "value-invalid"),
        ({"source": {"path": "a", "delimiter": "::"}}, "character-invalid"),
        ({"source": {"score": "p", "threshold": "high"}}, "value-invalid"),
        ({"source": {"where": {"day": {"min": "2026-09-01"}}}}, "condition-on-date"),
        ({"source": {"where": {"region": []}}}, "condition-empty"),
        ({"source": {"where": {"region": None}}}, "condition-empty"),
        ({"source": {"where": {"amount": {"min": 5, "max": 1}}}}, "limits-reversed"),
    ],
)
def test_invalid_value_gives_one_error(keys, expected_code, list_error_codes):
    path = write_file("a.yaml", make_config(**keys))
    assert list_error_codes(path) == [expected_code]


def test_shorthands_expand():
    source = {"path": "a", "quote": "none", "delimiter": "tab", "where": {"a": False, "b": [1, 2], "c": {"not": "x"}}}
    config = load_config(make_config(source, segments=[{"column": "sex", "fairness": True}], archive="runs")).config
    model = config.sources["model"]
    assert (model.quote, model.delimiter) == (None, "\t")
    assert [(condition.included, condition.excluded) for condition in model.where.values()] == [
        (("false",), ()),
        (("1", "2"), ()),
        ((), ("x",)),
    ]
    assert config.segments[0].fairness.reference is None
    assert config.archive.path == "runs"


def test_metric_alias_is_kept_beside_the_canonical_name():
    config = load_config(make_config(metric="Sensitivity")).config
    assert (config.metric, config.typed_metric) == ("recall", "sensitivity")


def test_resolved_data_gives_the_same_config():
    keys = make_config(title="${window}", window={"column": "day", "last": "2 weeks"}, vars={"a": "$${b}"})
    config_file = load_config(keys)
    assert Config.model_validate(config_file.resolved).model_dump() == config_file.config.model_dump()


def test_stored_text_is_resolved_without_rules():
    text = "# postgresql://me:hunter2@db\nvars: {a: 1}\ntitle: ${a}"
    assert resolve_stored_text(text, {"a": "2"}) == {"vars": {"a": "2"}, "title": "2"}


@pytest.mark.parametrize(
    ("text", "expected_code"),
    [
        ("a: [1", "config-syntax"),
        ("- 1", "config-syntax"),
        ("a: &a [*a]", "config-syntax"),
        ("title: é".encode("cp1252"), "config-encoding"),
        ("#" * 1_100_000, "config-too-large"),
        ("vars: {a: " + "x" * 600_000 + "}\ntitle: ${a}${a}", "config-too-large"),
    ],
    ids=range(6),
)
def test_unparsable_text(text, expected_code):
    assert capture_error(load_config, write_file("a.yaml", text)).code == expected_code


@pytest.mark.parametrize(
    ("text", "expected"),
    [("010", 10), ("08", 8), ("-.5", -0.5), ("1.", 1.0), ("1e-3", 0.001), ("TRUE", True), ("None", None), ("'8'", "8")],
)
def test_estimator_parameter_is_typed(text, expected):
    source = f"{{path: a.csv, cross_validate: {{estimator: SVC, params: {{C: {text}}}}}}}"
    config = load_config(write_file("a.yaml", f"average: macro\nmetric: f1\nsources: {{model: {source}}}")).config
    assert repr(config.sources["model"].cross_validate.params["C"]) == repr(expected)
