"""Input past a limit is refused by name, by a process with little memory and CPU time."""

import sys
lazy import resource

import pytest
from helpers import make_config, run_command, write_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's resource limits")


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def capture_build_error(config):
    arguments = "build", write_file("config.yaml", config), "--format", "json"
    return run_command(*arguments, expect=2, preexec_fn=set_resource_limits).stderr


@pytest.mark.parametrize(
    ("row", "keys", "limit"),
    [
        ("a{0},a{0},x", {"average": "macro"}, "50,000"),
        ("fraud,fraud,v{0}", {"segments": ["extra"]}, "10,000"),
    ],
)
def test_a_column_of_ids_exceeds_the_value_limit(row, keys, limit):
    write_file("data.csv", "actual,predicted,extra\n" + "\n".join(map(row.format, range(1_000_000))))
    assert limit in capture_build_error(make_config(**keys))


def test_a_distant_date_exceeds_the_period_limit():
    write_file("data.csv", "actual,predicted,day\nfraud,fraud,2026-01-01\nfraud,fraud,9999-12-31\n")
    assert "20,000 periods" in capture_build_error(make_config(period={"column": "day", "every": "day"}))


def test_a_large_config_exceeds_the_size_limit():
    assert "1 MB" in capture_build_error("#" * 1_100_000)


def test_nested_aliases_exceed_the_node_limit():
    levels = "".join(f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12))
    assert "100,000" in capture_build_error("a0: &a0 [x]\n" + levels)


def test_an_unterminated_row_exceeds_the_row_size_limit():
    write_file("data.csv", "actual,predicted\nfraud,fraud\n" + "x" * (200 << 20))
    assert "64 MB" in capture_build_error(make_config())
