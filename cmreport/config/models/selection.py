"""The keys that select rows: where, duplicates and window."""

import re
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, PlainValidator, model_validator

from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import CASE_INSENSITIVE, Name, Names, Number, Timezone, validate_limit_order
from cmreport.config.iso_date import parse_iso_date
from cmreport.config.models.base import Section, define_key


class Duration(NamedTuple):
    length: int
    unit: str  # day, week, month, quarter or year

    @classmethod
    def parse(cls, text: Any) -> Self:
        match = re.fullmatch(r"(\d{1,5})? *(day|week|month|quarter|year)s?", str(text).strip().lower())
        if not match:
            raise ConfigValueError(
                "duration-invalid",
                t'expected a number of days, weeks, months, quarters or years, such as "30 days"; got {text:quoted}.',
            )
        return cls(int(match[1] or 1), match[2])


_Duration = Annotated[Duration, PlainValidator(Duration.parse, json_schema_input_type=str)]
_IsoDate = Annotated[date, BeforeValidator(parse_iso_date)]


class Window(Section):
    """The loader resolves `last`, `delay` and `offset`, so a loaded config has only `start` and `end`."""

    column: Name | None = define_key("The column of dates or times. Without it, the window removes no rows.")
    last: _Duration | None = define_key("The latest whole days, weeks, months, quarters or years, such as 1 month.")
    delay: _Duration | None = define_key("How long before the as-of date the window must have ended.")
    start: _IsoDate = define_key("The first day.", date.min, alias="from")
    end: _IsoDate = define_key("The last day.", date.max, alias="to")
    offset: int = define_key("Move the window this many of its lengths earlier.", 0, ge=0, le=10_000)
    format: Name | None = define_key("A strptime format, such as %d/%m/%Y, for ambiguous dates.")
    timezone: Timezone = define_key("The zone that times with an offset are converted to.", "UTC")


def _reject_date(value: Any) -> Any:
    if re.match(r"\d{4}-\d\d-\d\d", str(value)):
        raise ConfigValueError("condition-on-date", t"expected a number; got {value:quoted}. For dates, use window.")
    return value


_Bound = Annotated[Number, BeforeValidator(_reject_date)]


class Condition(Section):
    included: Names = define_key("The values to keep.", (), alias="in")
    excluded: Names = define_key("The values to remove.", (), alias="not")
    min: _Bound | None = define_key("The lowest number to keep.")
    max: _Bound | None = define_key("The highest number to keep.")

    @model_validator(mode="after")
    def _validate_satisfiable(self) -> Self:
        if not self.included and not self.excluded and self.min is None and self.max is None:
            raise ConfigValueError("condition-empty", "give a value, a list of values, or not, min or max.")
        validate_limit_order(self.min, self.max)
        return self


class Duplicates(Section):
    keep: Annotated[Literal["first", "last"], CASE_INSENSITIVE] = define_key("Which row of an id to keep.", ...)
    by: Name = define_key("The column of numbers or times that orders the rows of an id.", ...)
