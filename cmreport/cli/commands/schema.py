"""The `schema` command."""

import click

from cmreport.cli.console import print_json
lazy from cmreport.config.schema import get_config_schema
lazy from cmreport.results.serialization import get_results_schema


@click.command("schema")
@click.option("--results", "for_results", is_flag=True, help="Print the schema of results.json instead.")
def run_schema(for_results: bool) -> None:
    """Print the config's JSON Schema, for completion in an editor."""
    print_json(get_results_schema() if for_results else get_config_schema())
