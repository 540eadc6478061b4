"""The options that inference takes, and the settings that it returns."""

from dataclasses import dataclass
from typing import NamedTuple

PLACEHOLDER = "CHECK"


@dataclass(frozen=True)
class InitOptions:
    positive_class: str | None = None
    average: str | None = None
    metric: str = "f1"
    actual: str | None = None
    predicted: str | None = None
    score: str | None = None
    threshold: str | None = None
    encoding: str | None = None

    def list_settings(self, *keys: str) -> list[Setting]:
        """Return those of the options `keys` that are given. Validation rejects one that cannot apply."""
        return [Setting(key, value) for key in keys if (value := getattr(self, key))]


class Setting(NamedTuple):
    key: str
    value: str | dict[str, str]
    comment: str = ""
    is_guess: bool = False
    is_enabled: bool = True  # else it is a suggestion, printed as a comment
