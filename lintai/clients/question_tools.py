"""Parses the user's answers to an agent's questions, which most clients record alike."""

from collections.abc import Iterator

from lintai.capture.entries import RequestText
from lintai.clients.fields import Json, objects_in, strings_in, text_of

_SEPARATOR = ", "  # Between the options of an answer that picks several.


def answered(question: Json, *answers: str) -> Iterator[RequestText]:
    """Yields the question, then the chosen options and any typed text.

    Yields nothing if the user skipped the question.
    """
    options = {text_of(o, "label"): o for o in objects_in(question.get("options"))}
    options |= {label: {} for label in strings_in(question.get("options"))}
    options.pop("", None)
    parts = [part for answer in answers for part in _parts(answer.strip(), options)]
    if parts:
        yield RequestText("question", wording(question))
        yield from parts


def wording(question: Json) -> str:
    texts = (text_of(question, key) for key in ("question", "title", "header"))
    return next(filter(None, texts), "")


def _parts(answer: str, options: dict[str, Json]) -> list[RequestText]:
    labels, rest = [], answer + _SEPARATOR
    longest_first = sorted(options, key=len, reverse=True)
    while label := next((o for o in longest_first if rest.startswith(o + _SEPARATOR)), ""):
        longest_first.remove(label)
        labels.append(label)
        rest = rest[len(label + _SEPARATOR) :]
    if rest:  # For example, "Yes, but only on Linux" is typed text and not the option "Yes".
        return [RequestText("typed", answer)] if answer else []
    # A label such as "Option B" means nothing without its description.
    described = ((label, text_of(options[label], "description")) for label in labels)
    return [RequestText("chosen", "\n".join(": ".join(filter(None, pair)) for pair in described))]
