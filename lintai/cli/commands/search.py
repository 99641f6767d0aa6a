"""`lintai search`."""

from contextlib import ExitStack
from functools import cache
from typing import Annotated

import typer

from lintai.cli.maintenance import open_and_maintain
from lintai.cli.memory_printing import print_results
from lintai.cli.options import (
    AsOf,
    Branch,
    File,
    Session,
    SharedProvider,
    Since,
    Until,
    parse_as_of,
)
from lintai.cli.output import is_terminal, print_json, progress_bar
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.workspace import answers
from lintai.recall.filters import parse_filters

MAX_TOP_K = 100


def search(
    query: Annotated[list[str], typer.Argument(help="Plain words; there is no query syntax.")],
    top_k: Annotated[
        int, typer.Option(min=1, max=MAX_TOP_K, metavar="N", help="How many results.")
    ] = 10,
    corpus: Annotated[answers.Corpus, typer.Option(help="Where to look.")] = "all",
    branch: Branch = None,
    file: File = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    history: Annotated[
        bool, typer.Option("--history", help="Include superseded memories.")
    ] = False,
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
    memory, text = open_and_maintain(provider).by_time_said(), " ".join(query)
    with ExitStack() as shown:
        # Most searches index nothing, and show no bar.
        bar = cache(lambda: shown.enter_context(progress_bar("Indexing the workspace")))
        answer = answers.search(
            memory,
            text,
            top_k,
            corpus,
            parse_as_of(as_of),
            history,
            lambda *done: bar()(*done),
            filters,
        )
    (print_results if is_terminal() and not as_json else print_json)(answer)
