"""The `index` command."""

from collections import Counter
from pathlib import Path

import click

from cmreport.cli.console import print_status
from cmreport.cli.options import PATH_TYPE, add_single_option, configs_argument, set_option
lazy from cmreport.config.models.selection import Duration
lazy from cmreport.overview.site import write_overview


@click.command("index")
@configs_argument
@add_single_option("--out", "output_directory", metavar="DIR", type=PATH_TYPE, required=True, help="Where to write.")
@add_single_option("--stale-after", metavar="DURATION", help='Mark runs that are older, such as "8 days".')
@set_option
def run_index(
    config_paths: tuple[Path, ...], output_directory: Path, stale_after: str | None, overrides: dict[str, str]
) -> None:
    """Write a static site with the status of each config. Reads no data."""
    max_age = None if stale_after is None else Duration.parse(stale_after)
    status_counts = Counter(row.status for row in write_overview(config_paths, output_directory, overrides, max_age))
    totals = ", ".join(f"{count} {status}" for status, count in status_counts.items())
    print_status([f"wrote {output_directory / 'index.html'}: {totals}"])
