"""The errors of an invalid config."""

from collections.abc import Sequence
from typing import Self

from cmreport.exceptions import CmreportError

_MAX_REPORTED_ERRORS = 50


class ConfigSyntaxError(CmreportError):
    """The text cannot be parsed, so nothing else is checked."""


class ConfigValueError(CmreportError, ValueError):
    """One invalid key. It is a ValueError so that pydantic collects it."""


class InvalidConfigError(CmreportError):
    """All the invalid keys of one config."""

    errors: Sequence[CmreportError] = ()

    @classmethod
    def from_errors(cls, errors: Sequence[CmreportError]) -> Self:
        lines = [*dict.fromkeys(map(str, errors))]
        if len(lines) > _MAX_REPORTED_ERRORS:
            lines[_MAX_REPORTED_ERRORS:] = [f"and {len(lines) - _MAX_REPORTED_ERRORS:,} more errors."]
        combined = cls("config-invalid", "\n".join(lines))
        combined.errors = errors
        return combined
