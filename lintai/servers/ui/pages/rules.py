"""The active rules, and suggestions for more. The forms do what `lintai rules` does."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.memory.rules import decisions, rulebook, suggestions
from lintai.memory.rules.suggestions import Suggestion
from lintai.recall import pieces_of_work
from lintai.servers.ui import cards
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import documents
from lintai_projections.folds.documents import Document
from lintai_projections.folds.rules import Rule
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 10
SOURCES_SHOWN = 20
# Grouping more sentences makes the page slow, so new turns are then added only on request.
QUICK_SENTENCES = 10_000


class Source(Struct, frozen=True):
    """A turn in which something was said."""

    turn: Document
    title: str
    words: str


def page(visit: Visit) -> View:
    memory = visit.memory
    active = rulebook.in_force(memory)
    cached = visit.catalog.said_by_user
    # Paging and the forms name a page. The list then holds still, although agents add turns.
    is_due = not visit["page"] and cached.sentences <= QUICK_SENTENCES
    groups = cached.get(memory, with_new_turns=is_due or bool(visit["fresh"]))
    suggested = suggestions.suggest(memory, groups)
    visit.fields.pop("fresh", None)  # The pager's links repeat the fields.
    paging = visit.paging(len(suggested), PAGE)
    shown = suggested[paging.rows]

    def query(read_model: ReadModel, scope: Scope) -> dict[str, list[Source]]:
        every: list[Rule | Suggestion] = [*active, *shown]
        return {each.id: _sources(read_model.db, scope.number, each) for each in every}

    values = {
        "active": active,
        "suggestions": shown,
        "suggested": len(suggested),
        "sources": memory.read(query, dict[str, list[Source]]()),
        "lacks_new_turns": cached.lacks_new_turns,
        "paging": paging,
        "warning": decisions.size_warning(memory),
        "is_agent": decisions.is_agent(),
    }
    return View("rules", values)


def add(visit: Visit) -> str:
    memory = visit.site.memory(patient=True)
    return _back(visit, _outcome(decisions.add(memory, visit["text"], bool(visit["personal"]))))


def accept(visit: Visit) -> str:
    memory = visit.site.memory(patient=True)
    rule = decisions.accept(memory, _named(visit), visit["text"], bool(visit["personal"]))
    return _back(visit, _outcome(rule))


def remove(visit: Visit) -> str:
    return _back(visit, decisions.remove(visit.site.memory(patient=True), _named(visit)))


def _named(visit: Visit) -> Rule | Suggestion:
    groups = visit.catalog.said_by_user.get(visit.memory, with_new_turns=False)
    return decisions.find(visit.memory, visit["id"], groups)


def _outcome(rule: Rule) -> str:
    if not rule.is_active:
        return f"Waiting for you to accept it: {rule.text}"
    return (
        f"Now a rule in {'all your projects' if rule.is_personal else 'this project'}: {rule.text}"
    )


def _back(visit: Visit, notice: str) -> str:
    visit.done(notice, "rules")
    return visit.url("rules", page=visit["page"] or 1)


def _sources(db: Connection, scope: int, of: Rule | Suggestion) -> list[Source]:
    said = [(each.turn, each.text) for each in of.said] if isinstance(of, Suggestion) else []
    found = []
    for id, words in said[:SOURCES_SHOWN] or [(of.turn, "")]:
        if turn := documents.find(db, scope, id):
            conversation = pieces_of_work.conversation_of(db, turn)
            title = conversation.title(turn) if conversation else ""
            found.append(Source(turn, title or cards.card(turn).title, words))
    return found
