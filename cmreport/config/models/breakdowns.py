"""The keys that split the cases into groups: segments and periods."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from cmreport.config.constants import CROSSED_SEGMENT_SEPARATOR
from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import CASE_INSENSITIVE, Name, Names, Number, Timezone, is_false, is_true
from cmreport.config.models.base import Section, define_key
from cmreport.utils.formatting import format_exact


class Fairness(Section):
    reference: Name | None = define_key("The value that the others are compared with. Default: the highest.")


def _expand_fairness(value: Any) -> Any:
    return {} if is_true(value) else None if is_false(value) else value


class Segment(Section):
    column: Names = define_key("The column to split by, or several to cross.", ..., min_length=1)
    bins: tuple[Number, ...] = define_key("Increasing edges that cut a column of numbers into ranges.", ())
    name: Name | None = define_key("What the report calls this segment.")
    min_cases: int | None = define_key("Values with fewer cases are pooled as (other). Default: 5.", ge=1)
    fairness: Annotated[
        Fairness | None, BeforeValidator(_expand_fairness, json_schema_input_type=bool | Fairness | None)
    ] = define_key("Compare the values' rates as ratios and differences.")

    @property
    def title(self) -> str:
        return self.name or CROSSED_SEGMENT_SEPARATOR.join(self.column)

    @property
    def bin_names(self) -> list[str]:
        edges = [format_exact(edge) for edge in self.bins]
        return [f"<{edges[0]}", *(f"{low} to <{high}" for low, high in pairwise(edges)), f">={edges[-1]}"]

    @model_validator(mode="after")
    def _validate_bins(self) -> Self:
        if any(low >= high for low, high in pairwise(self.bins)):
            edges = [format_exact(edge) for edge in self.bins]
            raise ConfigValueError("bins-not-increasing", t"bins must be strictly increasing; got [{edges:list}].")
        if self.bins and len(self.column) > 1:
            raise ConfigValueError("bins-on-several-columns", t"bins apply to one column; got {self.column:list}.")
        return self


class Period(Section):
    column: Name = define_key("The column of dates or times.", ...)
    every: Annotated[Literal["day", "week", "month", "quarter", "year"], CASE_INSENSITIVE] = define_key(
        "A period's length.", "month"
    )
    format: Name | None = define_key("A strptime format, such as %d/%m/%Y, for ambiguous dates.")
    timezone: Timezone = define_key("The zone that times with an offset are converted to.", "UTC")
