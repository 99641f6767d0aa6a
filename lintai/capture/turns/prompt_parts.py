"""Splits the text of a prompt by who wrote each part.

Clients mark other agents' messages, notifications, plans and some pastes with tags or fixed
wording. The rest goes to `pastes.py`, which recognises unmarked pastes by their look. The prompt
hook imports this module, so it must stay quick to import.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lintai.capture.turns.pastes import split_pastes
from lintai_projections.language.patterns import lazy_pattern

if TYPE_CHECKING:
    from lintai_events.bodies import Origin

    Part = tuple[Origin, str]

_MESSAGE_TAGS: dict[str, Origin] = {
    "teammate-message": "agent",
    "cross-session-message": "agent",
    "agent-message": "agent",
    "task-notification": "notification",
    "bash-notification": "notification",
    "agent-notification": "notification",
    "subagent_notification": "notification",
    "channel": "notification",
    "scheduled-task": "scheduled",
    "heartbeat": "scheduled",
}
_ATTRIBUTES = r"(?: [^\n]{0,1000}?)?>"
# A tag in the middle of a line is somebody talking about it.
_MESSAGE = lazy_pattern(rf"^<({'|'.join(_MESSAGE_TAGS)}){_ATTRIBUTES}", re.M)
_INTRODUCTION = lazy_pattern(r"(?:Another Claude|A peer) session sent a message[a-z ]{0,30}:\n")
_PASTE = lazy_pattern(r"<pasted_content(?: [^<>\n]{0,100})?>")
_PASTE_END = lazy_pattern(r"</pasted_content(?: [^<>\n]{0,100})?>")
_HANDED_OVER = lazy_pattern(
    r"Implement the following plan:\s*\n"  # Claude Code
    r"|PLEASE IMPLEMENT THIS PLAN:\s*\n"  # Codex's desktop app
    r"|A previous agent produced the plan below[^\n]{0,500}\n"  # Codex
)
_AFTER_PLAN = lazy_pattern(
    r"\n\nIf (?:you need specific details from before exiting plan mode"
    r"|this plan can be broken down into multiple independent tasks)[^\n]*"
)
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_EXPANDED_SKILL = ("Base directory for this skill: ", "<skill>\n")
_SKILL_ARGUMENTS = "\nARGUMENTS: "


def split_prompt(text: str) -> list[Part]:
    """Returns the parts of a prompt in order, without the client's tags. No part is empty."""
    parts = ((origin, part.strip()) for origin, part in _parts(text.strip("\n")))
    return [(origin, part) for origin, part in parts if part]


def split_messages(text: str) -> tuple[str, list[Part]]:
    """Returns what the user sent, and the messages that others sent in the user's name."""
    if introduction := _INTRODUCTION.match(text):
        body = text[introduction.end() :]
        return "", _tagged_messages(body)[1] or [("agent", body.strip())]
    rest, messages = _tagged_messages(text)
    # What follows a leading message is the client's advice on how to treat it.
    return "" if messages and _MESSAGE.match(text.lstrip()) else rest, messages


def command_in(text: str) -> str:
    """Returns the slash command that a client wrapped in tags, as it was typed, or ""."""
    if text.lstrip().startswith("<command-") and (name := _inside("command-name", text)):
        return f"/{name.lstrip('/')} {_inside('command-args', text)}".strip()
    return ""


def _parts(text: str) -> Iterator[Part]:
    if opening := _HANDED_OVER.match(text):
        plan, _, feedback = text[opening.end() :].partition(_PLAN_FEEDBACK)
        yield "plan", _AFTER_PLAN.sub("", plan)
        yield from _own_words(_AFTER_PLAN.sub("", feedback))
    elif text.startswith(_EXPANDED_SKILL):
        skill, _, arguments = text.partition(_SKILL_ARGUMENTS)
        yield "pasted", skill
        yield from _own_words(arguments)
    else:
        rest, messages = split_messages(command_in(text) or text)
        yield from _own_words(rest)
        yield from messages


def _own_words(text: str) -> Iterator[Part]:
    done = 0
    while opening := _PASTE.search(text, done):
        closing = _PASTE_END.search(text, opening.end())
        if not closing and not text.startswith("\n", opening.end()):
            break  # Somebody is talking about the tag.
        yield from split_pastes(text[done : opening.start()])
        end, done = closing.span() if closing else (len(text), len(text))
        yield "pasted", text[opening.end() : end]
    yield from split_pastes(text[done:])


def _tagged_messages(text: str) -> tuple[str, list[Part]]:
    kept, messages, unclosed = [], [], set()
    done = at = 0
    while opening := _MESSAGE.search(text, at):
        tag, at = opening[1], opening.end()
        end = -1 if tag in unclosed else text.find(f"</{tag}>", at)
        if end < 0:
            unclosed.add(tag)
            continue
        kept.append(text[done : opening.start()])
        messages.append(_message(_MESSAGE_TAGS[tag], text[at:end].strip()))
        done = at = end + len(f"</{tag}>")
    return "".join(kept) + text[done:], messages


def _message(origin: Origin, body: str) -> Part:
    """Returns the origin and the text to keep for a tagged message.

    Only a notification's summary is kept, because a subagent's report is captured as its own turn.
    """
    if origin == "agent" and not body.startswith('{"type"'):
        return origin, body
    if origin == "scheduled":
        return origin, _inside("instructions", body) or body
    try:
        signal = json.loads(body)  # Such as a teammate's notice that it is idle.
        kind = str(signal.get("type")).replace("_", " ")
        return "notification", str(signal.get("summary") or signal.get("message") or kind)
    except (ValueError, RecursionError, AttributeError):
        return origin, _inside("summary", body) or body


def _inside(tag: str, text: str) -> str:
    inside, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return inside.strip() if closed else ""
