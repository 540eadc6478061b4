import pytest
from helpers import capture_error, make_config, write_file

from cmreport.config import load_config


def load_child(base, child, **overrides):
    write_file("team/common/base.yaml", base)
    return load_config(write_file("team/child.yaml", {"extends": "common/base.yaml"} | child), overrides)


def test_mappings_merge_lists_replace_and_null_removes():
    base = make_config(about={"owner": "Risk", "model": "old"}, segments=["a", "b"], relabel={"1": "x", "0": "y"})
    child = {"about": {"model": "new"}, "segments": ["c"], "relabel": {"1": None}}
    config = load_child(base, child | {"positive_class": None, "average": "macro"}).config
    assert (config.about.owner, config.about.model) == ("Risk", "new")
    assert [segment.title for segment in config.segments] == ["c"]
    assert (config.positive_class, config.relabel) == (None, {"0": "y"})


def test_paths_are_relative_to_the_file_that_spells_them():
    truth = {"sql": {"url": "sqlite:///labels.db", "table": "t"}}
    source = {"path": ["a.csv", "${root}/b.csv", "s3://risk/c", "~/d"], "id": "id", "where": {"path": "/"}}
    output = {"templates": ["summary", "board.j2"], "logo": "logo.svg"}
    base = make_config(source | {"truth": truth}, vars={"root": "/data"}, output=output, archive="runs")
    config = load_child(base, {"output": {"dir": "out"}}).config
    model = config.sources["model"]
    assert model.path == ("common/a.csv", "/data/b.csv", "s3://risk/c", "~/d")
    assert model.truth.sql.url == "sqlite:///common/labels.db"
    assert model.where["path"].included == ("/",)
    assert config.output.templates == ("summary", "common/board.j2")
    assert (config.output.logo, config.output.dir, config.archive.path) == ("common/logo.svg", "out", "common/runs")


def test_fixed_window_replaces_an_inherited_relative_one():
    base = make_config(window={"column": "day", "last": "1 month", "delay": "30 days"})
    window = load_child(base, {"window": {"from": "2026-01-01", "to": "2026-01-05"}}).config.window
    assert (window.column, str(window.end)) == ("day", "2026-01-05")


def test_base_uses_the_vars_of_its_child():
    config_file = load_child(make_config(title="${model} ${run}"), {"vars": {"model": "a", "run": "1"}}, run="2")
    assert config_file.config.title == "a 2"


def test_later_base_wins_and_a_shared_base_is_merged_once():
    write_file("root.yaml", make_config(title="root", confidence=0.9))
    write_file("first.yaml", {"extends": "root.yaml", "title": "first", "metric": "f1"})
    write_file("second.yaml", {"extends": "root.yaml", "metric": "recall"})
    config_file = load_config(write_file("child.yaml", {"extends": ["first.yaml", "second.yaml"]}))
    assert (config_file.config.title, config_file.config.metric) == ("first", "recall")
    assert list(config_file.chain) == ["first.yaml", "root.yaml", "second.yaml"]


def test_mapping_can_extend_a_file():
    write_file("base.yaml", make_config(title="Base"))
    config = load_config({"extends": "base.yaml", "positive_class": None, "average": "macro"}).config
    assert (config.title, config.average) == ("Base", "macro")


def test_error_names_the_line_of_the_base():
    (error,) = capture_error(load_child, "positive_class: a\nconfidence: 95\n", make_config()).errors
    assert error.config_location == "team/common/base.yaml:2"


@pytest.mark.parametrize(
    ("base", "expected_code"),
    [
        ("extends: ../child.yaml", "extends-cycle"),
        ("extends: absent.yaml", "config-unreadable"),
        ("extends: {a: b}", "extends-invalid"),
    ],
)
def test_invalid_extends(base, expected_code):
    error = capture_error(load_child, base, {})
    assert (error.code, error.location) == (expected_code, "team/common/base.yaml:1")
