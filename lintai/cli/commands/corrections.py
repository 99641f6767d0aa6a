"""`lintai pin`, `unpin` and `supersede`, with which the user overrules what is recalled."""

from typing import Annotated

import typer

from lintai.cli import completers
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson, Id, SharedProvider, check_id_length
from lintai.cli.output import print_json, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.lookup import memory_view
from lintai.memory.service import MemoryService
from lintai.memory.status import pins_notice
from lintai_projections.folds.documents import Document


def pin(id: Id, provider: SharedProvider = DEFAULT_PROVIDER, as_json: AsJson = False) -> None:
    """Mark a memory as still true, and put it in every briefing.

    Examples:
      lintai pin 96da
    """
    memory = open_memory(provider)
    document = memory.pin(id)
    _report(memory, document, f"Pinned {document.id}.", as_json)
    if notice := pins_notice(memory):
        warn(notice)


def unpin(id: Id, provider: SharedProvider = DEFAULT_PROVIDER, as_json: AsJson = False) -> None:
    """Treat a pinned memory like any other again.

    Examples:
      lintai unpin 96da
    """
    memory = open_memory(provider)
    document = memory.pin(id, pinned=False)
    _report(memory, document, f"Unpinned {document.id}.", as_json)


def supersede(
    old: Annotated[
        str,
        typer.Argument(
            callback=check_id_length,
            autocompletion=completers.memories,
            help="The memory that is outdated.",
        ),
    ],
    new: Annotated[
        str,
        typer.Argument(
            callback=check_id_length,
            autocompletion=completers.memories,
            help="The memory that replaces it.",
        ),
    ],
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Recall NEW wherever OLD would have been.

    Examples:
      lintai supersede 96da 636e
    """
    memory = open_memory(provider)
    document = memory.supersede(old, new)
    _report(memory, document, f"{document.id} is superseded by {document.superseded_by}.", as_json)


def _report(memory: MemoryService, document: Document, message: str, as_json: bool) -> None:
    if as_json:
        print_json(memory_view(memory, document))
    else:
        say(message)
