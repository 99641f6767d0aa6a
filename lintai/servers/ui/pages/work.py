"""One piece of work: its conversations, and the hand-off with which someone can take it over."""

from lintai.base.errors import Refused
from lintai.memory.json_views import resume_command
from lintai.recall import handoff
from lintai.servers.ui.visit import View, Visit
from lintai.servers.ui.work_cards import title, work_card
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel


def page(visit: Visit) -> View:
    def query(read_model: ReadModel, scope: Scope) -> View | None:
        piece = visit.catalog.piece_of(read_model, scope, visit["session"], visit["branch"])
        if not (work := work_card(read_model.db, piece)):
            return None
        found = handoff.of_piece(read_model.db, work.conversations[: handoff.CONVERSATIONS])
        resume = resume_command(work.conversations[0].last)
        values = {
            "work": work,
            "conversations": [(own, title(own)) for own in work.conversations],
            "handoff": found,
            "commits": found.commits(),
            "resume": resume,
            "markdown": found.markdown(resume),
        }
        return View("work", values)

    if view := visit.memory.read(query, None):
        return view
    raise Refused("Memory holds no work from that conversation.", status=404)
