"""Read access to config data that may have any shape, and the checks that several rules share."""

from collections.abc import Iterable, Iterator
from typing import Any

from cmreport.config.constants import CROSSED_SEGMENT_SEPARATOR
from cmreport.config.errors import ConfigValueError
from cmreport.config.models.root import infer_task_type
from cmreport.exceptions import ConfigKey

type RawSection = dict[str, Any]
type Violations = Iterator[ConfigValueError]


def as_section(value: Any) -> RawSection:
    """Return the keys of `value` that are set."""
    return {name: item for name, item in value.items() if item is not None} if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class RawConfig:
    def __init__(self, data: dict[str, Any]) -> None:
        self.keys = as_section(data)
        self.task_type = infer_task_type(self.keys.get("task"), self.keys.get("average"))
        sources = data.get("sources")
        self.sources = {name: as_section(keys) for name, keys in sources.items()} if isinstance(sources, dict) else {}
        self.subject_name = str(self.keys.get("subject", next(iter(self.sources), "")))
        self.subject = self.sources.get(self.subject_name, {})
        self.segments = [
            as_section(segment) if isinstance(segment, dict) else {"column": segment}
            for segment in as_list(self.keys.get("segments"))
        ]

    @property
    def segment_names(self) -> list[str]:
        names = [
            str(segment.get("name") or CROSSED_SEGMENT_SEPARATOR.join(map(str, as_list(segment.get("column")))))
            for segment in self.segments
            if segment.get("column") != "fold" or "cross_validate" not in self.subject
        ]
        return ["fold", *names] if "cross_validate" in self.subject else names


def _is_set(section: RawSection, name: str) -> bool:
    return section.get(name, []) != []


def check_exclusive(section: RawSection, names: Iterable[str], key: ConfigKey) -> Violations:
    if len(present := [name for name in names if name in section]) > 1:
        message = t"{present[0]} and {present[1]} exclude each other. Keep one; null removes an inherited key."
        yield ConfigValueError("keys-exclusive", message, key=(*key, present[1]))


def check_exactly_one(section: RawSection, names: tuple[str, ...], key: ConfigKey) -> Violations:
    yield from check_exclusive(section, names, key)
    if section.keys().isdisjoint(names):
        yield ConfigValueError("keys-one-required", t"set one of {names:list}.", key=key)


def check_unsupported(section: RawSection, names: Iterable[str], context: str, key: ConfigKey) -> Violations:
    for name in names:
        if _is_set(section, name):
            yield ConfigValueError("key-unsupported", t"this cannot be combined with {context}.", key=(*key, name))


def reject_without_prerequisite(
    section: RawSection, names: Iterable[str], prerequisite: str, key: ConfigKey
) -> Violations:
    """Reject `names`, which need the absent `prerequisite`."""
    for name in names:
        if _is_set(section, name):
            yield ConfigValueError("key-needs-other", t"this needs {prerequisite}.", key=(*key, name))
