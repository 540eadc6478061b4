"""The dimension of a label that a regular expression extracts from free text."""

import re
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from cmreport.aggregation.expressions import BatchEncoder, Expression
from cmreport.exceptions import CmreportError, ConfigKey
from cmreport.parsing.labels.rules import UNKNOWN_LABEL
from cmreport.parsing.labels.text import MISSING_WORDS
from cmreport.readers.arrays import cast_to_text, encode_dictionary, get_scalar_column, is_repetitive
from cmreport.readers.base import ColumnSelection
from cmreport.utils.categorical import CategoricalArray
lazy from cmreport.aggregation.query import GroupByQuery

_WORD_CHARACTERS = r"_\pL\pM\pN"  # ends with a class, so that a following hyphen starts no range
_CLASS_CHARACTERS = {r"\w": _WORD_CHARACTERS, r"\W": r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\pC"}
_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|$)|\\[pP]\{.*?\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\((?:\?P?<\w+>|(?!\?))|[$^]", re.DOTALL
)


@dataclass(frozen=True)
class ExtractedLabelDimension(Expression[CategoricalArray]):
    """The first non-empty group of the first match of `pattern`, or UNKNOWN_LABEL. Missing text stays missing."""

    column: str
    pattern: str  # from `compile_pattern`

    def select_columns(self, selection: ColumnSelection) -> None:
        selection.add(self.column, "text")

    def encode(self, encoder: BatchEncoder) -> CategoricalArray:
        array = get_scalar_column(encoder.batch, self.column)
        if not is_repetitive(array):
            return self._extract_labels(cast_to_text(array))
        codes, distinct = encode_dictionary(array)
        return self._extract_labels(cast_to_text(distinct)).take(codes)

    def _extract_labels(self, texts: pa.Array) -> CategoricalArray:
        all_groups = pc.extract_regex(texts, self.pattern).flatten()
        groups = reduce(lambda first, later: pc.if_else(pc.equal(first, ""), later, first), all_groups).fill_null("")
        is_unmatched = pc.equal(groups, "")
        words = pc.utf8_lower(pc.utf8_trim_whitespace(texts.filter(is_unmatched)))
        replacements = pc.if_else(pc.is_in(words, pa.array(MISSING_WORDS)), "", UNKNOWN_LABEL)
        codes, labels = encode_dictionary(pc.replace_with_mask(groups, is_unmatched, replacements))
        return CategoricalArray(codes, labels.to_pylist())

    def add_to_query(self, query: GroupByQuery) -> None:
        query.group_by_value(self.column)  # each engine has its own regular expressions, so RE2 runs on the result
        query.is_streamed = True


def compile_pattern(pattern: str, key: ConfigKey) -> str:
    """Return `pattern` in the form that `extract_regex` needs."""
    rewritten = _TOKEN.sub(_rewrite_token, pattern)
    try:
        for candidate in (pattern, rewritten):
            pc.replace_substring_regex(pa.array([""]), candidate, r"\1")
    except pa.ArrowInvalid as error:
        raise CmreportError(
            "extract-invalid",
            t"extract {pattern:quoted} must be an RE2 regular expression with a group in parentheses: {error}",
            key=key,
        ) from None
    return rewritten


def _rewrite_token(token: re.Match[str]) -> str:
    r"""Arrow needs a name for each group. RE2's `\w` and `\b` are ASCII only, and would cut an accented label."""
    text, non_word = token[0], f"[^{_WORD_CHARACTERS}]"
    if text.startswith("("):
        return f"(?P<group{token.start()}>"
    if text.startswith("["):
        return re.sub(r"\\.", lambda escape: _CLASS_CHARACTERS.get(escape[0], escape[0]), text)
    if text == r"\b" and token.end() == len(token.string):
        return rf"(?:{non_word}|\z)"
    if text == r"\b" and re.fullmatch(r"(\(\?\w+\))?", token.string[: token.start()]):
        return rf"(?:\A|{non_word})"
    padded_anchors = {"^": r"(?:^\s*)", "$": r"(?:\s*$)"}  # an answer's outer spaces do not matter
    return (padded_anchors | {r"\w": f"[{_WORD_CHARACTERS}]", r"\W": non_word}).get(text, text)
