"""Normalizes label text: which spellings are one label, and which denote a missing value."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cmreport.config.limits import MAX_CLASSES, MAX_SEGMENT_VALUES
from cmreport.exceptions import CmreportError

MISSING = "(missing)"
POOLED = "(other)"
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!")
MISSING_WORDS = frozenset({"", "na", "n/a", "nan", "null", "<na>", "\\n", MISSING, *_SPREADSHEET_ERRORS})  # casefolded
TOTAL_PATTERN = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|totaal|totale|somme|suma):?", re.IGNORECASE)
SCORES_ADVICE = "If it holds scores, name it as score and set a threshold."
_LEADING_SPACE = re.compile(r"^[\s\u200b\ufeff]+")
_INTEGER = re.compile(r"(?:\+(?=\d))?(-?\d+)(?:\.0+|,00?)?")
_EXPONENT = re.compile(r"[-+]?\d(\.\d{1,30})?e[-+]\d\d?")  # the default format of numpy.savetxt
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+([eE][-+]?\d+)?%?|\d+[eE]-\d+|\d+%)")
_SYNONYMS = {"true": "1", "false": "0", "-0": "0"}


def strip_label(text: str) -> str:
    """Return `text` in NFC, without leading and trailing whitespace."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", _LEADING_SPACE.sub("", _LEADING_SPACE.sub("", text)[::-1])[::-1])


def normalize_label(text: str) -> str:
    """Return the key that all spellings of one label share."""
    text = strip_label(text)
    text = (text if text.isascii() else text.translate(_FULL_WIDTH_TO_ASCII)).casefold()
    if not text[:1].isalpha():
        if _EXPONENT.fullmatch(text) and float(text).is_integer() and abs(float(text)) < 2**53:
            text = str(int(float(text)))
        if integer := _INTEGER.fullmatch(text):
            text = integer[1]
    return _SYNONYMS.get(text, text)


def is_fraction(text: str) -> bool:
    return bool(_FRACTION.fullmatch(normalize_label(text)))


def get_natural_sort_key(text: str) -> tuple[Any, ...]:
    """Return a sort key that orders -1 before 2 before 10, "b9" before "b10", and (other) and (missing) last."""
    if re.fullmatch(r"[-+]?\d+(\.\d+)?", text):
        return 0, float(text), text
    parts = re.split(r"(\d{1,30})", text.casefold())
    rank = {POOLED: 2, MISSING: 3}.get(text, 1)
    return rank, [int(part) if index % 2 else part for index, part in enumerate(parts)], text


class LabelIndex:
    """Looks up known labels by any of their spellings."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._by_key: dict[str, dict[str, None]] = defaultdict(dict)
        for label in labels:
            self._by_key[normalize_label(label)][strip_label(label)] = None

    def find_variants(self, text: str) -> list[str]:
        """Return every known label of which `text` is a spelling."""
        return [*self._by_key.get(normalize_label(text), ())] if self._by_key else []

    def find(self, text: str) -> str | None:
        """Return the only variant of `text`, else the exact match, else None."""
        variants = self.find_variants(text)
        if len(variants) == 1:
            return variants[0]
        return strip_label(text) if variants and strip_label(text) in variants else None


def make_class_limit_error(location: str | None = None) -> CmreportError:
    return CmreportError(
        "too-many-classes",
        t"the number of classes exceeds the limit of {MAX_CLASSES:,}. Check that no label column is an id. "
        t"{SCORES_ADVICE} If the predictions are free text, set unknown: wrong.",
        location=location,
    )


def make_segment_limit_error(segment: str) -> CmreportError:
    return CmreportError(
        "too-many-segment-values",
        t"the segment {segment:quoted} exceeds the limit of {MAX_SEGMENT_VALUES:,} values. "
        t"Use bins or a coarser column.",
        key=("segments",),
    )
