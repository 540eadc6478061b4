"""Rejects credentials in a config, because reports and archives store its text and vars."""

import re
from collections.abc import Iterator
from pathlib import Path

from cmreport.config.errors import ConfigValueError
from cmreport.config.yaml_tree import Location
from cmreport.exceptions import ConfigKey

ENVIRONMENT_REFERENCE = re.compile(r"\$\{env:([^}]*)\}")

# Both patterns are applied after each reference has been replaced with NUL.
_SECRET_PARAMETER = (
    r"(?:password|passwd|pwd|token|secret|passcode|signature|(?:api|private|access|account)_?key)"
    r"(?:=|%3D)(?!\0(?:$|\W))"
)
_SECRET_IN_SQL_URL = re.compile(rf"://[^/:]*:(?!\0@)[^/].*@|://[^/:@]*:/.*@|{_SECRET_PARAMETER}", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(
    rf"://(?:[^/:\s\[]{{0,200}}:(?!\0@|[\d\0]+[/?#,)\"'])[^\s@]{{1,200}}@|\S{{0,2000}}?{_SECRET_PARAMETER})",
    re.IGNORECASE,
)


def _make_secret_error(location: str | None = None, key: ConfigKey = ()) -> ConfigValueError:
    message = (
        "a URL contains a password or token, and reports store the config. "
        "Remove it. In sql.url, write ${env:NAME} and set that environment variable."
    )
    return ConfigValueError("secret-in-config", message, location=location, key=key)


def find_secrets_in_text(text: str, path: Path) -> Iterator[ConfigValueError]:
    """Scan the source text, so that comments are covered."""
    for line_number, line in enumerate(text.splitlines(), 1):
        if _SECRET_IN_TEXT.search(re.sub(r"\$\{[^{}]*\}", "\0", line)):
            yield _make_secret_error(location=str(Location(path, line_number)))


def find_secrets_in_value(value: str, key: ConfigKey) -> Iterator[ConfigValueError]:
    """Scan a value whose vars are filled in, so that --set is covered."""
    pattern = _SECRET_IN_SQL_URL if key[-2:] == ("sql", "url") else _SECRET_IN_TEXT
    if pattern.search(ENVIRONMENT_REFERENCE.sub("\0", value)):
        yield _make_secret_error(key=key)
