"""Several configs in one call, and the processes of a build."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, SEVEN_CSV, make_config, read_json, run_command, write_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on fork and /proc")

# Runs the command. Each fork logs its thread count, and the process that opens fatal.html.j2 is killed.
INSTRUMENTED_COMMAND = """
import os, sys
from cmreport.cli.commands import run

def audit(event, arguments):
    if event == "os.fork":
        print("fork with threads:", len(os.listdir("/proc/self/task")), file=sys.stderr)
    if event == "open" and str(arguments[0]).endswith("fatal.html.j2"):
        os.kill(os.getpid(), 9)

sys.addaudithook(audit)
try:
    run()
finally:
    print("imported:", *sorted(sys.modules.keys() & {"pandas", "pyarrow", "weasyprint"}), file=sys.stderr)
"""


@pytest.fixture(autouse=True)
def data_file():
    write_file("data.csv", SEVEN_CSV)


def write_configs(**configs):
    return [str(write_file(f"{name}.yaml", config)) for name, config in configs.items()]


def run_instrumented(*arguments):
    return subprocess.run([sys.executable, "-c", INSTRUMENTED_COMMAND, *arguments], capture_output=True, text=True)


def test_invalid_config_does_not_affect_the_others():
    paths = write_configs(
        valid=make_config(),
        invalid=make_config({"path": "absent.csv"}),
        gated=make_config(gates=[{"metric": "recall", "min": 0.9}]),
    )
    process = run_command("build", *paths, "--quiet", "--format", "md", expect=2)
    assert [line.split(":")[0] for line in process.stdout.splitlines()] == ["valid", "gated"]


def test_dead_worker_does_not_affect_other_configs():
    fatal_config = make_config(output={"templates": [str(write_file("fatal.html.j2", "text"))], "formats": ["html"]})
    valid_config = make_config(output={"formats": ["json"]})
    process = run_instrumented("build", *write_configs(a=fatal_config, b=fatal_config, c=valid_config, d=valid_config))
    assert process.returncode == 1
    assert sorted(os.listdir("reports")) == ["c.results.json", "d.results.json"]
    assert {line for line in process.stderr.splitlines() if line.startswith("fork")} == {"fork with threads: 1"}


@pytest.mark.parametrize(("formats", "expected_forks"), [("html", []), ("pdf", ["fork with threads: 1"])])
def test_single_build_forks_only_for_a_pdf_and_never_imports_pandas(formats, expected_forks):
    paths = write_configs(a=make_config(output={"formats": formats, "templates": "summary"}))
    lines = run_instrumented("build", *paths).stderr.splitlines()
    assert [line for line in lines if line.startswith(("fork", "imported"))] == [*expected_forks, "imported: pyarrow"]


def test_workers_exit_when_the_parent_is_killed():
    paths = write_configs(**{f"c{index}": make_config() for index in range(30)})
    with subprocess.Popen([*COMMAND, "build", *paths, "--format", "html"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=60)  # a surviving worker would keep the pipe open
    assert len(list(Path("reports").glob("*.html"))) < len(paths)


def test_configs_that_share_an_archive_are_built_in_order():
    paths = [
        write_file(f"{name}/a.yaml", make_config({"path": "../data.csv"}, archive="../archive", output={"name": name}))
        for name in "xyz"
    ]
    run_command("build", *paths, "--format", "json")
    assert [read_json(f"reports/{name}.results.json")["run"]["number"] for name in "xyz"] == [
        "000001",
        "000002",
        "000003",
    ]


def test_format_registry_does_not_import_pyarrow():
    code = "import sys, cmreport.readers.formats; print(*sys.modules.keys() & {'numpy', 'pyarrow', 'pydantic'})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def write_same_name_configs():
    return [write_file(f"{name}/c.yaml", make_config({"path": "../data.csv"}, output={"dir": "out"})) for name in "xy"]


def test_same_name_in_different_output_directories_is_built():
    process = run_command("build", *write_same_name_configs(), "--format", "json", "--quiet")
    assert [line.split(":")[0] for line in process.stdout.splitlines()] == ["x/c.yaml", "y/c.yaml"]


def test_same_name_in_one_output_directory_is_rejected():
    run_command("build", *write_same_name_configs(), "--out", "shared", expect=2)
    assert not Path("shared").exists()
