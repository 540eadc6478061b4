"""The `check` command."""

from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path

import click

from cmreport.cli.options import as_of_option, configs_argument, set_option
from cmreport.cli.startup import import_pyarrow_without_pandas
lazy from cmreport.cli.batch import ConfigOutcome, describe_failure, load_configs, print_outcomes_and_exit
lazy from cmreport.config import ConfigFile, load_config
lazy from cmreport.pipeline.build import check_config
lazy from cmreport.pipeline.options import BuildOptions


@click.command("check")
@configs_argument
@set_option
@as_of_option
def run_check(config_paths: tuple[Path, ...], overrides: dict[str, str], as_of: date | None) -> None:
    """Validate configs and their column names, and print their windows. Writes nothing."""
    import_pyarrow_without_pandas()
    files, failures = load_configs(config_paths, partial(load_config, overrides=overrides, as_of=as_of), BuildOptions())
    print_outcomes_and_exit(chain(failures, map(_check_file, files)))


def _check_file(file: ConfigFile) -> ConfigOutcome:
    window_lines = [
        f"  window of {name}: {source.window.start} to {source.window.end}, as of {file.get_as_of(name)}"
        for name, source in file.config.sources.items()
        if source.window
    ]
    try:
        check_config(file)
    except Exception as error:
        failure = describe_failure(file.path, error)
        failure.stderr_lines += window_lines
        return failure
    return ConfigOutcome(stdout_lines=[f"{file.path}: the config and its columns are valid", *window_lines])
