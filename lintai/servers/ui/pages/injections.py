"""Lists what hooks injected, and the prompts for which they stayed silent, newest first."""

from functools import cache

from lintai.recall.injection import hook_events
from lintai.servers.ui import hook_recalls
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import contexts
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 10
# Maps the `show` field to whether the hook injected anything.
SHOWS = {"told": True, "silent": False}


def page(visit: Visit) -> View:
    def query(read_model: ReadModel, scope: Scope | None = None) -> View:
        db, number = read_model.db, scope.number if scope else -1
        wanted = contexts.RecallFilter(
            visit.memory.scope, visit["session"], SHOWS.get(visit["show"])
        )
        paging = visit.paging(contexts.count_recalls(db, wanted), PAGE)
        positions = contexts.latest_recalls(db, wanted, PAGE, paging.rows.start)
        turns = cache(lambda session: hook_recalls.turns_of(db, number, session))
        recalls = [
            hook_recalls.recall(
                db, number, event, ran, hook_recalls.turn_of(event, ran, turns(event.session))
            )
            for event, ran in hook_events.read(visit.site.store.log, positions)
        ]
        return View("injections", {"recalls": recalls, "paging": paging})

    view = visit.memory.read(query, None)
    if view is None and visit.as_of is None and visit.site.store.exists():
        view = visit.memory.read_any_scope(query)  # A scope may have rules and no memory.
    return view or View("injections", {"recalls": []})
