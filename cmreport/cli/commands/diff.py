"""The `diff` command."""

from pathlib import Path

import click

from cmreport.cli.console import print_data, print_json
from cmreport.cli.options import PATH_TYPE, json_option
lazy from cmreport.archive.bag import Run
lazy from cmreport.archive.loader import load_results, translate_inconsistency
lazy from cmreport.cli.diff_format import format_diff
lazy from cmreport.results.diff import compare_mappings, compare_records


@click.command("diff")
@click.argument("old_path", metavar="OLD", type=PATH_TYPE)
@click.argument("new_path", metavar="NEW", type=PATH_TYPE)
@json_option
def run_diff(old_path: Path, new_path: Path, as_json: bool) -> None:
    """Show what changed between two runs, results files or PDFs."""
    with translate_inconsistency(f"{old_path} or {new_path}"):
        diff = compare_records(load_results(old_path).record, load_results(new_path).record)
    if old_path.is_dir() and new_path.is_dir():  # only runs store the templates
        diff["templates"] = compare_mappings(_read_asset_hashes(old_path), _read_asset_hashes(new_path))
    if as_json:
        print_json(diff)
    else:
        print_data(f"{line}\n" for line in format_diff(diff))


def _read_asset_hashes(run_path: Path) -> dict[str, str]:
    return {
        name.removeprefix("data/"): digest
        for name, digest in Run(run_path).digests.items()
        if name.startswith(("data/templates/", "data/logo/"))
    }
