"""The `build` command."""

import sys
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path

import click

from cmreport.cli.options import (
    EXIT_CODES_HELP,
    add_data_options,
    add_single_option,
    as_of_option,
    format_option,
    out_option,
    select_given_options,
    set_option,
)
from cmreport.cli.startup import import_libraries_lazily, import_pyarrow_without_pandas
lazy from cmreport.cli.batch import (
    build_config,
    build_in_workers,
    build_single_config,
    load_configs,
    print_outcomes_and_exit,
    start_pdf_service,
)
lazy from cmreport.cli.init import InitOptions, load_data_config
lazy from cmreport.config.loader import load_config, validate_config
lazy from cmreport.pipeline.options import BuildOptions
lazy from cmreport.readers.formats import has_data_extension

_YAML_EXTENSIONS = (".yaml", ".yml")


@click.command("build", epilog=EXIT_CODES_HELP)
@click.argument("paths", metavar="CONFIG...|DATA", nargs=-1, required=True, type=click.Path())
@out_option
@format_option
@set_option
@as_of_option
@add_single_option("--note", metavar="TEXT", help="Store the reason for this run.")
@add_single_option("--accept", "accepted", metavar="REASON", help="Start a new baseline for last_passed at this run.")
@click.option("--quiet", is_flag=True, help="Print one line for each config, and any errors and warnings.")
@add_data_options
def run_build(
    paths: tuple[str, ...],
    output_directory: Path | None,
    formats: tuple[str, ...],
    overrides: dict[str, str],
    as_of: date | None,
    note: str | None,
    accepted: str | None,
    quiet: bool,
    **data_options: str | None,
) -> None:
    """Count each config's data and write its reports.

    A data file needs no config: pass it with --positive-class or --average, and any of the options after those.
    """
    options = BuildOptions(output_directory, formats, note, accepted, progress=sys.stderr.isatty() and not quiet)
    given_options = select_given_options(data_options)
    if not given_options and _is_config_path(paths[0]):
        if len(paths) == 1:
            outcome = build_single_config(
                Path(paths[0]), lambda merged: validate_config(merged, overrides, as_of), options, quiet
            )
            print_outcomes_and_exit([outcome])
        load = partial(load_config, overrides=overrides, as_of=as_of)
        files, failures = load_configs([*map(Path, paths)], load, options)
        print_outcomes_and_exit(chain(failures, build_in_workers(files, options, quiet)))
    _validate_data_build(paths, given_options, overrides)
    with start_pdf_service(formats) as pdf_service:
        import_libraries_lazily()
        import_pyarrow_without_pandas()
        file = load_data_config(paths[0], InitOptions(**given_options), as_of)
        print_outcomes_and_exit([build_config(file, options, pdf_service, quiet)])


def _is_config_path(path: str) -> bool:
    """JSON is valid YAML, so a .json file is data only if a data option is given."""
    return path.lower().endswith((*_YAML_EXTENSIONS, ".json")) or not has_data_extension(path)


def _validate_data_build(paths: tuple[str, ...], given_options: dict[str, str], overrides: dict[str, str]) -> None:
    if given_options and any(path.lower().endswith(_YAML_EXTENSIONS) for path in paths):
        key = next(iter(given_options))
        raise click.UsageError(f"--{key.replace('_', '-')} applies only to a data file. In a config, set {key}.")
    if len(paths) > 1:
        raise click.UsageError(f"expected one data file; got {len(paths)}. Pass a directory or a quoted glob.")
    if overrides:
        raise click.UsageError("--set overrides the vars of a config, and a data file has none.")
