"""Separates what the user typed from what Codex sends in the user's name."""

import re

from lintai_projections.language.patterns import lazy_pattern

# Each of these tags fills a whole part of a message.
_WRAPPED = lazy_pattern(
    r"<(environment_context|user_instructions|user_shell_command|user_action|turn_aborted|skill|"
    r"subagent_notification|hook_prompt|goal_context|send_user_message_question_reply|"
    r"in-app-browser-context|codex_[a-z_]{1,30})(?: [^<>\n]{0,300})?>"
)
_IMAGE_LABEL = lazy_pattern(r"</?image(?: name=[^<>\n]{0,300})?>")
_GENERATED = (
    "# AGENTS.md instructions for ",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via ",
    "Warning: The maximum number of unified exec processes",
)
# An IDE or the desktop app puts open tabs, the selection and attached files before the request.
_CONTEXT = lazy_pattern(
    r"# (?:Context from my IDE setup|Files (?:mentioned|pasted) by the user|In app browser"
    r"|Selected text|Chrome tabs):|<[a-z-]{1,40}-context[ >]"
)
_REQUEST = lazy_pattern(r"^## My request(?: for Codex)?:", re.M)


def typed_text(text: str) -> str:
    text = text.strip()
    if _CONTEXT.match(text):
        text = _REQUEST.split(text)[-1].strip()
    opening = _WRAPPED.match(text)
    is_wrapped = opening and text.endswith(f"</{opening[1]}>")
    return "" if is_wrapped or text.startswith(_GENERATED) or _IMAGE_LABEL.fullmatch(text) else text
