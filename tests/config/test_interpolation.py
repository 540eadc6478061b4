from datetime import date

import pytest
import yaml
from helpers import capture_error, make_config, write_file

from cmreport.config import load_config


def test_vars_are_substituted_before_values_are_typed():
    keys = make_config({"score": "p", "threshold": "${t}"}, vars={"t": 0.5}, title="$${t} is ${t}")
    config = load_config(keys, {"t": "0.3"}).config
    assert (config.title, config.sources["model"].threshold) == ("${t} is 0.3", 0.3)


def test_declared_var_shadows_a_built_in():
    keys = make_config(title="${as_of} ${window}", vars={"window": "bay"}, window={"last": "1 day"})
    assert load_config(keys, as_of=date(2027, 1, 6)).config.title == "2027-01-06 bay"


@pytest.mark.parametrize(
    ("keys", "overrides", "expected_code"),
    [
        ({"vars": {"t": 1}}, {"u": "1"}, "var-undeclared"),
        ({"vars": {"t": "${u}"}}, {}, "var-nested"),
        ({"title": "${window}"}, {}, "var-unknown"),
        ({"title": "${env:HOME}"}, {}, "env-outside-url"),
        ({"source": {"sql": {"url": "sqlite:///a", "query": "SELECT ${as_of}"}}}, {}, "var-in-query"),
        ({"vars": {"t": 1}}, {"t": "postgresql://me:hunter2@db/risk"}, "secret-in-config"),
        ({"vars": {"p": "x"}, "source": {"sql": {"url": "a://me:${p}@db", "table": "t"}}}, {}, "secret-in-config"),
    ],
)
def test_invalid_reference(keys, overrides, expected_code, list_error_codes):
    assert list_error_codes(make_config(**keys), overrides) == [expected_code]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@localhost/db",
        "postgresql://localhost/db?password=hunter2",
        "s3://key:a/hunter2@bucket/scored",
        "redis://:hunter2@cache",
        "https://store.invalid/a.csv?X-Amz-Signature=hunter2",
    ],
)
@pytest.mark.parametrize("line", ["# was {}", "about: {{purpose: 'See {}.'}}"])
def test_password_is_rejected_anywhere_and_not_repeated(url, line):
    error = capture_error(load_config, write_file("a.yaml", f"{line.format(url)}\n{yaml.safe_dump(make_config())}"))
    assert [(each.code, each.location) for each in error.errors] == [("secret-in-config", "a.yaml:1")]
    assert "hunter2" not in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me:${env:PASSWORD}@db/risk",
        "postgresql://db/risk?password=${env:PASSWORD}",
        "https://wiki.invalid:8080/people/a@example.com",
        "http://[::1]:80/a@b",
        "ssh://git@host.invalid:22/repository",
        "token=word pieces, at 12:30 by a@example.com",
    ],
)
def test_text_without_a_password_is_accepted(text):
    path = write_file("a.yaml", f"# {text}\n{yaml.safe_dump(make_config())}")
    assert load_config(path).config.metric == "f2"
