"""The exceptions that users see, each with its exit code."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Self
lazy from difflib import get_close_matches

from cmreport.utils.formatting import escape_control_characters
from cmreport.utils.messages import MessageTemplate, get_parameters, render_message

type ConfigKey = tuple[str | int, ...]


class CmreportError(Exception):
    """Invalid config, template or data.

    `location` is the position in the input, such as `file:line`. `key` is the config key at fault, which the
    pipeline resolves to `config_location`.
    """

    exit_code = 2

    def __init__(
        self, code: str, message: MessageTemplate, *, location: str | None = None, key: ConfigKey = ()
    ) -> None:
        self.code, self.text, self.parameters = code, render_message(message), get_parameters(message)
        self.location, self.key = location, key
        self.config_location: str | None = None
        super().__init__(code, self.text)

    def __str__(self) -> str:
        locations = filter(None, (self.config_location, self.location))
        return ": ".join([*map(escape_control_characters, locations), self.text])


class InfrastructureError(CmreportError):
    """A failure of the machine, a server or an installed library; the input may be valid."""

    exit_code = 1

    @classmethod
    def from_os_error(cls, error: OSError) -> Self:
        reason = error.strerror or error
        return cls("os-error", t"{reason}.", location=str(error.filename) if error.filename else None)


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InfrastructureError(
            "extra-not-installed", t'{module} is not installed. In the cmreport checkout, run: pip install ".[{extra}]"'
        )


def format_suggestion(word: str, candidates: Iterable[str]) -> str:
    """Return a sentence that names the closest candidate, or an empty string."""
    by_folded_name = {name.casefold(): name for name in candidates}
    matches = get_close_matches(word.casefold()[:200], by_folded_name, n=1)
    return f' Did you mean "{by_folded_name[matches[0]]}"?' if matches else ""


def convert_exception(error: Exception) -> CmreportError:
    """Return any exception as a message with an exit code, so that users see no traceback."""
    match error:
        case CmreportError():
            return error
        case OSError():
            return InfrastructureError.from_os_error(error)
        case MemoryError():
            return InfrastructureError("out-of-memory", "the machine ran out of memory.")
    if os.environ.get("CMREPORT_DEBUG"):
        raise error
    error_type = type(error).__name__
    return InfrastructureError(
        "internal-error", t"cmreport failed: {error_type}: {error}. Set CMREPORT_DEBUG=1 for the traceback."
    )
