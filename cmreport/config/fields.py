"""The types of single config values. YAML scalars arrive as text, and these types parse them."""

import re
from typing import Annotated, Any
lazy import zoneinfo

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, WithJsonSchema

from cmreport.config.errors import ConfigValueError
from cmreport.config.yaml_tree import UnquotedScalar
from cmreport.exceptions import format_suggestion

FILE_NAME = r'^[^./\\:*?"<>|\x00-\x1f][^/\\:*?"<>|\x00-\x1f]{0,179}$'
COLOUR = r"^#(?:[0-9a-fA-F]{3}){1,2}$"


def _normalize_number(value: Any) -> Any:
    """Accept 80% and 0,8. Reject 1,000, which is ambiguous."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", value):
        raise ConfigValueError(
            "number-ambiguous", t"write {value:quoted} without thousands separators: a comma can be a decimal mark."
        )
    return re.sub(r"\s*%$", "e-2", value.replace(",", "."))


def _validate_file_name(name: str) -> str:
    if not re.fullmatch(FILE_NAME, name) or len(name.encode()) > 180:
        raise ConfigValueError(
            "file-name-invalid", t"{name:quoted} is not a plain file name. Set the directory as output.dir."
        )
    return name


def _validate_colour(value: Any) -> Any:
    if not re.fullmatch(COLOUR, str(value)):
        raise ConfigValueError("colour-invalid", 'write a colour as "#0b5394", in quotes: # starts a YAML comment.')
    return value


def _validate_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError, ValueError:
        raise ConfigValueError(
            "encoding-unknown", t"{name:quoted} is not a known encoding. Try utf-8, cp1252 or utf-16."
        ) from None
    return name


def _validate_timezone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        suggestion = format_suggestion(name, zoneinfo.available_timezones())
        raise ConfigValueError("timezone-unknown", t"{name:quoted} is not a time zone.{suggestion}") from None


def _parse_character(text: str) -> str:
    character = {"tab": "\t", r"\t": "\t", "space": " "}.get(text.lower(), text)
    if len(character) != 1 or not character.isascii() or character in "\r\n":
        raise ConfigValueError("character-invalid", t"expected one ASCII character, tab or space; got {text:quoted}.")
    return character


def _parse_parameters(value: Any) -> Any:
    """Give types to unquoted scalars, which only an estimator's parameters need. Numbers are always decimal."""
    if isinstance(value, dict):
        return {name: _parse_parameters(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_parse_parameters(item) for item in value]
    if not isinstance(value, UnquotedScalar):
        return value
    if re.fullmatch(r"[-+]?\d+", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        return float(value)
    return None if value == "None" else {"true": True, "false": False, "null": None}.get(value.lower(), str(value))


def validate_limit_order(minimum: float | None, maximum: float | None) -> None:
    if minimum is not None and maximum is not None and minimum > maximum:
        raise ConfigValueError("limits-reversed", t"min={minimum:exact} is above max={maximum:exact}.")


def accept_single_item(item_type: Any) -> BeforeValidator:
    """Let a single value stand for a list of one."""
    return BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value],
        json_schema_input_type=item_type | list[item_type],
    )


def accept_shorthand(key: str, input_type: Any) -> BeforeValidator:
    """Let a scalar or a list stand for the mapping `{key: value}`."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict) else {key: value}, json_schema_input_type=input_type
    )


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1", "y", "t")


def is_false(value: Any) -> bool:
    return str(value).lower() in ("false", "no", "off", "0", "n", "f")


# A union selects its member by the value's shape, so that an invalid value gives one error and not one per member.
SCALAR, COLLECTION, SECTION = Tag("<scalar>"), Tag("<collection>"), Tag("<section>")
UNION_TAGS = (SCALAR.tag, COLLECTION.tag, SECTION.tag)
BY_SHAPE = Discriminator(lambda value: (COLLECTION if isinstance(value, dict | list) else SCALAR).tag)

_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})
CASE_INSENSITIVE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

type Text = Annotated[str, _ANY_SCALAR]
type Name = Annotated[str, Field(pattern=r"\S"), _ANY_SCALAR]
type Names = Annotated[tuple[Name, ...], accept_single_item(Name)]
type Number = Annotated[
    float,
    Field(allow_inf_nan=False),
    BeforeValidator(
        _normalize_number, json_schema_input_type=float | Annotated[str, Field(pattern=r"^-?[\d.,]+ ?%?$")]
    ),
]
Count = Annotated[int, Field(ge=0, le=10**15)]
Character = Annotated[str, AfterValidator(_parse_character)]
FileName = Annotated[str, AfterValidator(_validate_file_name), _ANY_SCALAR]
Colour = Annotated[str, BeforeValidator(_validate_colour)]
Encoding = Annotated[str, AfterValidator(_validate_encoding)]
Timezone = Annotated[str, AfterValidator(_validate_timezone)]
Parameters = Annotated[dict[str, Any], BeforeValidator(_parse_parameters)]
