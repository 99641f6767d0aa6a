"""`lintai handoff`."""

from typing import Annotated

import typer

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.text import printable
from lintai.capture.record.stamps import branch_name
from lintai.cli.maintenance import open_and_maintain, run_maintenance
from lintai.cli.options import AsJson, SharedProvider
from lintai.cli.output import print_json, say
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import json_views
from lintai.recall.handoff import handoff as handoff_of


def handoff(
    work: Annotated[
        str,
        typer.Argument(
            help="A branch, a conversation's id, a PR, a ticket or a commit. Default: this branch."
        ),
    ] = "",
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Print what was asked, where the work stands and what is left to do, as Markdown.

    Examples:
      lintai handoff
      lintai handoff fix/refunds > HANDOFF.md
      lintai handoff '#186'
    """
    memory = open_and_maintain(provider)
    run_maintenance(memory)
    branch = branch_name(git.head(memory.project).branch, memory.redact)
    target = printable(work).strip() or branch
    found = memory.read(
        lambda read_model, scope: handoff_of(read_model.db, scope.number, target), None
    )
    if found is None and not target:
        raise LintaiError("Memory has no conversation yet. `lintai import` reads past ones.")
    if found is None:
        raise LintaiError(
            f"Memory has no work on {target[:80]!r}. Name a branch, a conversation's whole id, "
            "a PR, a ticket or a commit. `lintai list` shows what there is."
        )
    latest = found.conversations[0]
    resume = json_views.resume_command(latest.last)
    if not as_json:
        say(found.markdown(resume))
        return
    print_json(
        {
            "title": found.title() or None,
            "branch": latest.branch or None,
            "session_ids": list(dict.fromkeys(own.last.session for own in found.conversations)),
            "resume": resume,
            "text": found.markdown(resume),
        }
    )
