"""Parses the dates that a user types in a config, an option or an argument."""

from datetime import date

from cmreport.config.errors import ConfigValueError


def parse_iso_date(value: object) -> date:
    """Accept 2026-11-30 and 20261130. `fromisoformat` alone would read the week 2026-W48 as its Monday."""
    text = str(value)
    try:
        return date.fromisoformat(text) if text.isdecimal() else date.strptime(text, "%Y-%m-%d")
    except ValueError:
        raise ConfigValueError("date-invalid", t"expected a date as YYYY-MM-DD; got {text:quoted}.") from None
