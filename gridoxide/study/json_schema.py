"""A JSON Schema of the study file, from which editors complete and check its keys."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from gridoxide.study.actions import SEQUENCE_KEYS, SETTINGS, SETTINGS_OF_TYPE, Change
from gridoxide.study.schema import Study
from gridoxide.study.table import JoinDottedKeys

_DOTTED = "x-dotted"  # marks a table whose keys hold dots, until `schema_text` lets them nest


class _ForToml(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """TOML has no null."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        is_dotted = isinstance(schema["function"]["function"], JoinDottedKeys)
        return super().function_before_schema(schema) | ({_DOTTED: True} if is_dotted else {})

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        table = super().model_schema(schema)
        # A class's name and docstring are for those who read the code.
        table.pop("title", None)
        table.pop("description", None)
        for key in table["properties"].values():
            if "description" in key:
                key["description"] = f"Write {key['description']}."
            if not isinstance(key.get("default"), bool | int | float | str):
                key.pop("default", None)
        if issubclass(schema["cls"], Change):
            table["allOf"] = list(_action_rules())
        return table


def _action_rules() -> Iterator[JsonSchemaValue]:
    """The keys that `Change.conflicts` asks for and refuses."""
    for kind, settings in SETTINGS_OF_TYPE.items():
        yield {"if": _holds("type", kind), "then": _without(SETTINGS - {*settings})}
    share = {"minimum": 0, "maximum": 1}  # a relay has a list, with one for each stage
    needs = {
        "line_fault": {"required": ["at"]},
        "set": {"required": ["value"]},
        "shed": {"required": ["share"], "properties": {"share": share | {"items": share}}},
        "load_step": _any_of("p", "q", "share"),
    }
    for name, rule in needs.items():
        yield {"if": _holds("type", name), "then": rule}
    yield {"if": _any_of("p", "q"), "then": _without(["share"])}
    yield {"if": _any_of("r", "x"), "then": _without(["g", "b"])}
    every = {key for keys in SEQUENCE_KEYS.values() for key in keys}
    for unbalance, keys in SEQUENCE_KEYS.items():
        reactances = [key for key in keys if key.startswith("x")]
        yield {
            "if": _holds("unbalanced", unbalance) if unbalance else _without(["unbalanced"]),
            "then": _without(every - {*keys}) | {"required": reactances},
        }


def _holds(key: str, value: str) -> JsonSchemaValue:
    return {"properties": {key: {"const": value}}, "required": [key]}


def _any_of(*keys: str) -> JsonSchemaValue:
    return {"anyOf": [{"required": [key]} for key in keys]}


def _without(keys: Iterable[str]) -> JsonSchemaValue:
    return {"properties": dict.fromkeys(sorted(keys), False)}


def schema_text() -> str:
    """In draft 7, which every TOML editor reads."""
    schema = Study.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=_ForToml
    )
    definitions = schema.pop("$defs")
    for name, table in [("Study", schema), *definitions.items()]:
        for key, field in table["properties"].items():
            if field.pop(_DOTTED, False):
                value = {"$ref": f"#/definitions/{name}_{key}"}
                nested = {"type": "object", "additionalProperties": value}
                definitions[f"{name}_{key}"] = {"anyOf": [field["additionalProperties"], nested]}
                field |= nested
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "gridoxide study"}
    return json.dumps(heading | schema | {"definitions": definitions}, indent=1) + "\n"
