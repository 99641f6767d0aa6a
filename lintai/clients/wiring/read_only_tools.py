"""The tools that `install --allow-tools` lets a client call without asking."""

from pathlib import Path

import msgspec

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, read_bytes, state_folder
from lintai_events.event import digest

# Named one by one, so that a tool which a later release adds is never allowed by accident.
READ_ONLY_TOOLS = (
    "search",
    "get_memory",
    "list_memories",
    "info",
    "lint_ai_status",
    "memory.recall",
    "memory.list_scopes",
    "memory.status",
    "memory.scratchpad_grep",
)


class Grants:
    """A record of the permission rules that lintai added to a settings file.

    It is kept in lintai's state folder, because in the settings file they look the same as the
    user's own rules.
    """

    def __init__(self, settings: Path) -> None:
        self._path = state_folder() / "grants" / f"{digest(bytes(settings.resolve()).hex())}.json"
        self._before = read_bytes(self._path)
        try:
            self.rules = msgspec.json.decode(self._before or b"[]", type=list[str])
        except msgspec.DecodeError as error:
            raise LintaiError(f"{self._path} is damaged. Delete it and try again.") from error

    def edit(self, rules: list[str]) -> Edit:
        content = msgspec.json.encode(list(dict.fromkeys(rules))) if rules else None
        return Edit(self._path, self._before, content, private=True)
