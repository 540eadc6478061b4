"""Writes to standard output and standard error."""

import io
import os
import sys
from collections.abc import Iterable
from typing import TextIO
lazy import json

from cmreport.utils.formatting import escape_control_characters


def configure_streams() -> None:
    """Replace a closed stream with the null device, so that no other file gets its descriptor."""
    for name in ("stdin", "stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def print_status(lines: Iterable[str], *, is_error: bool = False) -> None:
    """Print lines about finished work. A failure to print must not change the exit code."""
    stream = sys.stderr if is_error else sys.stdout
    try:
        stream.writelines(f"{escape_control_characters(line)}\n" for line in lines)
        stream.flush()
    except OSError:
        _discard_output(stream)


def print_error(error: Exception) -> None:
    print_status(str(error).split("\n"), is_error=True)


def print_data(chunks: Iterable[str]) -> None:
    """Print a command's product as UTF-8. A reader that exits early, such as `head`, is no error."""
    try:
        for chunk in chunks:
            sys.stdout.buffer.write(chunk.encode(errors="backslashreplace"))
        sys.stdout.flush()
    except OSError as error:
        _discard_output(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise


def print_json(data: object) -> None:
    print_data([json.dumps(data, indent=1), "\n"])


def _discard_output(stream: TextIO) -> None:
    """Otherwise the flush at exit fails again, and sets the exit code to 120."""
    with open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), stream.fileno())
