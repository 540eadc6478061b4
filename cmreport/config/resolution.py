"""Resolves the windows and vars of merged config data, after which it depends on neither the date nor --set."""

from collections.abc import Mapping
from datetime import date
from typing import Any
lazy from zoneinfo import ZoneInfo

from pydantic import ValidationError

from cmreport.config.clock import get_build_time
from cmreport.config.errors import ConfigValueError
from cmreport.config.fields import is_false
from cmreport.config.interpolation import VariableInterpolator
from cmreport.config.models import Window
from cmreport.config.windows import drop_replaced_bounds, resolve_window
from cmreport.exceptions import ConfigKey
lazy from cmreport.config.messages import translate_validation_error

_DATE_PARSING_KEYS = ("format", "timezone")


class ConfigResolver:
    def __init__(
        self, data: dict[str, Any], overrides: Mapping[str, str], as_of: date | None, location: object
    ) -> None:
        self._data, self._interpolator = data, VariableInterpolator(data.get("vars"), overrides, location)
        self.errors = self._interpolator.errors
        self._given_as_of, self._build_time = as_of, get_build_time()
        top_level_window = _inherit_date_parsing(data.get("window"), data.get("period"))
        self.as_of = self._get_as_of(top_level_window, ("window",))  # `resolve` replaces it with the subject's
        self._exempt_sources: set[str] = set()  # those with `window: false`
        self.built_ins: dict[str, dict[str, str]] = {}  # by source name

    def resolve(self) -> dict[str, Any]:
        data, sources = self._data, self._data.get("sources")
        resolved = dict(data)
        if isinstance(sources, dict):
            resolved["sources"] = dict(self._resolve_source(name, source) for name, source in sources.items())
        subject_name = self._get_subject_name()
        window, built_ins = self._get_subject_window(subject_name, resolved.get("sources"))
        if is_exempt := subject_name in self._exempt_sources:
            built_ins = self.built_ins[subject_name]
        self.as_of = date.fromisoformat(built_ins["as_of"])
        for name in data.keys() - {"sources", "vars", "window"}:
            resolved[name] = self._interpolator.interpolate(data[name], (name,), built_ins)
        if isinstance(data.get("vars"), dict):
            resolved["vars"] = data["vars"] | self._interpolator.variables
        resolved.pop("window", None)
        if window and not is_exempt:
            resolved["window"] = window
        if window and "period" in resolved:
            resolved["period"] = _inherit_date_parsing(resolved["period"], window)
        return resolved

    def _get_as_of(self, window: Any, key: ConfigKey) -> date:
        """The default is the date in the window's time zone: at 06:00 on 1 December in Tokyo, November has ended."""
        if self._given_as_of:
            return self._given_as_of
        try:
            zone = self._interpolator.interpolate(window["timezone"], (*key, "timezone"), {})
            return self._build_time.astimezone(ZoneInfo(zone)).date()
        except LookupError, TypeError, ValueError, OSError:  # no zone, or one that validation rejects
            return self._build_time.date()

    def _resolve_source(self, written_name: str, source: Any) -> tuple[str, Any]:
        key, source = ("sources", written_name), {} if source is None else source
        name = self._interpolator.interpolate(written_name, ("sources",), {})
        if not isinstance(source, dict):
            return name, source
        other_keys = {name: value for name, value in source.items() if name != "window"}
        if is_false(source.get("window")):
            self._exempt_sources.add(name)
        inherited = None if source.get("counts") or name in self._exempt_sources else self._data.get("window")
        window, self.built_ins[name] = self._resolve_window(inherited, source.get("window"), key)
        resolved = self._interpolator.interpolate(other_keys, key, self.built_ins[name])
        return name, resolved | ({"window": window} if window else {})

    def _get_subject_name(self) -> str:
        name = self._interpolator.interpolate(self._data.get("subject"), ("subject",), {})
        return str(name or next(iter(self.built_ins), ""))

    def _get_subject_window(self, name: str, sources: Any) -> tuple[dict[str, Any] | None, dict[str, str]]:
        """Return the subject's window, whose dates the figures cover, or else the top-level one."""
        if name in self.built_ins and "window" in sources[name]:
            return sources[name]["window"], self.built_ins[name]
        return self._resolve_window(self._data.get("window"), None, ())

    def _resolve_window(
        self, inherited: Any, overrides: Any, source_key: ConfigKey
    ) -> tuple[dict[str, Any] | None, dict[str, str]]:
        """Return the window with fixed bounds, and the built-in vars that go with it."""
        if not (keys := _merge_windows(inherited, overrides)):
            return None, {"as_of": self.as_of.isoformat()}
        key = (*source_key, "window") if overrides else ("window",)
        keys = _inherit_date_parsing(keys, self._data.get("period"))
        as_of = self._get_as_of(keys, key)
        built_ins = {"as_of": as_of.isoformat()}
        keys = self._interpolator.interpolate(keys, key, built_ins)
        try:
            start, end, label = resolve_window(Window.model_validate(keys), as_of)
        except ValidationError as error:
            self.errors += translate_validation_error(error, key)
        except ConfigValueError as error:
            error.key = key
            self.errors.append(error)
        else:
            kept = {name: keys[name] for name in ("column", *_DATE_PARSING_KEYS) if keys.get(name)}
            return kept | {"from": start.isoformat(), "to": end.isoformat()}, built_ins | {"window": label}
        return None, built_ins | {"window": "window"}  # spares a second error for each ${window}


def _merge_windows(inherited: Any, overrides: Any) -> Any:
    if not overrides or is_false(overrides):
        return inherited
    if not isinstance(inherited, dict) or not isinstance(overrides, dict):
        return overrides
    return drop_replaced_bounds(inherited, overrides) | overrides


def _inherit_date_parsing(section: Any, other: Any) -> Any:
    """A window and a period on one column parse it alike, unless each sets its own keys."""
    if not isinstance(section, dict) or not isinstance(other, dict) or section.get("column") != other.get("column"):
        return section
    return {name: other[name] for name in _DATE_PARSING_KEYS if name in other} | section
