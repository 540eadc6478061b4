"""The `init` command."""

import click

from cmreport.cli.console import print_data
from cmreport.cli.options import add_data_options, select_given_options
from cmreport.cli.startup import import_pyarrow_without_pandas
lazy from cmreport.cli.init import InitOptions, generate_config


@click.command("init")
@click.argument("data_path", metavar="DATA", type=click.Path())
@add_data_options
def run_init(data_path: str, **data_options: str | None) -> None:
    """Print a commented config for a data file."""
    import_pyarrow_without_pandas()
    print_data([generate_config(data_path, InitOptions(**select_given_options(data_options)))])
