"""The input and the output of a check, and the wrapper that turns its errors into findings."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from lintai.base.errors import LintaiError
from lintai.base.project import find_project
from lintai.clients import DEFAULT_PROVIDER, PROVIDERS, adapter_for
from lintai.clients.wiring.interface import Options
from lintai.memory.error_reporting import explain
from lintai.memory.service import MemoryService
from lintai.setup.doctor.activity import History, read_history

T = TypeVar("T")


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "note", "problem"]
    message: str
    remedy: str = ""
    provider: str = ""  # Empty if it is about the project.
    is_error: bool = False  # It came from an exception, which another check may raise too.


class CheckContext:
    def __init__(self, memory: MemoryService, provider: str | None, options: Options) -> None:
        """If `provider` is None, every installed client is checked."""
        self.memory = memory
        self.provider = provider
        self.providers = (provider,) if provider else PROVIDERS
        self.options = options

    @cached_property
    def history(self) -> History:
        """Reads the whole log, once."""
        store = self.memory.store
        return read_history(store.log) if store.exists() else History(0, {})

    def usual_provider(self) -> str:
        """Returns the first provider that has the MCP server configured, or else the first."""
        for provider in self.providers:
            with suppress(LintaiError):
                wiring = adapter_for(provider).wiring()
                if wiring.configured_server(self.memory.project, self.options):
                    return provider
        return self.providers[0]

    def command(self, name: str, provider: str = DEFAULT_PROVIDER, *flags: str | Path) -> str:
        """Formats a lintai command for a remedy, so that it works from the current folder."""
        words: list[str | Path] = ["lintai", "-C", self.memory.project.checkout]
        with suppress(OSError):
            if find_project().checkout == self.memory.project.checkout:
                words = ["lintai"]
        words += [name, *(() if provider == DEFAULT_PROVIDER else ("--provider", provider)), *flags]
        return f"`{shlex.join(map(str, words))}`"


def guarded(name: str, check: Callable[[T], Iterable[Finding]], subject: T) -> Iterator[Finding]:
    try:
        yield from check(subject)
    except Exception as error:
        if (line := explain(error)) is None:
            raise
        cause, stop, remedy = line.rpartition(". ")
        cause, remedy = (f"{cause}.", remedy) if stop else (line, "Fix that, and try again.")
        yield Finding(name, "problem", cause, remedy, is_error=True)
