"""Loads a config from a file, a text or a mapping, and reports all its errors at once."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from cmreport.config.errors import ConfigValueError, InvalidConfigError
from cmreport.config.inheritance import MergedConfig
from cmreport.config.models import Config
from cmreport.config.resolution import ConfigResolver
from cmreport.config.validation import find_rule_violations
from cmreport.config.yaml_tree import YamlTree
from cmreport.exceptions import CmreportError
lazy from cmreport.config.messages import translate_validation_error

type ConfigInput = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class ConfigFile:
    """A validated config with its origin."""

    config: Config
    resolved: dict[str, Any]  # after extends, vars and windows
    as_of: date
    run_date: date | None
    _merged: MergedConfig
    _built_ins: dict[str, dict[str, str]]

    @property
    def path(self) -> Path:
        return self._merged.path

    @property
    def text(self) -> str:
        return self._merged.text

    @property
    def chain(self) -> dict[str, str]:
        """The text of each file that the config extends, by relative path."""
        return self._merged.base_texts

    @property
    def directory(self) -> Path:
        return self.path.parent

    @property
    def name(self) -> str:
        return self.config.output.name or re.sub(r'^\.|[\\:*?"<>|\x00-\x1f]', "_", self.path.stem)[:180]

    def resolve_path(self, path: str) -> Path:
        return self.directory / os.path.expanduser(path)

    def get_uninterpolated_output(self) -> dict[str, Any]:
        """Return the keys under `output` before vars are substituted, with paths relative to the config."""
        return self._merged.rebase_paths(self._merged.data.get("output") or {}, ("output",))

    def get_as_of(self, source_name: str) -> date:
        """Return the date that this source's window was resolved for, which depends on its time zone."""
        return date.fromisoformat(self._built_ins[source_name]["as_of"])

    def get_variables(self, source_name: str) -> dict[str, str]:
        """Return the vars that a query of this source can bind."""
        return self._built_ins[source_name] | self.config.vars

    @contextmanager
    def attach_config_location(self) -> Iterator[None]:
        """Give `file:line` to the errors that name a config key."""
        try:
            yield
        except CmreportError as error:
            if error.key:
                error.config_location = str(self._merged.locate(error.key))
            raise


def load_config(
    config: ConfigInput, overrides: Mapping[str, str] | None = None, as_of: date | None = None
) -> ConfigFile:
    if not isinstance(config, Mapping):
        return validate_config(MergedConfig.read(Path(config)), overrides, as_of)
    is_child = bool(config.get("extends"))
    title = {} if is_child else {"title": config.get("title") or "Classifier report"}
    text = yaml.safe_dump(_to_yaml_types({**config, **title}, is_child), sort_keys=False, allow_unicode=True)
    return parse_config(text, Path("config.yaml"), overrides, as_of)


def parse_config(
    text: str, path: Path, overrides: Mapping[str, str] | None = None, as_of: date | None = None
) -> ConfigFile:
    return validate_config(MergedConfig.parse(text, path), overrides, as_of)


def validate_config(merged: MergedConfig, overrides: Mapping[str, str] | None, as_of: date | None) -> ConfigFile:
    resolver = ConfigResolver(merged.data, overrides or {}, as_of, merged.locate(()))
    resolved = merged.rebase_paths(resolver.resolve()) if merged.base_texts else resolver.resolve()
    errors = [*resolver.errors, *find_rule_violations(resolved)]
    try:
        config = Config.model_validate(resolved)
    except ValidationError as error:
        errors += translate_validation_error(error)
    if errors or merged.errors:
        raise InvalidConfigError.from_errors(_locate_errors(errors, merged))
    run_date = config.window.end if config.window else as_of
    return ConfigFile(config, resolved, resolver.as_of, run_date, merged, resolver.built_ins)


def resolve_stored_text(text: str, variables: Mapping[str, str]) -> dict[str, Any]:
    """Resolve the config of a format 1 run, which stored only its text. No rule is applied."""
    tree = YamlTree.parse(text, Path("the stored config"))
    return ConfigResolver(tree.data, variables, date.min, tree.path).resolve()


def _locate_errors(key_errors: list[ConfigValueError], merged: MergedConfig) -> list[ConfigValueError]:
    """Return the errors of the text, and then those of keys in file order."""
    reported = {(error.code, error.location) for error in merged.errors}
    for error in key_errors:
        key = error.key if error.code == "key-missing" else merged.find_written_key(error.key) or error.key
        error.config_location = str(merged.locate(error.key))
        error.location = ".".join(step for step in key if isinstance(step, str))
    key_errors = [error for error in key_errors if (error.code, error.config_location) not in reported]
    return merged.errors + sorted(key_errors, key=lambda error: (merged.locate(error.key), str(error)))


def _to_yaml_types(value: Any, keep_none: bool) -> Any:
    """None leaves a key unset, except under params and where it removes an inherited key."""
    if isinstance(value, Mapping):
        return {
            _to_yaml_types(name, False): _to_yaml_types(item, keep_none or name == "params")
            for name, item in value.items()
            if keep_none or item is not None
        }
    if hasattr(value, "tolist"):
        return _to_yaml_types(value.tolist(), keep_none)
    if isinstance(value, set | frozenset):
        message = t"the config has a set, {sorted(map(str, value)):quoted_list}, which has no order. Pass a list."
        raise CmreportError("argument-invalid", message)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_to_yaml_types(item, keep_none) for item in value]
    return value if value is None or type(value) in (bool, int, float) else str(value)
