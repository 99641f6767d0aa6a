"""Collects the pull requests that a turn opened or merged, and the tickets that it used."""

import re
from typing import Literal

from msgspec import Struct

from lintai.capture.entries import ToolCall, ToolResult
from lintai.capture.shell.error_lines import error_lines, whole_rows
from lintai.capture.shell.splitting import Step
from lintai_projections.language.references import tickets

MAX_ITEMS = 100
# A tool's answer names what it created near its start.
ANSWER_CHARS = 4000

Action = Literal["opened", "merged", "named"]

_LINK = r"https?://[^\s\"]{1,200}?/([\w.-]+)(?:/-)?/(pull|merge_requests|issues)/(\d{1,9})\b(?!#)"
_MERGED = r"(?i)merged pull request \S*#(\d{1,9})(?: \((.*)\))?"
_NOT_MERGED_NOW = r"(?i)already merged|merge queue|automatically merged|not mergeable|will merge"
_ABOUT_ONE = ("view", "checkout", "diff", "checks", "comment", "note", "edit", "close", "review")
_TOOL = r"(?i)issue|ticket|(?:pull|merge)_?request"
_NUMBER_INPUTS = ("issue_number", "pullNumber", "pull_number", "merge_request_iid", "issue_iid")
_KEY_INPUTS = ("id", "issueId", "issue_id", "issueIdOrKey", "issue_key", "issueKey")


class Item(Struct, frozen=True):
    name: str  # Such as "#87" or "ENT-221".
    action: Action
    title: str = ""
    folder: str = ""
    repository: str = ""  # Its name without the owner, where the call or a link gave it.
    is_explicit: bool = False  # The call chose the repository, whatever folder it ran in.


class Trackers(Struct):
    items: list[Item] = []

    def add_command(self, steps: list[Step], result: ToolResult) -> None:
        own = [step for step in steps if step.program in ("gh", "glab") and step.words[2:]]
        if not own:
            return
        text = "\n".join(whole_rows(result.output))
        # An existing pull request is linked in the error that refuses a second one.
        links = [] if "already exists" in text else re.findall(rf"(?m)^[ \t]*{_LINK} *$", text)
        for step in own:
            subject, verb = step.words[1:3]
            if subject not in ("pr", "mr", "issue"):
                continue
            if verb == "create":
                fitting = (x for x in links if (x[1] == "issues") == (subject == "issue"))
                if link := next(fitting, None):
                    links.remove(link)
                    action: Action = "named" if subject == "issue" else "opened"
                    self._add_step(step, link[2], action, step.option("--title", "-t"), link[0])
            elif verb == "merge":
                self._merge(step, text, result)
            elif verb in _ABOUT_ONE and result.state == "done":
                number, repository = _operand(step)
                self._add_step(step, number, "named", "", repository)

    def add_tool(self, call: ToolCall, result: ToolResult) -> None:
        """Reads a call to an MCP server for GitHub, GitLab, Linear, Jira or the like."""
        tool = call.name.rpartition("__")[2].lower()
        if result.state != "done" or not re.search(_TOOL, tool) or re.search("list|search", tool):
            return
        answer, given = result.output[:ANSWER_CHARS], call.input
        names = [f"#{given[key]}" for key in _NUMBER_INPUTS if given.get(key)]
        names += [name for key in _KEY_INPUTS for name in tickets(str(given.get(key, "")))]
        action: Action = "named"
        if re.search(r"merge_?(?:pull|merge)_?request$", tool):
            action = "named" if re.search(r'"merged": ?false', answer) else "merged"
        elif not names and ("create" in tool or given.get("method") == "create" or "save" in tool):
            names = _created(answer)
            action = "opened" if re.search(r"(?:pull|merge)_?request$", tool) else "named"
        title, repository = (given.get(key) for key in ("title", "repo"))
        title = title if isinstance(title, str) else ""
        repository = repository if isinstance(repository, str) else ""
        for name in names[:1]:
            self._add(Item(name, action, title, "", repository, bool(repository)))

    def _merge(self, step: Step, text: str, result: ToolResult) -> None:
        number, repository = _operand(step)
        if said := re.search(_MERGED, text):
            self._add_step(step, said[1], "merged", said[2] or "", repository)
            return
        # Without a terminal, `gh` prints nothing when it merges.
        is_quiet = result.state == "done" and not error_lines(text)
        is_deferred = "--auto" in step.words or "--disable-auto" in step.words
        is_merged = "Merged" in text if step.program == "glab" else is_quiet and not is_deferred
        # With no operand, the command merges the current branch's pull request.
        if all(word.startswith("-") for word in step.words[3:]):
            opened = [item.name for item in self.items if item.action == "opened"]
            number = opened[0][1:] if len(opened) == 1 else ""
        is_merged = is_merged and not re.search(_NOT_MERGED_NOW, text)
        self._add_step(step, number, "merged" if is_merged else "named", "", repository)

    def _add_step(self, step: Step, number: str, action: Action, title: str, linked: str) -> None:
        chosen = step.option("--repo", "-R").rpartition("/")[2]
        is_explicit = bool(chosen or (linked and step.words[2] != "create"))
        title = "" if title.startswith("$") else title
        self._add(Item(f"#{number}", action, title, step.folder, linked or chosen, is_explicit))

    def _add(self, item: Item) -> None:
        is_valid = re.fullmatch(r"#[1-9][0-9]{0,8}|[A-Z0-9]{2,10}-[0-9]{1,9}", item.name)
        if is_valid and item not in self.items:
            self.items = [*self.items, item][-MAX_ITEMS:]


def _operand(step: Step) -> tuple[str, str]:
    """Returns the number that a step is about, and the repository if a link gives it."""
    for before, word in zip(step.words[2:], step.words[3:], strict=False):
        if link := re.match(_LINK, word):
            return link[3], link[1]
        if word.lstrip("#").isdecimal() and before not in ("--interval", "-i", "--body", "-b"):
            return word.lstrip("#"), ""
    return "", ""


def _created(answer: str) -> list[str]:
    """Returns the new item's name. It comes first in a tool's answer, which may name others."""
    field = r'"(?:identifier|key|id)": ?"([A-Z][A-Z0-9]+-\d+)"|"(?:number|iid)": ?(\d+)'
    found = re.search(f"{field}|{_LINK}", answer)
    return [found[1] or f"#{found[2] or found[5]}"] if found else []
