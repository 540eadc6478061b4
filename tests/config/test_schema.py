import json

import jsonschema
import pytest
import yaml
from helpers import ROOT, make_config

from cmreport.config.schema import get_config_schema
from cmreport.results.serialization import get_results_schema


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(get_config_schema())


@pytest.mark.parametrize(("name", "get_schema"), [("config", get_config_schema), ("results", get_results_schema)])
def test_published_schema_is_current(name, get_schema):
    schema = get_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    assert json.loads((ROOT / "docs" / f"{name}.schema.json").read_text()) == schema


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.name)
def test_schema_accepts_example(validator, path):
    assert list(validator.iter_errors(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))) == []


@pytest.mark.parametrize("keys", [make_config(titel="x"), {"metric": "f1"}])
def test_schema_rejects_invalid_config(validator, keys):
    assert not validator.is_valid(keys)
