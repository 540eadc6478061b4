"""Validates the paths that reports are written to."""

from collections.abc import Iterable, Set
from pathlib import Path

from cmreport.archive.bag import TAG_MANIFEST_FILE
from cmreport.exceptions import CmreportError


def validate_output_directory(directory: Path) -> None:
    if directory.exists() and not directory.is_dir():
        raise CmreportError(
            "output-not-a-directory", t"the output directory {directory} is a file. Choose another with --out."
        )
    resolved = directory.resolve()
    if any((parent / TAG_MANIFEST_FILE).exists() for parent in (resolved, *resolved.parents)):
        raise CmreportError(
            "output-inside-run",
            t"the output directory {directory} is inside an archived run, which must not change. "
            t"Choose another with --out.",
        )


def validate_output_paths(directory: Path, names: Iterable[str], input_paths: Set[Path]) -> None:
    """`input_paths` must be resolved."""
    for path in (directory / name for name in names):
        if path.resolve() in input_paths or path.is_dir():
            kind = "a directory" if path.is_dir() else "an input"
            raise CmreportError(
                "output-replaces-input",
                t"{path} is {kind}, and a report would replace it. Change output.name or --out.",
            )
