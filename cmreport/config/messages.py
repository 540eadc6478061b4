"""Translates pydantic's validation errors into config errors."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import UNION_TAGS
from cmreport.config.models import Config
from cmreport.config.models.base import Section
from cmreport.exceptions import ConfigKey, format_suggestion

_EXPECTED_BY_ERROR_TYPE = {
    "string_type": "one value",
    "string_pattern_mismatch": "some text",
    "string_too_short": "some text",
    "tuple_type": "a list",
    "too_short": "at least one entry",
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "float_parsing": "a number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}
_KEYED_BY_USER_NAMES = ("sources", "where")


def translate_validation_error(error: ValidationError, parent_key: ConfigKey = ()) -> Iterator[ConfigValueError]:
    details = error.errors()
    invalid_parents = {detail["loc"][:length] for detail in details for length in range(len(detail["loc"]))}
    for detail in details:
        # pydantic drops an invalid item, and then also reports its list as too short.
        if detail["type"] != "too_short" or detail["loc"] not in invalid_parents:
            key = (*parent_key, *(step for step in detail["loc"] if step not in UNION_TAGS))
            translated = _translate_detail(detail, key)
            translated.key = (*key, *translated.key)
            yield translated


def _translate_detail(detail: ErrorDetails, key: ConfigKey) -> ConfigValueError:
    match detail["type"]:
        case "extra_forbidden":
            known_keys = _list_sibling_keys(key)
            hint = format_suggestion(str(key[-1]), known_keys) or f" Known here: {', '.join(known_keys)}."
            return ConfigValueError("key-unknown", t"unknown key.{hint}")
        case "missing":
            return ConfigValueError("key-missing", "this key is required.")
        case "value_error":
            return detail["ctx"]["error"]
    expected = _EXPECTED_BY_ERROR_TYPE.get(detail["type"]) or detail["msg"].removeprefix("Input should be ")
    value = detail["input"]
    actual = t"{value:quoted}" if isinstance(value, str) else "a list" if isinstance(value, list) else "a mapping"
    return ConfigValueError(
        "value-invalid", t"expected {expected.replace("'", '')}, found {actual if value else 'nothing'}."
    )


def _list_sibling_keys(key: ConfigKey) -> list[str]:
    section: type[Section] = Config
    steps = iter(key[:-1])
    for step in steps:
        if isinstance(step, str):
            section = next(_iter_section_types(section.get_key_types()[step]))
        if step in _KEYED_BY_USER_NAMES:
            next(steps)
    return list(section.get_key_types())


def _iter_section_types(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _iter_section_types(argument)
