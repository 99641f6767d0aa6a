"""`lintai remember`."""

from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.cli.maintenance import open_and_maintain
from lintai.cli.options import AsJson, SharedProvider
from lintai.cli.output import print_json, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import json_views
from lintai.memory.service import MAX_NOTE_BYTES
from lintai.store.storage import unsent_notice


def remember(
    text: Annotated[list[str], typer.Argument(help="The note, or - to read it from stdin.")],
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Add a note of up to 64 kB, which later conversations can recall. Secrets are redacted.

    Examples:
      lintai remember 'Money is kept as integer cents.'
      lintai remember - < notes.md
    """
    memory = open_and_maintain(provider)
    if text == ["-"]:
        try:
            with open(0, encoding="utf-8-sig", closefd=False) as stdin:
                text = [stdin.read(MAX_NOTE_BYTES + 1)]
        except UnicodeDecodeError as error:
            raise LintaiError("The note on stdin is not UTF-8. Convert it first.") from error
    document = memory.remember(" ".join(text))
    hidden = memory.redact.count
    if as_json:
        print_json(json_views.memory(document, memory.project) | {"redactions": hidden})
    else:
        say(f"Remembered as {document.id}." + (f" Redacted: {hidden}." if hidden else ""))
    if notice := unsent_notice(memory.store.shared):
        warn(notice)
