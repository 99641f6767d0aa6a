"""Cleans text for storage, and shortens it to a size in bytes.

The report script runs without an installation, so this may import only the standard library.
"""

import re

GAP = "\n[…]\n"

# A longer query, such as a pasted log, is cut to its start and end, which show its topic.
QUERY_BYTES = 4000

# Most text needs neither pattern, so `re` compiles them on first use.
_CONTROL = (
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
    r"(?:(?<=\x1b)\[[0-9;?]{0,32}[A-Za-z])?"  # The rest of an escape sequence.
)
_PLAIN_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))
_SURROGATE = "[\ud800-\udfff]"


def printable(text: str) -> str:
    """Removes control sequences and invisible tag characters, and replaces lone surrogates."""
    if _is_printable(text):
        return text
    text = re.sub(_CONTROL, "", text.replace("\r\n", "\n").replace("\r", "\n"))
    return text if text.isascii() else re.sub(_SURROGATE, "\ufffd", text)


def _is_printable(text: str) -> bool:
    """For speed, this drops plain ASCII first and checks only the rest, which is usually short."""
    rest = text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII)
    return rest.decode(errors="surrogatepass").isprintable()


def byte_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def head_and_tail(text: str, limit: int) -> str:
    """Returns the text's start and end, at most `limit` bytes, cut between lines or words."""
    if byte_size(text) <= limit:
        return text
    room = limit - byte_size(GAP)
    if room < 2:
        return _opening(text, limit)
    head_bytes = room * 3 // 5
    head = _opening(text, head_bytes)
    tail = text[-room:].encode(errors="replace")[head_bytes - room :].decode(errors="ignore")
    for mark in ("\n", " "):
        if (at := head.rfind(mark, len(head) * 3 // 4)) > 0:
            head = head[:at]
            break
    for mark in ("\n", " "):
        if (at := tail.find(mark, 0, len(tail) // 4)) >= 0:
            tail = tail[at + 1 :]
            break
    return head.rstrip() + GAP + tail.lstrip()


def as_query(text: str) -> str:
    return printable(head_and_tail(text, QUERY_BYTES))


def one_row(text: str, limit: int) -> str:
    """Returns the text's start as one line of at most `limit` bytes."""
    text = " ".join(text.split())
    return text if byte_size(text) <= limit else _opening(text, limit - byte_size("…")) + "…"


def _opening(text: str, size: int) -> str:
    return text[: max(size, 0)].encode(errors="replace")[:size].decode(errors="ignore")
