"""Lists the hook runs that considered memories for injection, newest first."""

from functools import cache

from lintai.recall.injection import hook_events
from lintai.servers.ui import hook_recalls
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import contexts
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 10
# Maps the `show` field to whether the hook injected a memory.
SHOWS = {"told": True, "silent": False}


def page(visit: Visit) -> View:
    def query(read_model: ReadModel, scope: Scope) -> View:
        db = read_model.db
        wanted = contexts.RecallFilter(
            visit.memory.scope, visit["session"], SHOWS.get(visit["show"])
        )
        paging = visit.paging(contexts.count_recalls(db, wanted), PAGE)
        positions = contexts.latest_recalls(db, wanted, PAGE, paging.rows.start)
        turns = cache(lambda session: hook_recalls.turns_of(db, scope.number, session))
        recalls = [
            hook_recalls.recall(
                db, scope.number, event, ran, hook_recalls.turn_of(event, ran, turns(event.session))
            )
            for event, ran in hook_events.read(visit.site.store.log, positions)
        ]
        return View("injections", {"recalls": recalls, "paging": paging})

    return visit.memory.read(query, View("injections", {"recalls": []}))
