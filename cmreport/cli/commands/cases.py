"""The `cases` command."""

from datetime import date
from pathlib import Path

import click

from cmreport.cli.console import print_data
from cmreport.cli.options import PATH_TYPE, add_single_option, as_of_option, set_option
from cmreport.cli.startup import import_pyarrow_without_pandas
lazy from cmreport.analysis.case_rows import CASE_KINDS
lazy from cmreport.config import load_config
lazy from cmreport.pipeline.case_csv import iter_csv_chunks
lazy from cmreport.pipeline.cases import CaseQuery, iter_case_tables


def _complete_kind(_context: click.Context, _parameter: click.Parameter, prefix: str) -> list[str]:
    """`click.Choice` would import the engine at start-up, so the pipeline validates the kind."""
    return [kind for kind in CASE_KINDS if kind.startswith(prefix)]


@click.command("cases")
@click.argument("config_path", metavar="CONFIG", type=PATH_TYPE)
@add_single_option(
    "--kind",
    metavar="KIND",
    shell_complete=_complete_kind,
    help="wrong (the default), false_negative or false_positive.",
)
@add_single_option("--correct-in", metavar="SOURCE", help="Only the cases that this source predicted correctly.")
@click.option("--columns", "column_lists", metavar="A,B", multiple=True, help="More input columns to print.")
@add_single_option("--limit", metavar="N", type=click.IntRange(min=0), help="Stop after this many rows.")
@set_option
@as_of_option
def run_cases(
    config_path: Path,
    kind: str | None,
    correct_in: str | None,
    column_lists: tuple[str, ...],
    limit: int | None,
    overrides: dict[str, str],
    as_of: date | None,
) -> None:
    """Print the subject's wrong input rows as CSV. Writes no file."""
    file = load_config(config_path, overrides, as_of)
    import_pyarrow_without_pandas()
    columns = tuple(name.strip() for names in column_lists for name in names.split(",") if name.strip())
    query = CaseQuery("wrong" if kind is None else kind, correct_in, columns, limit)
    print_data(iter_csv_chunks(iter_case_tables(file, {}, query)))
