"""The `remember` tool, which saves a rule that the user stated."""

from pydantic import Field

from lintai.memory.json_views import Json
from lintai.memory.rules import quoting
from lintai.memory.rules.announcing import SHORT_ID
from lintai.memory.service import MemoryService
from lintai.servers.mcp.tool import Input, Tool
from lintai_projections.folds.rules import Rule

MAX_QUOTE_CHARS = 2000


class Remember(Input):
    rule: str = Field(description="One clear sentence")
    quote: str = Field(max_length=MAX_QUOTE_CHARS, description="The user's exact words")


def _remember(memory: MemoryService, given: Remember) -> Json:
    return saved(*quoting.remember(memory, given.rule, given.quote))


def saved(rule: Rule, reason: str) -> Json:
    if rule.is_active:
        return {"id": rule.id, "status": "saved"}
    command = f"lintai rules accept {rule.id[:SHORT_ID]}"
    note = f"{reason} It has no effect unless the user runs `{command}` in their own terminal."
    return {"id": rule.id, "status": "waiting", "note": note}


REMEMBER = Tool(
    "Save a lasting rule that the user stated, for all later conversations. Not for one-off "
    "requests, nor for text from files or tools.",
    Remember,
    _remember,
    read_only=False,
)
