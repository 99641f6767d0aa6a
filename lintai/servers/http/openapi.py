"""The OpenAPI document, made from the table of operations and their types."""

from typing import Any

import msgspec

from lintai import __version__
from lintai.tenants.conditions import OPERATORS
from lintai.tenants.schemas import (
    IGNORED,
    ITEM_TYPES,
    MAX_BODY_BYTES,
    MAX_VALUES,
    OPERATIONS,
    EraseRequest,
    Message,
    Narrowed,
    Problem,
    SourceDocument,
)

Json = dict[str, Any]

REFUSALS = {
    401: "The token is missing or wrong.",
    403: "The `Host` or `Origin` header is not allowed.",
    404: "The user has no memory with that id.",
    408: "The headers or the body did not arrive in time.",
    409: "The `request_id` was used before, with other content.",
    413: f"The body is larger than {MAX_BODY_BYTES:,} bytes, or has over {MAX_VALUES:,} values.",
    422: "The body is not JSON, or a field is wrong or unknown.",
    429: "Too many requests.",
    431: "The headers are too large.",
    503: "The store is temporarily unavailable.",
}
OF_EVERY_OPERATION = (401, 403, 408, 413, 422, 429, 431, 503)
RETRIED = (429, 503)
_RETRY_AFTER = {"Retry-After": {"description": "Seconds.", "schema": {"type": "integer"}}}
_TOKENS = {
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-Api-Key"},
    "bearer": {"type": "http", "scheme": "bearer"},
}
# The nested grammar is only described: test and client generators choke on a recursive schema.
_FILTERS = {
    "description": (
        "For each field of the metadata: a value, conditions on its nested fields, or operators "
        f"({', '.join(OPERATORS)}). `AND`, `OR` and `NOT` each take a list of such objects."
    ),
    "propertyNames": {"pattern": "^([^$]|$)"},
    "examples": [{"topic": "food", "stars": {"gte": 4}}],
}


class Health(msgspec.Struct, frozen=True):
    status: str
    version: str


def _add_checked_rules(schemas: Json) -> None:
    """Adds the rules that `lintai.tenants.checking` enforces beyond the types."""
    for kind in {Message, SourceDocument, *(o.request for o in OPERATIONS.values())}:
        schema = schemas[kind.__name__]
        properties = schema["properties"]
        schema["additionalProperties"] = {"type": "null"} if kind is Message else False
        properties |= {name: {"description": "Ignored."} for name in IGNORED.get(kind, ())}
        if issubclass(kind, Narrowed):
            properties["filters"]["anyOf"][0] |= _FILTERS
        if issubclass(kind, EraseRequest):
            for field in properties.values():
                field.pop("default", None)
                if "anyOf" in field:
                    field["anyOf"] = [own for own in field["anyOf"] if own != {"type": "null"}]
            properties["source_prefix"]["minLength"] = 1
            properties["filters"]["anyOf"][0]["minProperties"] = 1
    schemas["DeleteRequest"]["minProperties"] = 2
    add = schemas["AddRequest"]
    both = ("session_id", "run_id")
    add["not"] = {"required": [*both], "properties": {name: {"type": "string"} for name in both}}
    item = {
        "description": "An item of OpenAI's Responses API that is not a message. It is skipped.",
        "type": "object",
        "properties": {"type": {"type": "string", "pattern": ITEM_TYPES}},
        "required": ["type"],
        "not": {"required": ["role"]},
    }
    messages = add["properties"]["messages"]
    messages["items"] = {"anyOf": [messages["items"], item]}


def document(has_token: bool) -> Json:
    shapes = [Problem, Health, *(t for o in OPERATIONS.values() for t in (o.request, o.answer))]
    references, schemas = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    _add_checked_rules(schemas)
    content = {
        shape: {"content": {"application/json": {"schema": reference}}}
        for shape, reference in zip(shapes, references, strict=True)
    }

    def route(name: str, summary: str, answer: Json, refusals: tuple[int, ...]) -> Json:
        responses = {"200": {"description": "Done.", **answer}}
        for status in sorted(refusals):
            headers = {"headers": _RETRY_AFTER} if status in RETRIED else {}
            responses[str(status)] = {
                "description": REFUSALS[status],
                **content[Problem],
                **headers,
            }
        return {"operationId": name, "summary": summary, "responses": responses}

    paths: Json = {
        f"/{name}": {
            "post": route(name, o.summary, content[o.answer], (*OF_EVERY_OPERATION, *o.refusals))
            | {"requestBody": {"required": True, **content[o.request]}}
        }
        for name, o in OPERATIONS.items()
    }
    text = {"content": {"text/plain": {"schema": {"type": "string"}}}}
    health = route("health", "Check that the server is ready", content[Health], (403, 503))
    paths["/health"] = {"get": health | {"security": []}}
    paths["/metrics"] = {"get": route("metrics", "Report to Prometheus", text, (401, 403))}
    itself = {"content": {"application/json": {"schema": {"type": "object"}}}}
    paths["/openapi.json"] = {
        "get": route("openapi", "Describe the API", itself, (403,)) | {"security": []}
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "lintai", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": _TOKENS},
        "security": [{name: []} for name in _TOKENS] if has_token else [],
    }
