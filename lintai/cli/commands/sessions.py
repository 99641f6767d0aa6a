"""`lintai sessions`, which lists, shows and promotes recordings."""

from typing import Annotated

import msgspec
import typer

from lintai.base.times import parse_time
from lintai.base.wording import counted, local_time
from lintai.cli import completers
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson, DryRun
from lintai.cli.output import print_json, print_table, say
from lintai.clients import DEFAULT_PROVIDER, adapter_for
from lintai.evaluation.recordings import promotion, recorded_sessions, step_rows
from lintai.evaluation.recordings.recorded_sessions import Session
from lintai.memory.service import MemoryService
from lintai_projections.files.manifest import Json, line

SessionArgument = Annotated[
    str,
    typer.Argument(
        metavar="SESSION",
        autocompletion=completers.recordings,
        help="A recording's id, a prefix of it, or its folder.",
    ),
]
AnyProvider = Annotated[
    str | None,
    typer.Option(
        "--provider",
        metavar="P",
        autocompletion=completers.providers,
        help="Only this client's recordings.",
    ),
]


def open_session(name: str, provider: str | None) -> tuple[MemoryService, Session]:
    session = recorded_sessions.find(
        open_memory(provider or DEFAULT_PROVIDER).store, name, provider
    )
    return open_memory(session.provider), session


def list_(provider: AnyProvider = None, as_json: AsJson = False) -> None:
    """List the project's recordings, newest first.

    Examples:
      lintai sessions list
    """
    found = recorded_sessions.manifests(open_memory(provider or DEFAULT_PROVIDER).store, provider)
    if as_json:
        print_json(found)
    elif found:
        print_table(list(map(_row, found)), ("SESSION", "CLIENT", "STARTED", "TURNS", "STATE"))
    else:
        say("There are no recordings yet. `lintai record start` records the next conversation.")


def show(
    session: SessionArgument,
    full: Annotated[bool, typer.Option("--full", help="Print each step's whole text.")] = False,
    provider: AnyProvider = None,
    as_json: AsJson = False,
) -> None:
    """Show a recording, step by step.

    Examples:
      lintai sessions show 5b1c --full
    """
    memory, found = open_session(session, provider)
    facts = found.manifest
    if as_json:
        print_json({"manifest": facts, "events": [line(step) for _, step in found.events]})
        return
    rows = [
        ("Session", ", ".join(filter(None, (found.id, step_rows.origin(facts))))),
        ("Client", f"{adapter_for(memory.provider).title} {facts['client_version'] or ''}"),
        ("Model", ", ".join(facts["models"])),
        ("Checkout", f"{facts['branch'] or ''} {(facts['revision'] or '')[:12]}".strip()),
        ("Started", local_time(parse_time(facts["started"]))),
        ("State", step_rows.state(facts)),
        ("Folder", facts["folder"] or "none: another program's files are in the way"),
    ]
    print_table([row for row in rows if row[1]])
    say()
    for row in step_rows.rows(found, full):
        say(row)


def promote(
    session: SessionArgument,
    provider: AnyProvider = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Store each recorded turn that is not in memory yet.

    Examples:
      lintai sessions promote 5b1c --dry-run
    """
    done = promotion.promote(*open_session(session, provider), dry_run)
    if as_json:
        print_json(msgspec.to_builtins(done) | {"dry_run": dry_run})
        return
    say(
        f"{'Would promote' if dry_run else 'Promoted'} {counted(len(done.promoted), 'turn')}; "
        f"{done.already_present} already in memory, {done.without_content} without content."
    )


def _row(facts: Json) -> tuple[str, ...]:
    state = "; ".join(filter(None, (step_rows.state(facts), step_rows.origin(facts))))
    started = local_time(parse_time(facts["started"]))
    return facts["session_id"], facts["provider"], started, str(facts["turns"]), state
