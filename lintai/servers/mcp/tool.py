"""What a tool is: an input model and a function on `MemoryService`."""

import json
from collections.abc import Callable
from contextlib import suppress
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai_projections.language.sentences import shorten

PROBLEMS_SHOWN = 5
FIELD_CHARS = 80
# Gemini CLI adds this to every tool's schema for its own scheduling, and then passes it on.
CLIENT_ARGUMENTS = ("wait_for_previous",)


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _as_clients_send_it(cls, given: object) -> object:
        """Treats null as an omitted optional field, and decodes lists and objects sent as JSON
        text.
        """
        if not isinstance(given, dict):
            return given
        taken = {}
        for name, value in given.items():
            if (field := cls.model_fields.get(name)) is None:
                taken[name] = value  # An unknown field is kept, so that validation refuses it.
            elif (value := _decoded(value, field)) is not None or field.is_required():
                taken[name] = value
        return taken


class Tool(NamedTuple):
    description: str
    input: type[Input]
    run: Callable[[MemoryService, Any], Json]
    read_only: bool = True
    idempotent: bool = True
    destructive: bool = False


def schema_of(model: type[Input]) -> Json:
    """Returns a compact schema, since users pay for its tokens.

    Some models refuse `$ref`, so references are inlined.
    """
    schema = model.model_json_schema(schema_generator=_WithoutNulls)
    return _inlined(schema, schema.pop("$defs", {}))


def explain(error: ValidationError, model: type[Input]) -> str:
    """Describes what is wrong with the arguments, without quoting their values."""
    problems = (
        f"{shorten('.'.join(map(str, problem['loc'])), FIELD_CHARS)}: "
        + ("Input should be an object" if problem["type"] == "model_type" else problem["msg"])
        for problem in error.errors()[:PROBLEMS_SHOWN]
    )
    return f"{'; '.join(problems)}. The fields are: {', '.join(_field_names(model)) or 'none'}."


def _decoded(value: object, field: FieldInfo) -> object:
    """Decodes JSON text for a list or object field. In other fields, such text stays text."""
    if isinstance(value, str) and any(issubclass(k, list | dict | Input) for k in _kinds(field)):
        with suppress(ValueError, RecursionError):
            decoded = json.loads(value)
            # As in the message itself, half of a surrogate pair becomes a question mark.
            return json.loads(json.dumps(decoded, ensure_ascii=False).encode(errors="replace"))
    return value


def _kinds(field: FieldInfo) -> list[type]:
    """The classes that a field's value may have."""
    annotation = field.annotation
    members = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    return [kind for each in members if isinstance(kind := get_origin(each) or each, type)]


class _WithoutNulls(GenerateJsonSchema):
    """An optional field may be null, but the model need only know that it may be left out."""

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])


def _inlined(schema: Json, definitions: Json) -> Json:
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    kept = {k: v for k, v in schema.items() if k not in ("$ref", "title") and v is not None}
    if "properties" in kept:
        kept["properties"] = {k: _inlined(v, definitions) for k, v in kept["properties"].items()}
    return kept


def _field_names(model: type[Input]) -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        nested = [kind for kind in _kinds(field) if issubclass(kind, Input)]
        names += [f"{name}.{inner}" for kind in nested for inner in _field_names(kind)] or [name]
    return names
