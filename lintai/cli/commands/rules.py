"""`lintai rules`, which lists, adds, suggests and removes rules."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lintai.base import file_edits, times
from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson
from lintai.cli.output import is_terminal, paint, print_json, say, warn, wrapped
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.json_views import Json
from lintai.memory.rules import decisions, instructions_block, rulebook, suggestions, upgrade
from lintai.memory.rules.announcing import SHORT_ID
from lintai.memory.rules.instructions import FILES
from lintai.memory.rules.suggestions import Suggestion
from lintai.memory.service import MemoryService
from lintai_projections.folds.rules import Rule

RuleId = Annotated[str, typer.Argument(metavar="RULE", help="The rule's id, or a prefix of it.")]
Personal = Annotated[
    bool, typer.Option("--user", help="Make it a personal rule, for all of your projects.")
]
_CHOICES = "[a]ccept, accept as [p]ersonal, [r]eword, [d]ismiss, [s]kip or [q]uit"


def list_(as_json: AsJson = False) -> None:
    """List the rules that are active here: your personal ones, and the project's.

    Examples:
      lintai rules
      lintai rules --json
    """
    memory = _open()
    rules = rulebook.in_force(memory)
    if as_json:
        print_json([_view(rule) for rule in rules])
        return
    for rule in rules:
        mark = " (personal)" if rule.is_personal else ""
        print(paint(rule.id[:SHORT_ID], "cyan"), paint(f" {rule.text}{mark}", ""))
    if not rules:
        say("There are no rules yet. `lintai rules suggest` looks for some in what you have said.")
    if waiting := suggestions.waiting(memory):
        say(f"Waiting for you in `lintai rules suggest`: {counted(len(waiting), 'rule')}.")
    _warn_of_size(memory)


def add(
    text: Annotated[str, typer.Argument(help="The rule, in a sentence or two.")],
    user: Personal = False,
    as_json: AsJson = False,
) -> None:
    """Add a rule, which every later conversation gets. If an agent runs this, the rule waits
    until you accept it.

    Examples:
      lintai rules add 'Open pull requests as drafts.'
      lintai rules add --user 'Answer in British English.'
    """
    memory = _open()
    _report(memory, decisions.add(memory, text, user), as_json)


def accept(id: RuleId, user: Personal = False, as_json: AsJson = False) -> None:
    """Accept a suggested rule, or one that an agent added.

    Examples:
      lintai rules accept 96da
    """
    memory = _open()
    _report(memory, decisions.accept(memory, decisions.find(memory, id), "", user), as_json)


def remove(id: RuleId) -> None:
    """Remove a rule, or dismiss a suggestion permanently.

    Examples:
      lintai rules remove 96da
    """
    memory = _open()
    say(decisions.remove(memory, decisions.find(memory, id)))


def suggest(as_json: AsJson = False) -> None:
    """List what you have said that may be a rule, best first. In a terminal, you accept, reword or
    dismiss each.

    Examples:
      lintai rules suggest
    """
    memory = _open()
    found = suggestions.suggest(memory)
    if as_json:
        fields = ("id", "text", "conversations")
        print_json(
            [{f: getattr(s, f) for f in fields} | {"waiting": bool(s.origin)} for s in found]
        )
    elif not found:
        say("There is nothing to suggest.")
    elif _can_ask() and not decisions.is_agent():
        _review(memory, found)
    else:
        say("These may be rules. Use `lintai rules accept ID` or `lintai rules remove ID`.")
        for suggestion in found:
            say(suggestion.row())


def write(
    file: Annotated[
        Path | None, typer.Argument(help="Default: the project's CLAUDE.md, or else AGENTS.md.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Write without asking.")] = False,
) -> None:
    """Keep the project's rules in a marked block of an instructions file, for your team to review
    and commit. Shows the change first, and asks in a terminal. Personal rules are left out.

    Examples:
      lintai rules write
      lintai rules write AGENTS.md --yes
    """
    memory = _open()
    usual = [memory.project.checkout / name for name in FILES]
    path = file or next(filter(Path.exists, usual), memory.project.checkout / "AGENTS.md")
    if not (file or path.resolve().is_relative_to(memory.project.checkout)):
        raise LintaiError(f"{path} is a link out of the project. Name the file to write.")
    edit = instructions_block.plan(path.absolute(), rulebook.of_project(memory).rules)
    if not edit.changes:
        say(f"{path} needs no change.")
        return
    say(edit.diff())
    if yes or not _can_ask() or typer.confirm("Write this?"):
        file_edits.apply([edit])
        say(f"Wrote {path}. Review it, and commit it.")


def _review(memory: MemoryService, found: list[Suggestion]) -> None:
    for number, suggestion in enumerate(found, 1):
        print(paint(f"\n{number} of {len(found)}  {suggestion.remark()}".rstrip(), "dim"))
        print(wrapped(suggestion.text, 2))
        try:
            while (answer := _decide(memory, suggestion)) is None:
                continue
        except typer.Abort:  # The usual message, "nothing was changed", would be false here.
            break
        if answer == "q":
            break
    _warn_of_size(memory)


def _decide(memory: MemoryService, suggestion: Suggestion) -> str | None:
    """Returns the user's answer, or None if they must be asked again."""
    answer: str = typer.prompt(_CHOICES, default="s").strip().lower()[:1]
    if answer in ("a", "p", "r"):
        text = typer.prompt("The rule") if answer == "r" else ""
        try:
            say(_outcome(decisions.accept(memory, suggestion, text, answer == "p")))
        except LintaiError as error:
            warn(str(error))
            return None
    elif answer == "d":
        decisions.remove(memory, suggestion)
    elif answer not in ("s", "q"):
        return None
    return answer


def _open() -> MemoryService:
    memory = open_memory(DEFAULT_PROVIDER)
    if shared := memory.store.shared:
        shared.try_sync()
    upgrade.adopt_old_rules(memory)
    return memory


def _report(memory: MemoryService, rule: Rule, as_json: bool) -> None:
    if as_json:
        print_json(_view(rule))
    else:
        say(_outcome(rule))
    _warn_of_size(memory)


def _outcome(rule: Rule) -> str:
    id = rule.id[:SHORT_ID]
    if rule.is_active:
        where = "all of your projects" if rule.is_personal else "this project"
        return f"Rule {id} is active in {where}."
    return f"The rule waits until the user runs `lintai rules accept {id}` in their own terminal."


def _view(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "text": rule.text,
        "scope": "user" if rule.is_personal else "project",
        "source": rule.turn or "command",
        "quote": rule.quote or None,
        "accepted_by": rule.accepted_by,
        "created_at": times.rfc3339(rule.at),
    }


def _warn_of_size(memory: MemoryService) -> None:
    if warning := decisions.size_warning(memory):
        warn(warning)


def _can_ask() -> bool:
    return sys.stdin.isatty() and is_terminal()
