"""The arguments, options and exit codes that several commands share."""

from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import click

from cmreport.config.constants import OUTPUT_FORMATS
lazy from cmreport.config.errors import ConfigValueError
lazy from cmreport.config.iso_date import parse_iso_date

EXIT_GATE_FAILED = 3
EXIT_DIFFERENCE_FOUND = 4
EXIT_CODES_HELP = """\b
Exit codes:
  0  success, and no gate failed
  1  a failure of cmreport, the machine or a server
  2  invalid config, template or data; nothing was written
  3  a gate failed; the reports were written
  4  verify found a difference"""

PATH_TYPE = click.Path(path_type=Path)

type CommandDecorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def add_single_option(*names: str, **attributes: Any) -> CommandDecorator:
    """Like `click.option`, but a repeated option is an error instead of overriding the first."""

    def get_only_value(_context: click.Context, _parameter: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            raise click.BadParameter(f"given {len(values)} times; expected once.")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=get_only_value, **attributes)


def _parse_overrides(_context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    overrides: dict[str, str] = {}
    for name, separator, value in (pair.partition("=") for pair in pairs):
        if not separator:
            raise click.BadParameter(f"expected NAME=VALUE; got {name!r}.")
        if name in overrides:
            raise click.BadParameter(f"{name!r} is set twice, to {overrides[name]!r} and {value!r}. Remove one.")
        overrides[name] = value
    return overrides


def _parse_date(text: str) -> date:
    try:
        return parse_iso_date(text)
    except ConfigValueError as error:
        raise click.BadParameter(error.text) from None


configs_argument = click.argument("config_paths", metavar="CONFIG...", nargs=-1, required=True, type=PATH_TYPE)
set_option = click.option(
    "--set", "overrides", metavar="NAME=VALUE", multiple=True, callback=_parse_overrides, help="Override a var."
)
as_of_option = add_single_option(
    "--as-of", metavar="DATE", type=_parse_date, help="Resolve windows as of this date.  [default: today]"
)
out_option = add_single_option(
    "--out", "output_directory", metavar="DIR", type=PATH_TYPE, help="The output directory.  [default: reports]"
)
format_option = click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(OUTPUT_FORMATS, case_sensitive=False),
    help="Write this format instead of the config's. May be repeated.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_DATA_OPTIONS = (
    ("--positive-class", "LABEL", "The class that the model is meant to find."),
    ("--average", "KIND", "For all classes: macro, weighted or micro."),
    ("--metric", "METRIC", "precision, recall, f0.5, f1, f2, or any other metric.  [default: f1]"),
    ("--actual", "COLUMN", "The column of actual labels."),
    ("--predicted", "COLUMN", "The column of predicted labels."),
    ("--score", "COLUMN", "The column of scores."),
    ("--threshold", "NUMBER", "Predict positive where the score is at least this."),
    ("--encoding", "NAME", "The encoding of a text file that is not UTF-8, such as cp1252."),
)


def add_data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that describe a data file in place of a config."""
    for name, metavar, help_text in reversed(_DATA_OPTIONS):
        command = add_single_option(name, metavar=metavar, help=help_text)(command)
    return command


def select_given_options(options: Mapping[str, str | None]) -> dict[str, str]:
    """An empty value, as from an unset shell variable, must not count as an absent option."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if not value.strip():
            raise click.UsageError(f"--{name.replace('_', '-')} is empty. Pass a value, or omit the option.")
    return given
