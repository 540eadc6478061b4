"""Substitutes `${name}` in keys and values."""

import glob
import re
from collections.abc import Mapping
from typing import Any

from cmreport.config.errors import ConfigValueError
from cmreport.config.secrets import find_secrets_in_value
from cmreport.config.yaml_tree import MAX_CONFIG_BYTES, make_size_error
from cmreport.exceptions import ConfigKey, format_suggestion
from cmreport.utils.messages import MessageTemplate

_REFERENCE = re.compile(r"\$\$\{|\$\{([^}]*)\}")


def make_glob_pattern(text: str) -> str:
    """Return a pattern that matches `text` with any value for each var."""
    return _REFERENCE.sub("*", glob.escape(text))


class VariableInterpolator:
    """Collects errors instead of raising them, so that one run reports them all."""

    def __init__(self, declarations: Any, overrides: Mapping[str, str], location: object) -> None:
        self.errors: list[ConfigValueError] = []
        self._location, self._substituted_length = location, 0
        self.variables = self._resolve_variables(declarations if isinstance(declarations, dict) else {}, overrides)

    def _resolve_variables(self, declarations: dict[str, Any], overrides: Mapping[str, str]) -> dict[str, str]:
        for name in overrides.keys() - declarations.keys():
            message = t"--set names {name:quoted}, which is not declared here.{format_suggestion(name, declarations)}"
            self._add_error("var-undeclared", message, ("vars",))
        for name, value in declarations.items():
            if any(match[1] is not None for match in _REFERENCE.finditer(str(value))):
                self._add_error("var-nested", "a var cannot use another var or ${env:...}.", ("vars", name))
        variables = {name: text.replace("$${", "${") for name, text in declarations.items() if isinstance(text, str)}
        variables |= {name: text for name, text in overrides.items() if name in declarations}
        for name, text in variables.items():
            self.errors += find_secrets_in_value(text, ("vars", name))
        return variables

    def interpolate(self, data: Any, key: ConfigKey, built_ins: Mapping[str, str]) -> Any:
        """Return `data`, which is at `key`, with references substituted. Declared vars shadow `built_ins`."""
        if isinstance(data, dict):
            return {
                self._substitute(name, key, built_ins): self.interpolate(value, (*key, name), built_ins)
                for name, value in data.items()
            }
        if isinstance(data, list):
            return [self.interpolate(item, (*key, index), built_ins) for index, item in enumerate(data)]
        if not isinstance(data, str):
            return data
        text = type(data)(self._substitute(data, key, built_ins))
        self.errors += find_secrets_in_value(text, key)
        return text

    def _substitute(self, text: str, key: ConfigKey, built_ins: Mapping[str, str]) -> str:
        return _REFERENCE.sub(lambda match: self._look_up(match, key, {**built_ins, **self.variables}), text)

    def _look_up(self, match: re.Match[str], key: ConfigKey, variables: Mapping[str, str]) -> str:
        reference, name = match[0], match[1]
        if name is None:
            return "${"
        if name.startswith("env:"):
            if key[-2:] != ("sql", "url"):
                message = "${env:...} works only in sql.url, so that no secret reaches a report."
                self._add_error("env-outside-url", message, key)
        elif key[-2:] in (("sql", "query"), ("spark", "query")):
            self._add_error("var-in-query", t"a query binds vars as parameters. Write :{name} without quotes.", key)
        elif name not in variables:
            hint = " It needs a window." if name == "window" else format_suggestion(name, variables)
            self._add_error("var-unknown", t"{reference} is not under vars.{hint}", key)
        else:
            self._substituted_length += len(variables[name])
            if self._substituted_length > MAX_CONFIG_BYTES:
                raise make_size_error(self._location)
            return variables[name]
        return reference

    def _add_error(self, code: str, message: MessageTemplate, key: ConfigKey) -> None:
        self.errors.append(ConfigValueError(code, message, key=key))
