"""Renders messages. A message is a template string, so its parameters stay values until this module formats them.

| format spec | value | text |
|---|---|---|
| none | any | `str(value)` with control characters escaped; a nested template string is rendered |
| `quoted` | any | `"value"`, truncated |
| `list`, `quoted_list` | strings | `a, b and 3 more`; `list:5` sets the maximum item count |
| `count:row`, `count:class/classes` | number | `1 row`, `1,200 rows` |
| `number`, `exact`, `percent` | number | as the `format_*` function of that name |
| any other | any | `format(value, spec)` |
"""

from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Interpolation, Template
from typing import Any

from cmreport.utils.formatting import (
    escape_control_characters,
    format_count,
    format_exact,
    format_list,
    format_number,
    format_percent,
    quote_text,
)

type MessageTemplate = Template | str  # a str is a constant: it must not contain user input

_FORMATTERS: dict[str, Callable[[Any, str], str]] = {
    "quoted": lambda value, _: quote_text(value),
    "list": lambda items, max_count: format_list([*map(str, items)], int(max_count or 8)),
    "quoted_list": lambda items, max_count: format_list([*map(quote_text, items)], int(max_count or 8)),
    "count": lambda count, nouns: format_count(count, *nouns.split("/")),
    "number": lambda value, _: format_number(value),
    "exact": lambda value, _: format_exact(value),
    "percent": lambda value, _: format_percent(value),
}


@dataclass(frozen=True)
class Message:
    """A stable code for programs, with a template for people. Logic reads `code`, never `text`."""

    code: str
    template: MessageTemplate

    @property
    def text(self) -> str:
        return render_message(self.template)

    @property
    def parameters(self) -> dict[str, Any]:
        return get_parameters(self.template)


def render_message(template: MessageTemplate) -> str:
    if isinstance(template, str):
        return template
    return "".join(part if isinstance(part, str) else _format_interpolation(part) for part in template)


def get_parameters(template: MessageTemplate) -> dict[str, Any]:
    """Return each interpolated value by its expression, including those of nested templates."""
    parameters: dict[str, Any] = {}
    for part in () if isinstance(template, str) else template.interpolations:
        parameters |= get_parameters(part.value) if isinstance(part.value, Template) else {part.expression: part.value}
    return parameters


def _format_interpolation(part: Interpolation[Any]) -> str:
    if isinstance(part.value, Template):
        return render_message(part.value)
    name, _, argument = part.format_spec.partition(":")
    if name in _FORMATTERS:
        return _FORMATTERS[name](part.value, argument)
    return escape_control_characters(format(part.value, part.format_spec))
