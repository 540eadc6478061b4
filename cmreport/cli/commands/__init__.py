"""One module for each command. Imports dominate a small build, so each module imports its engine lazily."""

import sys
from importlib import import_module
from typing import NoReturn, override

import click

from cmreport.cli.console import configure_streams, print_error
from cmreport.cli.options import EXIT_CODES_HELP
from cmreport.cli.startup import register_fast_exit, tune_process
from cmreport.utils.version import __version__
lazy from cmreport.exceptions import convert_exception


class _LazyGroup(click.Group):
    """Imports the module NAME for the command NAME, whose function is run_NAME."""

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return ["build", "cases", "check", "diff", "history", "index", "init", "render", "schema", "verify"]

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """An unknown `cmd_name` loads every command, so that click can suggest one."""
        for name in [cmd_name] if cmd_name in self.list_commands(ctx) else self.list_commands(ctx):
            self.add_command(getattr(import_module(f"{__name__}.{name}"), f"run_{name}"))
        return super().get_command(ctx, cmd_name)


@click.group(cls=_LazyGroup, epilog=EXIT_CODES_HELP, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cmreport")
def command_group() -> None:
    """Turn a YAML config into a classifier's report, in HTML and PDF.

    \b
    Start with:
      cmreport init predictions.csv > report.yaml
      cmreport build report.yaml
    """


def run() -> NoReturn:
    """The entry point of the installed command."""
    tune_process()
    configure_streams()
    exit_code = 1
    register_fast_exit(lambda: exit_code)
    exit_code = _run_command()
    sys.exit(exit_code)


def _run_command() -> int:
    try:
        command_group(prog_name="cmreport")
    except SystemExit as request:
        return int(request.code or 0)
    except Exception as error:
        failure = convert_exception(error)
        print_error(failure)
        return failure.exit_code
    return 0
