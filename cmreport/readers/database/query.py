"""Parses the user's query, and keeps every value out of the SQL text."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from cmreport.exceptions import CmreportError, ConfigKey, format_suggestion
from cmreport.readers.database.dialects import Dialect

# No engine allows NUL in an identifier, so a placeholder differs from a colon in a name or in a string.
_PLACEHOLDER = re.compile(r"\0(\w+)\0")
_STANDARD_TOKENS = (
    r"\b[eE]'(?:[^'\\]|\\.)*'",
    r"'[^']*'",
    r'"[^"]*"',
    r"`[^`]*`",
    r"--[^\n]*",
    r"/\*.*?\*/",
    r"(?P<tag>\$\w*\$).*?(?P=tag)",
    r"::",
    r"(?P<semicolon>;)",
    r"(?<!\w):(?P<variable>[^\W\d]\w*)",
)
_COMMENT_OR_SEPARATOR = re.compile(r"(?:--|#)[^\n]*|/\*.*?\*/|[;\s]", re.DOTALL)
_ROW_COUNT_CLAUSE = re.compile(
    r"\b(?:LIMIT(?:\s+:?\w+\s*,)?|OFFSET|TOP\s*\(|FETCH\s+(?:FIRST|NEXT))\s*$", re.IGNORECASE
)


class Parameters:
    """The bound values of one connection."""

    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._values: dict[str, Any] = {}

    def bind(self, value: Hashable, variable: str = "") -> str:
        """Return the placeholder of `value`. `variable` names the var that it comes from."""
        name = self._names.setdefault((variable, type(value), value), f"p{len(self._names)}")
        self._values[name] = value
        return f"\0{name}\0"

    def get_name(self, variable: str, value: str) -> str | None:
        """Return the parameter that binds a var as text, if any does."""
        return self._names.get((variable, str, value))

    def resolve_placeholders(self, sql: str) -> tuple[str, dict[str, Any]]:
        """Return `sql` with `:name` for each placeholder, and the values by name."""
        return _PLACEHOLDER.sub(r" :\1 ", sql), {name: self._values[name] for name in _PLACEHOLDER.findall(sql)}


class ParsedQuery(NamedTuple):
    sql: str  # one statement, with placeholders and without a closing semicolon
    variables: dict[str, str]  # those that it binds


def parameterize_query(
    query: str, variables: Mapping[str, str], dialect: Dialect, parameters: Parameters, key: ConfigKey
) -> ParsedQuery:
    used: dict[str, str] = {}

    def replace_token(token: re.Match[str]) -> str:
        if token["semicolon"]:
            if _COMMENT_OR_SEPARATOR.sub("", query[token.end() :]):
                raise CmreportError("query-multiple-statements", "the query must be a single SELECT.", key=key)
            return ""
        if not (name := token["variable"]):
            return token[0]
        if name not in variables:
            suggestion = format_suggestion(name, variables)
            raise CmreportError("variable-undefined", t":{name} is not under vars.{suggestion}", key=key)
        value = used[name] = variables[name]
        # MySQL and Spark accept only an integer as a row count.
        is_row_count = _ROW_COUNT_CLAUSE.search(query, max(0, token.start() - 200), token.start())
        return parameters.bind(int(value) if is_row_count and re.fullmatch(r"\d{1,18}", value) else value, name)

    if "\0" in query:
        raise CmreportError("query-invalid", "the query contains a NUL character.", key=key)
    pattern = "|".join((*dialect.extra_tokens, *_STANDARD_TOKENS))
    return ParsedQuery(re.sub(pattern, replace_token, query, flags=re.DOTALL), used)
