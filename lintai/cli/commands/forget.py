"""`lintai forget`."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.wording import counted, local_time
from lintai.cli import completers
from lintai.cli.opening import open_index
from lintai.cli.options import AsJson, Index
from lintai.cli.output import print_json, print_table, progress_bar, say, warn
from lintai.memory.forgetting import Item, Outcome, Selection, clean_up, hide, select
from lintai.memory.forgetting.near_duplicates import copies_elsewhere, near_duplicates
from lintai.memory.forgetting.traces import Traces, find_traces
from lintai.memory.service import MemoryService

MAX_LISTED = 40


def forget(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID",
            autocompletion=completers.memories,
            help="Memories' ids, or prefixes of them.",
        ),
    ] = None,
    matching: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Everything that contains this text, ignoring case."),
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            autocompletion=completers.conversations,
            help="A conversation, with its recording.",
        ),
    ] = None,
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Unpinned memories older than this, such as 90d."),
    ] = None,
    all_scopes: Annotated[bool, typer.Option("--all-scopes", help="Look in every scope.")] = False,
    index: Index = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Erase without asking.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase memories permanently.

    It lists them first, and asks in a terminal. Elsewhere it erases only with --yes. If you give
    several conditions, a memory must meet them all.

    Examples:
      lintai forget 96da
      lintai forget --matching 'Project Zanzibar'
      lintai forget --older-than 6mo --yes
    """
    _check_arguments(
        ids, {"--matching": matching, "--session": session, "--older-than": older_than}
    )
    memory = open_index(index)
    age = times.parse_age(older_than) if older_than else 0

    def selected(everywhere: bool, with_unread: bool = False) -> Selection:
        return select(
            memory,
            ids=ids or (),
            matching=matching or "",
            session=session or "",
            older_than_ms=age,
            all_scopes=everywhere,
            with_unread=with_unread,
        )

    selection = selected(all_scopes, with_unread=True)
    # The user must be warned if the text will remain in other scopes.
    if all_scopes:
        elsewhere = 0
    else:
        elsewhere = (
            selected(True).count_outside(memory.scope)
            if matching
            else copies_elsewhere(memory, selection)
        )
    repeats = [] if matching or older_than else near_duplicates(memory, selection)
    missing = [f"Memory {id[:40]!r}" for id in selection.not_found]
    if session and not (selection.items or matching or older_than):
        missing = [f"Session {session[:40]!r}"]
    if not (as_json or missing or yes):
        _preview(selection.items, all_scopes)
        if repeats:
            say("These other memories seem to contain the same text, and would stay:")
            _preview(repeats, all_scopes)
    is_confirmed = not missing and (yes or (not as_json and _confirms(selection)))
    removed = hide(memory, selection) if is_confirmed else None
    if not (as_json or missing):
        _print_outcome(selection, removed, elsewhere, _remaining_copies_notice(memory))
        _print_near_duplicates(repeats, all_scopes, index)
        sys.stdout.flush()
    outcome = None
    if removed is not None:
        with progress_bar("Cleaning up") as advance:
            outcome = clean_up(memory, removed, advance)
    is_done = bool(outcome and outcome.purged) or bool(matching and not selection.items)
    traces = find_traces(memory, selection) if is_done else Traces()
    if as_json:
        left = {
            "note": _remaining_copies_notice(memory),
            "left_in_files": list(map(str, traces.files)),
        }
        print_json(_json_report(selection, outcome, elsewhere, repeats) | left)
    elif traces.files and not missing:
        say(traces.warning())
    if (shared := memory.store.shared) and (error := shared.outbox.last_failure().message):
        warn(f"Your team's latest memories were not searched: {error}")
    if missing:
        raise LintaiError(
            f"{', '.join(missing)} was not found, so nothing was erased. See `lintai list`."
        )
    if outcome and not outcome.purged:
        raise LintaiError(
            f"The text is now hidden, but files may still contain it: {outcome.reason} "
            "The next lintai command or server finishes the cleanup."
        )


def _check_arguments(ids: list[str] | None, conditions: dict[str, str | None]) -> None:
    given = {name: value for name, value in conditions.items() if value is not None}
    if blank := [name for name, value in given.items() if not value.strip()]:
        raise LintaiError(f"{blank[0]} is empty. Give it a value, or leave it out.")
    if bool(ids) == bool(given):
        raise LintaiError(
            "Say what to forget: either ids, or any of --matching, --session and --older-than."
        )


def _preview(items: Sequence[Item], with_scopes: bool) -> None:
    # A conversation's recorded steps must not push its memories out of the list.
    listed = sorted(items, key=lambda item: item.kind == "recording")[:MAX_LISTED]
    rows = [
        (
            item.id[:16],
            *([item.scope] if with_scopes else []),
            local_time(item.at),
            item.kind + (", pinned" if item.pinned else ""),
            item.preview,
        )
        for item in listed
    ]
    print_table(rows, cut=True)
    if len(items) > MAX_LISTED:
        say(f"… and {len(items) - MAX_LISTED:,} more; --json lists all.")


def _confirms(selection: Selection) -> bool:
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    question = f"Erase {counted(selection.count, 'item')} for good?"
    return bool(selection.items) and is_terminal and typer.confirm(question)


def _remaining_copies_notice(memory: MemoryService) -> str:
    """Returns a notice of the places from which lintai cannot erase the text."""
    source = (
        "Your application's own records may still hold the text"
        if memory.store.of_users
        else "The client's own transcript still holds the text"
    )
    database = ", and PostgreSQL's write-ahead log for a while" if memory.store.storage else ""
    return (
        f"{source}, as do earlier exports and backups{database}. "
        "If it is a live secret, replace it."
    )


def _print_outcome(selection: Selection, removed: int | None, elsewhere: int, remains: str) -> None:
    if not selection.items:
        say("Nothing matches.")
    elif removed is None:
        say(f"Nothing was erased. Add --yes to erase {counted(selection.count, 'item')} for good.")
    else:
        say(f"Forgot {counted(removed, 'item')}. {remains}")
    if elsewhere:
        say(f"It is also in {counted(elsewhere, 'item')} of other scopes. Use --all-scopes.")


def _print_near_duplicates(repeats: list[Item], all_scopes: bool, index: Path | None) -> None:
    if repeats:
        options = ["--all-scopes"] * all_scopes + (["--index", str(index)] if index else [])
        command = shlex.join(["lintai", "forget", *(i.id for i in repeats[:MAX_LISTED]), *options])
        say(f"The same text seems to be in {counted(len(repeats), 'other item')}. See: {command}")
        say("To erase everything that contains a certain word, use --matching WORD.")


def _json_report(
    selection: Selection, outcome: Outcome | None, elsewhere: int, repeats: list[Item]
) -> dict[str, object]:
    return {
        "dry_run": outcome is None,
        "matched": selection.count,
        "removed": outcome.removed if outcome else 0,
        "purged": bool(outcome and outcome.purged),
        "not_found": selection.not_found,
        "in_other_scopes": elsewhere,
        "items": [item.as_json(with_text=not outcome) for item in selection.items],
        "repeated_in": [item.as_json(with_text=not outcome) for item in repeats],
    }
