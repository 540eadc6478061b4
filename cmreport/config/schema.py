"""The config's JSON Schema, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from cmreport.config.models import Config

_VAR_REFERENCE = {"type": "string", "pattern": r"\$\{"}


class _SourceTextSchemaGenerator(GenerateJsonSchema):
    """Describes the YAML as written: any value can be a var, and a choice can have any letter case."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def float_schema(self, schema: Any) -> dict[str, Any]:
        return {"anyOf": [super().float_schema(schema), _VAR_REFERENCE]}

    def int_schema(self, schema: Any) -> dict[str, Any]:
        return {"anyOf": [super().int_schema(schema), _VAR_REFERENCE]}

    def bool_schema(self, schema: Any) -> dict[str, Any]:
        return {"anyOf": [super().bool_schema(schema), _VAR_REFERENCE]}

    def literal_schema(self, schema: Any) -> dict[str, Any]:
        words = "|".join("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in schema["expected"])
        return {
            "anyOf": [super().literal_schema(schema), {"type": "string", "pattern": f"^({words})$"}, _VAR_REFERENCE]
        }

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}  # a var matches several members


def get_config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema(schema_generator=_SourceTextSchemaGenerator)
    required_keys = schema.pop("required")
    return {
        "$schema": _SourceTextSchemaGenerator.schema_dialect,
        **schema,
        "if": {"required": ["extends"]},
        "else": {"required": required_keys},
    }
