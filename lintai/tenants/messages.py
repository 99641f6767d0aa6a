"""The text of a message, in the shapes that OpenAI's and Anthropic's APIs give it."""

from lintai.base.errors import Refused
from lintai.tenants.schemas import MAX_CONTENT_CHARS, Message

# The other roles instruct the model or carry a tool's output. Nobody said that in the conversation.
SPOKEN_ROLES = ("user", "assistant")
TEXT_TYPES = ("text", "input_text", "output_text")


def spoken_text(message: Message, field: str) -> tuple[str, int]:
    """What the user or the assistant said, and how many other parts stood beside it.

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
