"""Reads a config file and merges it over the files that it `extends`."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from cmreport.config.constants import BUILT_IN_TEMPLATES
from cmreport.config.errors import ConfigSyntaxError, ConfigValueError
from cmreport.config.secrets import find_secrets_in_text
from cmreport.config.yaml_tree import MAX_CONFIG_BYTES, Location, YamlTree, make_size_error
from cmreport.exceptions import ConfigKey
lazy from cmreport.config.windows import drop_replaced_bounds

MAX_BASE_COUNT = 50
_PATH_KEY = re.compile(
    r"output/(dir|logo|templates)|archive(/path|/signing_key)?|sources/.+/(path|sql/url)",
    re.DOTALL,
)
_RELATIVE_DATABASE_URL = re.compile(r"((?:sqlite|duckdb)[^:]*:///(?:file:)?)([^/:$].*)")
_NOT_RELATIVE_PATH = re.compile(r"~|\w[\w+.-]*://")


def read_config_text(path: Path, location: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise make_size_error(path)
        return content.decode(yaml.reader.Reader(content).encoding or "utf-8")
    except OSError as error:
        message = t"cannot read the config {path}: {error.strerror}."
        raise ConfigSyntaxError("config-unreadable", message, location=location) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        message = t"{error.reason}. Save the config as text in the UTF-8 encoding."
        raise ConfigSyntaxError("config-encoding", message, location=str(Location(path, line))) from None


@dataclass
class MergedConfig:
    """A config's data after inheritance, with the file and line that each key came from."""

    path: Path
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    locations: dict[ConfigKey, Location] = field(default_factory=dict)
    base_texts: dict[str, str] = field(default_factory=dict)  # by path relative to the config
    errors: list[ConfigValueError] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        merged = cls(path, text)
        merged._add_file(text, path)
        return merged

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_config_text(path), path)

    @property
    def may_write_pdf(self) -> bool:
        """A prediction from the unvalidated data, which is available before pydantic has been imported."""
        output = self.data.get("output")
        return not isinstance(output, dict) or "pdf" in str(output.get("formats") or "pdf").lower()

    def _add_file(self, text: str, path: Path, descendants: tuple[Path, ...] = ()) -> None:
        """Merge the bases of the file at `path`, and then the file."""
        tree = YamlTree.parse(text, path)
        self.errors += [*tree.errors, *find_secrets_in_text(text, path)]
        for name in _pop_extends_paths(tree):
            self._add_base(path.parent / os.path.expanduser(name), tree.locations["extends",], (*descendants, path))
        self.data = _merge_mappings(self.data, tree.data)
        self.locations |= tree.locations

    def _add_base(self, path: Path, location: Location, descendants: tuple[Path, ...]) -> None:
        if any(path.resolve() == descendant.resolve() for descendant in descendants):
            cycle = " extends ".join(map(str, (*descendants, path)))
            raise ConfigSyntaxError("extends-cycle", t"extends forms a cycle: {cycle}.", location=str(location))
        name = self._get_relative_path(path)
        if name in self.base_texts:
            return  # a base that two files share is merged once, so that it undoes neither's overrides
        if len(self.base_texts) >= MAX_BASE_COUNT:
            message = t"extends exceeds the limit of {MAX_BASE_COUNT} files."
            raise ConfigSyntaxError("extends-too-many", message, location=str(location))
        self.base_texts[name] = read_config_text(path, str(location))
        self._add_file(self.base_texts[name], path, descendants)

    def _get_relative_path(self, path: Path) -> str:
        """Absolute only if `extends` spells an absolute path."""
        directory = self.path.parent
        return (path.relative_to(directory) if path.is_relative_to(directory) else path).as_posix()

    def locate(self, key: ConfigKey) -> Location:
        return self.locations[self.find_written_key(key)]

    def find_written_key(self, key: ConfigKey) -> ConfigKey:
        """Return `key`, or its nearest ancestor that some file spells."""
        while key not in self.locations:
            key = key[:-1]
        return key

    def rebase_paths(self, data: Any, key: ConfigKey = ()) -> Any:
        """Make each inherited path relative to the config instead of the file that spells it."""
        if isinstance(data, dict):
            return {name: self.rebase_paths(value, (*key, name)) for name, value in data.items()}
        if isinstance(data, list):
            return [self.rebase_paths(item, (*key, index)) for index, item in enumerate(data)]
        directory = self.locate(key).path.parent
        if not isinstance(data, str) or directory == self.path.parent or not _is_path(data, key):
            return data
        prefix = self._get_relative_path(directory)
        if key[-1] == "url":
            url = _RELATIVE_DATABASE_URL.fullmatch(data)
            return url[1] + posixpath.join(prefix, url[2]) if url else data
        return posixpath.join(glob.escape(prefix) if glob.has_magic(data) else prefix, data)


def _is_path(value: str, key: ConfigKey) -> bool:
    names = [step for step in key if isinstance(step, str)]
    if "templates" in names[1:2] and value in BUILT_IN_TEMPLATES:
        return False
    if not {"where", "relabel", "score", "actual", "predicted", "params"}.isdisjoint(names[2:]):
        return False  # the keys below these are users' names
    return bool(_PATH_KEY.fullmatch("/".join(names))) and (key[-1] == "url" or not _NOT_RELATIVE_PATH.match(value))


def _pop_extends_paths(tree: YamlTree) -> Iterator[str]:
    extends = tree.data.pop("extends", None) or []
    for name in extends if isinstance(extends, list) else [extends]:
        if not isinstance(name, str) or "${" in name:
            message = "extends takes a path or a list of paths, without vars."
            raise ConfigSyntaxError("extends-invalid", message, location=str(tree.locations["extends",]))
        yield name


def _merge_mappings(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge, other values replace, and null removes a key."""
    merged = dict(base)
    for name, value in overrides.items():
        if value is None and name in merged:
            del merged[name]
        elif isinstance(value, dict) and isinstance(merged.get(name), dict):
            inherited = drop_replaced_bounds(merged[name], value) if name == "window" else merged[name]
            merged[name] = _merge_mappings(inherited, value)
        else:
            merged[name] = value
    return merged
