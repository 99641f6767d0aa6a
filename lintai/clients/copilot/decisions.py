"""What the user decided in one of Copilot CLI's dialogs."""

from collections.abc import Iterator

from lintai.capture.entries import Entry, Interjection, RequestText
from lintai.clients.fields import Json, object_of, objects_in, strings_in, text_of


def of_response(response: Json) -> Iterator[Entry]:
    """Yields the decisions in a `human_response.recorded` row."""
    match response.get("responseKind"):
        case "ask_user":
            yield from _answers(response)
        case "exit_plan_mode":
            if response.get("approved") and response.get("selectedAction") != "exit_only":
                plan = text_of(response, "planContent") or text_of(response, "summary")
                yield RequestText("plan", plan)
            if feedback := text_of(response, "feedback"):
                yield Interjection(feedback)


def of_permission(result: Json) -> Iterator[Entry]:
    """Yields the user's reason for a denial, from a `permission.completed` row.

    Denials by a rule or a hook are ignored.
    """
    if result.get("kind") == "denied-interactively-by-user" and text_of(result, "feedback"):
        yield Interjection(result["feedback"])


def _answers(response: Json) -> Iterator[RequestText]:
    """The agent asks with a form: one message, and a JSON Schema for the fields."""
    fields = object_of(object_of(response, "requestedSchema"), "properties")
    message = text_of(response, "message")
    for name, value in object_of(response, "content").items():
        field = object_of(fields, name)
        if parts := _parts(field, value):
            title = text_of(field, "title") or (name if len(fields) > 1 else "")
            yield RequestText("question", f"{message} ({title})" if title else message)
            yield from parts


def _parts(field: Json, value: object) -> list[RequestText]:
    if isinstance(value, bool):
        return [RequestText("chosen", "Yes" if value else "No")]
    labels = _labels(object_of(field, "items") or field)
    values = [str(value)] if isinstance(value, int | float) else strings_in(value)
    # A default that the user left unchanged is the agent's wording, so it counts as chosen.
    labels = {default: default for default in strings_in(field.get("default"))} | labels
    chosen = "\n".join(labels[each] for each in values if each in labels)
    typed = "\n".join(each for each in values if each not in labels).strip()
    parts = (RequestText("chosen", chosen), RequestText("typed", typed))
    return [part for part in parts if part.text]


def _labels(field: Json) -> dict[str, str]:
    """Maps each option's value to the label that the user saw."""
    values = strings_in(field.get("enum"))
    labels = {value: value for value in values}
    labels |= dict(zip(values, strings_in(field.get("enumNames")), strict=False))
    for option in objects_in(field.get("oneOf") or field.get("anyOf")):
        labels[text_of(option, "const")] = text_of(option, "title") or text_of(option, "const")
    return labels
