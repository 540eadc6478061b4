"""Formats ISO dates in English, whatever the locale."""

from datetime import date

from cmreport.results.history import RunSummary
lazy from cmreport.parsing.dates import MONTHS


def format_date(iso_timestamp: str) -> str:
    day = date.fromisoformat(iso_timestamp[:10])
    return f"{day.day} {MONTHS[day.month - 1].capitalize()} {day.year}"


def format_date_range(first: str, last: str) -> str:
    """Return "1 to 30 November 2026": a shared year and month are written once."""
    if first == last:
        return format_date(last)
    part_count = 1 if first[:7] == last[:7] else 2 if first[:4] == last[:4] else 3
    return f"{' '.join(format_date(first).split()[:part_count])} to {format_date(last)}"


def get_run_date(run: RunSummary) -> str:
    """Return the date of a dated run, else the date of its build."""
    return run["date"] or run["built_at"][:10]
