"""What `where`, `duplicates`, `window` and `truth.unmatched` removed from a source, and what they observed."""

from typing import TypedDict


class SelectionRecord(TypedDict):
    filtered: int  # rows that `where` or `window` removed; partitions that were not opened are not counted
    duplicates: int  # rows that `duplicates` removed
    unmatched_truth: int  # rows of `truth` that were ignored
    undated: int  # those of `filtered` whose window column is missing (only with `missing.actual: drop`)
    unseen_values: dict[str, list[str]]  # by column, the values of `where` that no row has
    late_start: str | None  # the first date of the data, if it is well after the start of the window
    early_end: str | None  # the last date of the data, if it is well before the end of the window


def make_empty_selection() -> SelectionRecord:
    return {
        "filtered": 0,
        "duplicates": 0,
        "unmatched_truth": 0,
        "undated": 0,
        "unseen_values": {},
        "late_start": None,
        "early_end": None,
    }
