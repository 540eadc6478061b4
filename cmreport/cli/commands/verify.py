"""The `verify` command."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from cmreport.cli.console import print_status
from cmreport.cli.options import EXIT_DIFFERENCE_FOUND, PATH_TYPE, add_single_option
from cmreport.cli.startup import import_pyarrow_without_pandas
from cmreport.utils.formatting import format_list
lazy from cmreport.archive.verification import Verification, VerifyOptions, verify_path
lazy from cmreport.pipeline.evaluation import recompute_from_data
lazy from cmreport.results.record import ResultsRecord


@click.command("verify")
@click.argument("target", metavar="ARCHIVE|RUN|PDF", type=PATH_TYPE)
@add_single_option("--head", metavar="HASH", help="Also require a run with this hash.")
@add_single_option("--public-key", metavar="PEM", type=PATH_TYPE, help="Also require the newest run's signature.")
@click.option("--file", "files", metavar="FILE", multiple=True, type=PATH_TYPE, help="Also find the run that wrote it.")
@add_single_option("--data", "config_path", metavar="CONFIG", type=PATH_TYPE, help="Also recompute from the inputs.")
def run_verify(
    target: Path, head: str | None, public_key: Path | None, files: tuple[Path, ...], config_path: Path | None
) -> None:
    """Check that reports are unchanged and follow from their counts."""
    recompute = partial(_recompute_results, config_path) if config_path else None
    verification = verify_path(target, VerifyOptions(head, public_key, files, recompute))
    print_status(_format_verification(verification))
    sys.exit(EXIT_DIFFERENCE_FOUND if verification.differences else 0)


def _recompute_results(config_path: Path, record: ResultsRecord) -> ResultsRecord:
    import_pyarrow_without_pandas()
    return recompute_from_data(config_path, record)


def _format_verification(verification: Verification) -> Iterator[str]:
    yield from (message.text for message in verification.confirmations)
    names_by_part = defaultdict(list)
    for part, name in verification.unchecked:
        names_by_part[part].append(name)
    yield from (f"{format_list(names, 3)}: not rechecked: {part}." for part, names in names_by_part.items())
    yield from (f"{difference.location}: {difference.text}" for difference in verification.differences)
    yield "NOT VERIFIED" if verification.differences else "Verified"
