"""Parses YAML into lists, dicts and strings, with the location of every key.

Scalars keep their source text, so `NO` and `010` stay labels; the models give them their types.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import yaml

from cmreport.config.errors import ConfigSyntaxError, ConfigValueError
from cmreport.exceptions import ConfigKey
from cmreport.utils.messages import MessageTemplate

MAX_CONFIG_BYTES = 1_000_000
MAX_NODE_COUNT = 100_000
_LABEL_KEYS = {"positive_class", "classes", "relabel", "exclude_from_average", "absent", "vars"}
_QUOTE_VARS_HINT = 'Inside { } and [ ], write "${name}" in quotes.'
_SYNTAX_HINTS = {
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "Replace the line's no-break spaces.",
    "${": _QUOTE_VARS_HINT,
}


class UnquotedScalar(str):
    """A scalar without quotes, which an estimator's parameter may read as a number."""


class Location(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


def make_size_error(location: object) -> ConfigSyntaxError:
    return ConfigSyntaxError(
        "config-too-large",
        t"the config exceeds the limit of 1 MB or {MAX_NODE_COUNT:,} nodes, with its aliases and vars expanded.",
        location=str(location),
    )


class _BoundedLoader(yaml.SafeLoader):
    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text)
        self._path, self._node_count = path, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._node_count += 1
        if self._node_count > MAX_NODE_COUNT:
            raise make_size_error(Location(self._path, 1))
        return super().compose_node(parent, index)


@dataclass
class YamlTree:
    path: Path
    data: dict[str, Any] = field(default_factory=dict)
    locations: dict[ConfigKey, Location] = field(default_factory=dict)
    errors: list[ConfigValueError] = field(default_factory=list)
    _null_removes_key: bool = False
    _node_count: int = 0
    _character_count: int = 0

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        tree = cls(path)
        try:
            tree._convert_root(_BoundedLoader(text, path).get_single_node())
        except yaml.MarkedYAMLError as error:
            raise tree._translate_yaml_error(error, text) from None
        except yaml.reader.ReaderError as error:
            raise tree._make_error(text.count("\n", 0, error.position) + 1, t"{error.reason}.") from None
        except RecursionError:
            raise tree._make_error(1, "the config is nested too deeply, or an alias contains itself.") from None
        return tree

    def _make_error(self, line: int, message: MessageTemplate) -> ConfigSyntaxError:
        return ConfigSyntaxError("config-syntax", message, location=str(Location(self.path, line)))

    def _translate_yaml_error(self, error: yaml.MarkedYAMLError, text: str) -> ConfigSyntaxError:
        """PyYAML's own message quotes the line, which may contain a password."""
        mark = error.problem_mark or error.context_mark
        line_index = mark.line if mark else 0
        line = "".join(text.split("\n")[line_index : line_index + 1])
        problem = ", ".join(filter(None, (error.context, error.problem)))
        hint = next((f" {hint}" for substring, hint in _SYNTAX_HINTS.items() if substring in line), "")
        return self._make_error(line_index + 1, t"this is not valid YAML: {problem}.{hint}")

    def _locate(self, node: yaml.Node) -> Location:
        return Location(self.path, node.start_mark.line + 1)

    def _count_node(self, node: yaml.Node) -> None:
        self._node_count += 1
        self._character_count += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self._node_count > MAX_NODE_COUNT or self._character_count > MAX_CONFIG_BYTES:
            raise make_size_error(self._locate(node))

    def _convert_root(self, root: yaml.Node | None) -> None:
        self.locations[()] = Location(self.path, 1) if root is None else self._locate(root)
        if isinstance(root, yaml.MappingNode):
            self._null_removes_key = any(name.value == "extends" for name, _ in root.value)
            self.data = self._convert(root, ())
        elif root is not None:
            raise self._make_error(1, "a config is a mapping with keys such as positive_class, metric and sources.")

    def _convert(self, node: yaml.Node, key: ConfigKey) -> Any:
        self._count_node(node)
        self.locations.setdefault(key, self._locate(node))
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*key, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return self._convert_scalar(node, key)
        entries = self._list_mapping_items(node)
        self.locations |= {(*key, name): location for name, (location, _) in entries.items()}
        return {name: self._convert(value, (*key, name)) for name, (_, value) in entries.items()}

    def _convert_scalar(self, node: yaml.ScalarNode, key: ConfigKey) -> str | None:
        """The word null is a label where labels are expected, unless it removes an inherited key."""
        removes_key = self._null_removes_key and isinstance(key[-1], str)
        is_label = node.value not in ("", "~") and not _LABEL_KEYS.isdisjoint(key) and not removes_key
        if node.tag.endswith(":null") and not is_label:
            return None
        return node.value if node.style else UnquotedScalar(node.value)

    def _list_mapping_items(self, node: yaml.Node) -> dict[str, tuple[Location, yaml.Node]]:
        """Return a mapping's entries with `<<` resolved: its own keys win, then the earlier merges."""
        if not isinstance(node, yaml.MappingNode):
            raise self._make_error(self._locate(node).line, "<< takes a mapping or a list of mappings.")
        entries: dict[str, tuple[Location, yaml.Node]] = {}
        merged_entries: dict[str, tuple[Location, yaml.Node]] = {}
        for name, value in node.value:
            self._count_node(name)
            if not isinstance(name, yaml.ScalarNode):
                raise self._make_error(self._locate(name).line, t"a key must be plain text. {_QUOTE_VARS_HINT}")
            if name.tag.endswith(":merge"):
                for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged_entries = self._list_mapping_items(base) | merged_entries
            elif name.value in entries:
                message = t"{name.value:quoted} is already set on line {entries[name.value][0].line}. Keep one."
                self.errors.append(ConfigValueError("key-repeated", message, location=str(self._locate(name))))
            else:
                entries[name.value] = self._locate(name), value
        return merged_entries | entries
