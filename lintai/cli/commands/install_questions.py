"""The questions that `lintai install` asks in a terminal."""

from contextlib import suppress

import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli.output import say
from lintai.clients import DEFAULT_PROVIDER, PROVIDERS
from lintai.clients.wiring.interface import Options
from lintai.memory.service import MemoryService
from lintai.setup.client import Client
from lintai.store import known_projects


def ask_clients(memory: MemoryService, options: Options) -> tuple[list[Client], list[Client]]:
    """Returns the accepted and the declined clients. An installed client needs no question."""
    every = [Client(memory.for_provider(provider), options) for provider in PROVIDERS]
    found = [client for client in every if client.is_on_machine()]
    if not found:
        say("No agent client was found on this machine. Name one with `--provider`.")
        found = [client for client in every if client.provider == DEFAULT_PROVIDER]
    accepted, declined = list[Client](), list[Client]()
    for client in found:
        question = f"Give {client.title} memory in this project?"
        is_wanted = _is_set_up(client) or typer.confirm(question, default=True)
        (accepted if is_wanted else declined).append(client)
    return accepted, declined


def ask_import(chosen: list[Client]) -> bool:
    """Asks only at a client's first install in the project."""
    new = (client for client in chosen if not _is_set_up(client))
    count = sum(not t.subagent for c in new for t in c.wiring.transcripts(c.memory.project))
    question = f"Import {counted(count, 'past conversation')} of this project?"
    return bool(count) and typer.confirm(question, default=True)


def ask_allow_tools(chosen: list[Client]) -> bool:
    asking = " and ".join(client.title for client in chosen if client.can_allow_tools())
    question = f"Let {asking} search and read memory without asking you?"
    return bool(asking) and typer.confirm(question, default=True)


def _is_set_up(client: Client) -> bool:
    memory = client.memory
    with suppress(LintaiError):
        profiles = known_projects.profiles_of(client.provider, memory.project, memory.store.node)
        return bool(profiles) and memory.store.exists() and client.is_installed_here()
    return False
