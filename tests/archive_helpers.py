"""Builds, edits and verifies archives in this process."""

import json
import shutil
from pathlib import Path

import pandas  # noqa: F401  # imported first, so that an in-process command does not hide it from pyarrow
from click.testing import CliRunner
from helpers import SEVEN_CSV, make_config, read_json, write_file

import cmreport
from cmreport.archive.bag import Run, make_bag, write_bag
from cmreport.archive.tags import make_summary_tags
from cmreport.archive.verification import VerifyOptions, verify_path
from cmreport.cli.commands import command_group
from cmreport.results.serialization import compute_report_id, serialize_results

ARCHIVE = Path("archive")
LOW_RECALL_CSV = SEVEN_CSV + "fraud,legit\n" * 3


def build_run(csv=SEVEN_CSV, options=None, config_name="a.yaml", **config_keys):
    """Build one archived run, and return its results. `options` are keywords of `cmreport.build`."""
    write_file("data.csv", csv)
    config = make_config(**{"archive": "archive", "output": {"formats": ["json"]}} | config_keys)
    return cmreport.build(write_file(config_name, config), **options or {}).to_dict()


def make_recall_csv(percent):
    return (
        "actual,predicted\n"
        + "fraud,fraud\n" * 20 * percent
        + "fraud,legit\n" * 20 * (100 - percent)
        + "legit,legit\n" * 500
    )


def invoke_command(*arguments, exit_code=0):
    """Run a command in this process. A `CmreportError` propagates."""
    result = CliRunner().invoke(command_group, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def read_history_entries(archive=ARCHIVE):
    return json.loads(invoke_command("history", archive, "--json").stdout)


def find_differences(path=ARCHIVE, **options):
    return verify_path(Path(path), VerifyOptions(**options)).differences


def find_difference_codes(path=ARCHIVE, **options):
    return {difference.code for difference in find_differences(path, **options)}


def read_files(directory="."):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def replace_file(path, content):
    path.unlink()
    path.write_bytes(content)


def rewrite_run(directory, edit_record=lambda record: None, tags=None):
    """Edit a run's results, and recompute its report ID, its tags and all its hashes."""
    record = read_json(directory / "data/results.json")
    edit_record(record)
    record["provenance"]["report_id"] = compute_report_id(record)
    replace_file(directory / "data/results.json", serialize_results(record))
    run, data_directory = Run(directory), directory / "data"
    all_tags = run.tags | make_summary_tags(run.load_results().record) | (tags or {})
    payload = {path.relative_to(data_directory).as_posix(): data for path, data in read_files(data_directory).items()}
    shutil.rmtree(directory)
    write_bag(directory, make_bag(payload, {name: value for name, value in all_tags.items() if name}))
