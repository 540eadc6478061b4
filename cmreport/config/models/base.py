"""The base class of all config sections."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

# An empty accent is a colour that became a YAML comment, and a null quote disables quoting.
_NULLABLE_KEYS = ("accent", "quote")


def define_key(description: str, default: Any = None, **options: Any) -> Any:
    return Field(default, description=description, **options)


def define_section(description: str, section: type[Section]) -> Any:
    """Define a key that defaults to a section with all its defaults."""
    return Field(description=description, default_factory=section.model_construct)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def get_key_types(cls) -> dict[str, Any]:
        return {field.alias or name: field.annotation for name, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        optional_keys = cls.get_key_types().keys() - _NULLABLE_KEYS
        return {name: value for name, value in data.items() if value is not None or name not in optional_keys}
