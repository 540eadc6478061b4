"""Formats user-supplied text, such as class labels and titles, for a page."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from cmreport.utils.formatting import escape_control_characters, truncate_middle

LEFT_TO_RIGHT_MARK = "\u200e"
MAX_LABEL_LENGTH = 200
MAX_UNBROKEN_LENGTH = 19  # a longer word can wrap after its separators
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_STRAIGHT_QUOTES = re.compile(r'(?<![^\s(])"([^"]*)"(?![^\s.,;:)])')
_LONG_WORD = re.compile(rf"\S{{{MAX_UNBROKEN_LENGTH + 1},}}")
_AFTER_SEPARATOR = re.compile(r"(?<=[_/.:|])(?=\w)")


def format_label(text: str, max_length: int = 48) -> str:
    """Return `text` on one line, truncated. Direction marks keep adjacent numbers out of right-to-left text."""
    text = truncate_middle(escape_control_characters(" ".join(text.split())), max_length)
    return f"{LEFT_TO_RIGHT_MARK}{text}{LEFT_TO_RIGHT_MARK}" if _RIGHT_TO_LEFT.search(text) else text


def wrap_label(text: str) -> Markup:
    """Return a label for a table cell. A long identifier can wrap after its separators."""
    separated = _LONG_WORD.sub(lambda word: _AFTER_SEPARATOR.sub("\n", word[0]), format_label(text, MAX_LABEL_LENGTH))
    return Markup("<wbr>").join(separated.split("\n"))


def quote_label(text: str) -> str:
    return f"“{format_label(text, MAX_LABEL_LENGTH)}”"


def quote_labels(labels: Sequence[str], max_count: int = 3) -> str:
    omitted = [f"{len(labels) - max_count:,} more"] if len(labels) > max_count else []
    return join_phrases([*map(quote_label, labels[:max_count]), *omitted])


def format_message(text: str) -> str:
    """Return a stored message with typographic quotes; it has straight ones for the terminal."""
    return format_label(_STRAIGHT_QUOTES.sub(r"“\1”", text), 2000)


def join_phrases(phrases: Sequence[str]) -> str:
    """Return "a, b and c"."""
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))


def join_sentences(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]
