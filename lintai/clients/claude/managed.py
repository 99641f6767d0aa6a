"""The managed settings with which an organisation keeps a user's hooks from running."""

from collections.abc import Iterator
from pathlib import Path

from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.wiring import managed_settings
from lintai.clients.wiring.interface import Obstacle, every_hook
from lintai.clients.wiring.managed_settings import Managed


def settings(home: Path) -> list[Managed]:
    """Returns the managed settings from the first source that has any.

    The order is the organisation's server, a device profile, then the files.
    """
    folder = managed_settings.folder("claude-code", "ClaudeCode")
    drop_ins = sorted(folder.glob("managed-settings.d/[!.]*.json"))
    return (
        list(managed_settings.read(_parse, home / "remote-settings.json"))
        or managed_settings.preferences("com.anthropic.claudecode")[-1:]
        or list(managed_settings.read(_parse, folder / "managed-settings.json", *drop_ins))
    )


def obstacles(files: list[Managed]) -> Iterator[Obstacle]:
    """Reports the settings that block hooks. A later file overrides an earlier one."""
    for key in ("allowManagedHooksOnly", "strictPluginOnlyCustomization"):
        for path, data in [file for file in files if key in file.data][-1:]:
            if data[key] is True or (isinstance(data[key], list) and "hooks" in data[key]):
                problem = f"{path} sets {key}, so nothing is captured."
                yield Obstacle(problem, managed_settings.REMEDY, stops=every_hook)


def _parse(path: Path) -> object:
    return JsonFile(path).data
