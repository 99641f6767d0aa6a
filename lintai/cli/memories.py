"""Finding, reading and adding memories."""

from contextlib import ExitStack
from functools import cache
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import local_time
from lintai.cli import completers
from lintai.cli.common import AsJson, AsOf, SharedProvider, moment, open_memory
from lintai.cli.forgetting import finish_pending
from lintai.cli.output import is_terminal, print_json, print_table, progress_bar, say, warn
from lintai.cli.results import SHORT_ID, marks, print_conversation, print_memory, print_results
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import json_views
from lintai.memory.lookup import look_up
from lintai.memory.service import MAX_NOTE_BYTES, MIN_ID_PREFIX, MemoryService
from lintai.memory.workspace import answers
from lintai.recall.filters import NO_FILTERS, parse_filters
from lintai.store.storage import unsent_notice

MAX_TOP_K = 100


def long_enough(id: str) -> str:
    if len(id) < MIN_ID_PREFIX:
        raise LintaiError(
            f"{id!r} is too short for an id. Give {MIN_ID_PREFIX} or more characters."
        )
    return id


Id = Annotated[
    str,
    typer.Argument(
        callback=long_enough,
        autocompletion=completers.memories,
        help="A memory's id, or its first four or more characters.",
    ),
]
Branch = Annotated[str | None, typer.Option(metavar="NAME", help="Only from this git branch.")]
File = Annotated[
    str | None, typer.Option(metavar="PATH", help="Only what touched this file or folder.")
]
Session = Annotated[
    str | None,
    typer.Option(
        metavar="ID",
        autocompletion=completers.conversations,
        help="Only from this conversation: its id, or its start.",
    ),
]
Since = Annotated[
    str | None, typer.Option(metavar="TIME", help="Only from then on, such as 2026-03-01 or 7d.")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Only up to then.")]


def search(
    query: Annotated[list[str], typer.Argument(help="Plain words; there is no query syntax.")],
    top_k: Annotated[
        int, typer.Option(min=1, max=MAX_TOP_K, metavar="N", help=f"How many, up to {MAX_TOP_K}.")
    ] = 10,
    corpus: Annotated[answers.Corpus, typer.Option(help="Where to look.")] = "all",
    branch: Branch = None,
    file: File = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    history: Annotated[bool, typer.Option("--history", help="Also what was superseded.")] = False,
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in a terminal too.")] = False,
) -> None:
    """Search the project's memory, documents and code.

    A terminal gets a list to read, best first. A pipe or a file gets JSON.

    Examples:
      lintai search why integer cents
      lintai search --corpus memory --as-of 2026-03-01 timeout
      lintai search --branch fix/refunds --since 2w rounding
      lintai search '#186'  # the conversations behind a PR, ticket or commit
      lintai search refunds | jq -r '.results[].id'
    """
    filters = parse_filters(branch, file, session, since, until)
    memory, text = _opened(provider), " ".join(query)
    with ExitStack() as shown:
        # Most searches index nothing, and show no bar.
        bar = cache(lambda: shown.enter_context(progress_bar("Indexing the workspace")))
        answer = answers.search(
            memory, text, top_k, corpus, moment(as_of), history, lambda *done: bar()(*done), filters
        )
    (print_results if is_terminal() and not as_json else print_json)(answer)


def list_(
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="How many.")] = 20,
    branch: Branch = None,
    file: File = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """List the latest memories, newest first.

    Examples:
      lintai list
      lintai list --file shop/cart.py --limit 100 --json
    """
    filters = parse_filters(branch, file, session, since, until)
    memory = _opened(provider)
    found = memory.recent(limit, filters)
    previews: list[json_views.Json] = [
        json_views.preview(each)
        | {"pinned": each.pinned, "superseded_by": each.superseded_by or None}
        for each in found
    ]
    if as_json:
        print_json({"memories": previews})
    elif not found and filters != NO_FILTERS:
        say("No memory passes these filters.")
    elif not found:
        how = "`lintai import` reads past conversations; `lintai remember` adds one."
        say(f"No memories yet. {how}")
    else:
        length = SHORT_ID if is_terminal() else None
        rows = [
            (d.id[:length], local_time(d.at), ", ".join([d.concept, *marks(p)]), p["preview"])
            for d, p in zip(found, previews, strict=True)
        ]
        print_table(rows, ("ID", "WHEN", "KIND", "TEXT"), cut=True)


def show(
    id: Annotated[
        str,
        typer.Argument(
            autocompletion=completers.memories,
            help="A memory's or a conversation's id, or its first four or more characters.",
        ),
    ],
    page: Annotated[
        int, typer.Option(min=1, max=10**9, metavar="N", help="Which page of an outline.")
    ] = 1,
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Print one whole memory, or the outline of a conversation and the command that resumes it.

    Examples:
      lintai show 96da
      lintai show 5b1c07e2 --page 2
    """
    view = look_up(_opened(provider), long_enough(id), page)
    if as_json:
        print_json(view)
    else:
        (print_conversation if "outline" in view else print_memory)(view)


def remember(
    text: Annotated[list[str], typer.Argument(help="The note, or - to read it from stdin.")],
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Add a note of up to 64 kB, which later conversations are told of. Secrets are redacted.

    Examples:
      lintai remember 'Money is kept as integer cents.'
      lintai remember - < notes.md
    """
    memory = _opened(provider)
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


def _opened(provider: str) -> MemoryService:
    memory = open_memory(provider)
    finish_pending(memory)
    return memory
