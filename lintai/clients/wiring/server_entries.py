"""Finds, adds and removes lintai's entry in a JSON settings file's `mcpServers`."""

from collections.abc import Callable, Iterator
from typing import Any

from lintai.base.file_edits import Edit
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.wiring import command_lines
from lintai.clients.wiring.interface import SERVER_NAME

DISPLACED = f"Replaced another `{SERVER_NAME}` server. `lintai uninstall` restores it."


def server_in(table: object) -> dict[str, Any] | None:
    for key in ("mcpServers", SERVER_NAME):
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def add(file: JsonFile, entry: dict[str, Any]) -> Iterator[str]:
    """Adds or updates lintai's entry, and yields notes for the user."""
    servers = file.section("mcpServers", create=True)
    present = servers.get(SERVER_NAME)
    if command_lines.is_our_server(present):  # The user may have added a scope or variables.
        entry = {**present, "command": entry["command"]}
    elif present is not None:
        yield DISPLACED
    servers[SERVER_NAME] = entry


def remove(file: JsonFile, found: JsonFile | None = None) -> None:
    """Removes lintai's entry, and restores any server of the same name that it replaced.

    `found` is the file as it was before `install`.
    """
    if not command_lines.is_our_server(server_in(file.data)):
        return
    if displaced := found and server_in(found.data):
        file.data["mcpServers"][SERVER_NAME] = displaced
    else:
        del file.data["mcpServers"][SERVER_NAME]
        file.drop_if_empty("mcpServers")


def removal(file: JsonFile, also: Callable[[JsonFile], None] = lambda _file: None) -> Edit:
    """Plans the uninstall from a file. `also` removes lintai's other entries from it."""

    def remove_all(copy: JsonFile) -> None:
        remove(copy)
        also(copy)

    remove(file, found := file.without(remove_all))
    also(file)
    return file.removal(found)
