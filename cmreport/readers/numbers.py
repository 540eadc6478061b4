"""Parses numbers as programs and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmreport.exceptions import CmreportError
from cmreport.parsing.labels.text import MISSING_WORDS
from cmreport.readers.arrays import cast_to_text, convert_to_mask, decode_array, get_scalar_column
from cmreport.readers.base import Batch, NumberNotation
from cmreport.utils.array_types import Mask, ScoreArray
from cmreport.utils.messages import MessageTemplate, render_message

type RowValidator = Callable[[Mask, MessageTemplate, str], None]

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_MISSING_NUMBERS = [*MISSING_WORDS, "none"]
_MARK_PAIRS = ((",", "."), (".", ","))
_CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|BRL|MXN|SEK|NOK|DKK|PLN|CZK"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\p{{Sc}}|{_CURRENCY_CODES}|kr\.?|zł|Kč|円|元)"
_SPACE = "[ \u00a0\u202f]*"
_AMOUNT = rf"^([-+(]?){_SPACE}(?:{_CURRENCY}{_SPACE}([-+(]?[\d.].*)|(.*\d){_SPACE}{_CURRENCY}(\)?))$"
_NON_ASCII_DIGIT = re.compile(r"(?![0-9])[\d．，－＋％＄]")
_PLAIN_BYTES = b"0123456789.,+-eE% "


def read_numbers(batch: Batch, name: str, expects_integers: bool = False) -> ScoreArray:
    """Return a column's numbers in their own precision, with NaN where one is missing."""
    array = decode_array(get_scalar_column(batch, name))
    if pa.types.is_integer(array.type) or pa.types.is_boolean(array.type):
        array = array.cast(pa.float64(), safe=False)
    elif not pa.types.is_floating(array.type):
        notation = NumberNotation(".") if pa.types.is_decimal(array.type) else batch.notation
        array = _parse_numbers(cast_to_text(array), notation, expects_integers, partial(validate_values, batch, name))
    values = array.to_numpy(zero_copy_only=False)
    validate_values(batch, name, np.isinf(values), "is not a finite number", "number-infinite")
    return values


def validate_values(
    batch: Batch, name: str, is_invalid: Mask, problem: MessageTemplate, code: str = "value-invalid"
) -> None:
    """Raise for the first invalid row of column `name`. `problem` is the predicate of the message's sentence."""
    if is_invalid.any():
        row = int(is_invalid.argmax())
        value, reason = cast_to_text(get_scalar_column(batch, name)[row : row + 1])[0].as_py(), render_message(problem)
        raise CmreportError(code, t"{value:quoted} in column {name:quoted} {reason}.", location=batch.locate(row))


def detect_decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """Return the mark that values prove, as 0,7 and 1.234.567 both prove the comma; None if both or neither."""
    return _infer_decimal_mark(_remove_currency(_normalize_characters(column)) for column in columns)


def _parse_numbers(
    text: pa.Array, notation: NumberNotation, expects_integers: bool, validate: RowValidator
) -> pa.Array:
    text = _normalize_characters(text)
    if _get_data_bytes(text).translate(None, _PLAIN_BYTES):
        amounts, text = text, _remove_currency(text)
        if not text.equals(amounts):
            _validate_one_currency(amounts, validate)
            expects_integers = True  # no amount of money has three decimals beside integers
            if not notation.points_may_group and _match_rows(amounts, r"^[-+(]?(US)?[$£¥￥₹]").any():
                notation = NumberNotation(".")
        for word, digit in (("true", "1"), ("false", "0")):
            text = pc.if_else(pc.equal(pc.ascii_lower(text), word), digit, text)
    if _contains_any_character(text, ",." if expects_integers or notation.points_may_group else ","):
        text = _normalize_marks(text, notation, expects_integers, validate)
    if _contains_any_character(text, "%"):
        text = pc.replace_substring(text, "%", "e-2")  # exact, unlike a division by 100
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        validate(~_match_rows(text, _NUMBER) & convert_to_mask(text.is_valid()), "is not a number", "number-invalid")
        raise


def _normalize_characters(text: pa.Array) -> pa.Array:
    """Return ASCII digits and signs without spaces between groups, and null for a missing value."""
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(_MISSING_NUMBERS)), pa.scalar(None, pa.string()), text)
    if not _get_data_bytes(text).isascii():
        text = pc.replace_substring(text, "−", "-")
        if _match_rows(text, r"[^\P{Nd}0-9]").any():
            text = pa.array([value and _NON_ASCII_DIGIT.sub(_get_ascii_form, value) for value in text.to_pylist()])
    if _contains_any_character(text, " '’\u00a0\u202f"):
        text = pc.replace_substring_regex(text, "[ '’\u00a0\u202f](\\d\\d\\d|%)", r"\1")
    return text


def _get_ascii_form(character: re.Match[str]) -> str:
    return str(unicodedata.decimal(character[0], unicodedata.normalize("NFKC", character[0])))


def _remove_currency(text: pa.Array) -> pa.Array:
    if not _get_data_bytes(text).translate(None, _PLAIN_BYTES):
        return text
    text = pc.replace_substring_regex(text, _AMOUNT, r"\1\2\3\4")
    return pc.replace_substring_regex(text, r"^\((\d[\d.,]*)\)$", r"-\1")  # an accountant's negative


def _validate_one_currency(text: pa.Array, validate: RowValidator) -> None:
    currencies = pc.struct_field(pc.extract_regex(text, f"(?P<currency>{_CURRENCY})"), 0)
    for first_currency in currencies.drop_null()[:1].to_pylist():
        is_other = convert_to_mask(pc.not_equal(currencies, first_currency))
        validate(is_other, t"is not in {first_currency}, as the rows above are. Use one currency", "currencies-mixed")


def _normalize_marks(
    text: pa.Array, notation: NumberNotation, expects_integers: bool, validate: RowValidator
) -> pa.Array:
    """Remove thousands separators. An ambiguous value such as 1,234 follows its column, or else its file."""
    decimal_mark = _infer_decimal_mark([text]) or notation.decimal_mark
    has_integers = decimal_mark is None and _match_rows(text, r"^[-+]?\d+$").any()
    for mark, other in _MARK_PAIRS:
        if mark == decimal_mark or not _contains_any_character(text, mark):
            continue
        is_grouped = _match_rows(text, rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{2,3}})*[{mark}]\d{{3}}([{other}]\d*)?$")
        likely_groups = has_integers and (mark == "," or notation.points_may_group)
        if decimal_mark is None and not (expects_integers and likely_groups):
            is_ambiguous = _find_ambiguous_rows(text, mark)
            if mark == "," or expects_integers or likely_groups:
                problem = "could have a decimal mark or a thousands separator. Save it without separators"
                validate(is_ambiguous, problem, "number-ambiguous")
            is_grouped = is_grouped & ~is_ambiguous
        text = pc.if_else(pa.array(is_grouped), pc.replace_substring(text, mark, ""), text)
    return pc.replace_substring(text, ",", ".")


def _infer_decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    marks = {
        mark
        for text in columns
        for mark, other in _MARK_PAIRS
        if (_match_rows(text, rf"^[^{mark}]*[{mark}]\d+[^{mark}{other}]*$") & ~_find_ambiguous_rows(text, mark)).any()
        or _match_rows(text, rf"\d([{other}]\d{{3}}){{2}}$").any()
    }
    return marks.pop() if len(marks) == 1 else None


def _find_ambiguous_rows(text: pa.Array, mark: str) -> Mask:
    return _match_rows(text, rf"^[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}%?$")


def _match_rows(text: pa.Array, pattern: str) -> Mask:
    return convert_to_mask(pc.match_substring_regex(text, pattern))


def _get_data_bytes(text: pa.Array) -> bytes:
    """A search of the data buffer is much faster than a kernel, and lets most columns skip most steps."""
    data = text.buffers()[2]
    return b"" if data is None else data.to_pybytes()


def _contains_any_character(text: pa.Array, characters: str) -> bool:
    data = _get_data_bytes(text)
    return any(character.encode() in data for character in characters)
