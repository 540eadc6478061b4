"""Small tools that most tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import cmreport

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "cmreport"]
FRAUD = {"positive_class": "fraud", "metric": "f2"}
SEVEN = {"tp": 3, "fn": 1, "fp": 2, "tn": 1}
SEVEN_ROWS = [("fraud", "fraud")] * 3 + [("fraud", "legit")] + [("legit", "fraud")] * 2 + [("legit", "legit")]
SEVEN_CSV = "actual,predicted\n" + "".join(f"{actual},{predicted}\n" for actual, predicted in SEVEN_ROWS)


def write_file(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def make_config(source=None, **keys):
    """A config with one source, called "model"."""
    question = {"metric": "f2"} if "average" in keys else FRAUD
    return question | {"sources": {"model": {"path": "data.csv"} if source is None else source}} | keys


def evaluate_results(source=None, frame=None, **keys):
    data = None if frame is None else {"model": frame}
    return cmreport.evaluate(make_config(source if frame is None else source or {}, **keys), data).to_dict()


def evaluate_subject(source=None, frame=None, **keys):
    return evaluate_results(source, frame, **keys)["sources"]["model"]


def evaluate_csv(content, source=None, **keys):
    write_file("data.csv", content)
    return evaluate_subject({"path": "data.csv"} | (source or {}), **keys)


def capture_error_message(function, *arguments, **keys):
    """The message of the bad-input error that a call must raise."""
    with pytest.raises(cmreport.CmreportError) as caught:
        function(*arguments, **keys)
    assert caught.value.exit_code == 2, caught.value
    return str(caught.value)


def capture_error(function, *arguments, **keywords):
    """Return the CmreportError that a call must raise."""
    with pytest.raises(cmreport.CmreportError) as raised:
        function(*arguments, **keywords)
    return raised.value


def run_command(*arguments, expect=0, env=None, prefix=(), stderr=subprocess.PIPE, **options):
    command, environment = [*prefix, *COMMAND, *map(str, arguments)], os.environ | (env or {})
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=environment, **options)
    assert done.returncode == expect, (done.stdout, done.stderr)
    assert "Traceback" not in (done.stderr or "")
    return done


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def get_finding_codes(results):
    return [finding["code"] for finding in results["findings"]]


def flatten_results(data, path=""):
    """Nested results as one mapping, which pytest.approx can compare."""
    if not isinstance(data, dict | list):
        return {path: data}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {key: leaf for name, value in items for key, leaf in flatten_results(value, f"{path}/{name}").items()}


def require_dependency(found, what):
    """Skip where a program is missing, except on a machine that promises to have them all."""
    if not found:
        (pytest.fail if os.environ.get("CMREPORT_TEST_ALL") else pytest.skip)(f"needs {what}")
    return found
