"""Extracts the text from a message in the format of OpenAI's or Anthropic's API."""

from lintai.base.errors import Refused
from lintai.tenants.schemas import MAX_CONTENT_CHARS, Message

# Other roles carry instructions or a tool's output, which nobody said in the conversation.
SPOKEN_ROLES = ("user", "assistant")
TEXT_TYPES = ("text", "input_text", "output_text")


def spoken_text(message: Message, field: str) -> tuple[str, int]:
    """Returns what the user or the assistant said, and the number of parts that are not text.

    The text is empty if the message is to be skipped.
    """
    if message.role not in SPOKEN_ROLES or message.content is None:
        return "", 0
    parts = [message.content] if isinstance(message.content, str) else message.content
    texts = []
    for index, part in enumerate(parts):
        if isinstance(part, str):
            texts.append(part)
        elif not isinstance(part.get("type"), str):
            at = f"{field}[{index}].type"
            raise Refused(f"{at}: Expected a string, such as `text`.", at)
        elif part["type"] in TEXT_TYPES:
            if not isinstance(part.get("text"), str):
                at = f"{field}[{index}].text"
                raise Refused(f"{at}: Expected a string.", at)
            texts.append(part["text"])
    text = "\n\n".join(own for own in texts if own and not own.isspace())
    if len(text) > MAX_CONTENT_CHARS:
        raise Refused(f"{field}: Longer than {MAX_CONTENT_CHARS:,} characters. Split it.", field)
    return text, len(parts) - len(texts) if text else 0
