"""Reads a whole transcript into redacted turns.

This is most of an import's work. It needs no log, so worker processes can do it.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lintai.capture.entries import Translate
from lintai.capture.record.checkout import Checkout
from lintai.capture.record.contents import Contents, contents_of
from lintai.capture.record.earlier_secrets import EarlierSecrets
from lintai.capture.record.forgotten_text import only_forgets
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn
from lintai.capture.turns.turn_reader import Reader

BUFFER_BYTES = 128 * 1024


class Transcript(Struct, frozen=True):
    path: Path
    subagent: str = ""


class PastTurn(Struct, frozen=True):
    transcript: Transcript
    turn: Turn  # Without its texts and calls, unless it erased memories.
    contents: Contents | None
    redactions: int
    end: int  # How many bytes of the file have been read.


class FileRead(Struct, frozen=True):
    """Follows a transcript's last turn. The fields are those of `Reader`."""

    transcript: Transcript
    end: int = 0
    has_turns: bool = False
    unreadable: int = 0
    first_unreadable: int = 0
    too_long: int = 0
    is_cut: bool = False
    is_document: bool = False
    error: str = ""  # Why the file could not be read.


class PastReader:
    def __init__(self, translate: Translate, redact: Redactor, checkout: Path) -> None:
        self._translate, self._redact, self._checkout = translate, redact, Checkout(checkout)

    def __reduce__(self) -> tuple[object, ...]:
        """Leaves the caches behind when the reader is sent to a worker process."""
        return PastReader, (self._translate, self._redact, self._checkout.path)

    def read(self, transcript: Transcript) -> Iterator[PastTurn | FileRead]:
        try:
            yield from self._read(transcript)
        except OSError as error:
            yield FileRead(transcript, error=str(error.strerror))

    def _read(self, transcript: Transcript) -> Iterator[PastTurn | FileRead]:
        # With a redactor of its own, a file's count is the same whichever process reads it.
        path, redact = transcript.path, self._redact.fresh()
        secrets = EarlierSecrets(redact)
        with path.open("rb", buffering=BUFFER_BYTES) as file:
            written = path.stat().st_mtime_ns // 1_000_000
            reader = Reader(file, self._translate, 0, written, bool(transcript.subagent))
            for turn in _with_last(reader):
                secrets.pass_on(turn)
                before, contents = redact.count, None
                if not only_forgets(turn):
                    contents = contents_of(turn, redact, self._checkout, transcript.subagent)
                yield PastTurn(transcript, _bare(turn), contents, redact.count - before, reader.end)
        yield FileRead(
            transcript,
            end=reader.end,
            has_turns=reader.last is not None,
            unreadable=reader.unreadable,
            first_unreadable=reader.first_unreadable,
            too_long=reader.too_long,
            is_cut=reader.is_cut,
            is_document=reader.is_document,
        )


def _with_last(reader: Reader) -> Iterator[Turn]:
    yield from reader
    if reader.last:
        yield reader.last


def _bare(turn: Turn) -> Turn:
    if turn.forgets:
        return turn
    return Turn(replace(turn.prompt, text=""), turn.offset, turn.began, turn.ended, turn.is_dated)
