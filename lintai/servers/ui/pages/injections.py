"""Each time that a hook weighed memories, newest first."""

from functools import cache

from lintai.servers.ui import hook_recalls
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 10
# By the `show` field: the values of `injected` that it covers.
SHOWS = {"told": (1, 1), "silent": (0, 0)}
_WHERE = "FROM recalls WHERE scope = ?1 AND ?2 IN ('', session) AND injected BETWEEN ?3 AND ?4"


def page(visit: Visit) -> View:
    def query(read_model: ReadModel, scope: Scope) -> View:
        db = read_model.db
        wanted = (visit.memory.scope, visit["session"], *SHOWS.get(visit["show"], (0, 1)))
        (count,) = db.execute(f"SELECT count(*) {_WHERE}", wanted).fetchone()
        paging = visit.paging(count, PAGE)
        rows = db.execute(
            f"SELECT position {_WHERE} ORDER BY position DESC LIMIT {PAGE} OFFSET ?5",
            (*wanted, paging.rows.start),
        ).fetchall()
        turns = cache(lambda session: hook_recalls.turns_of(db, scope.number, session))
        recalls = [
            hook_recalls.recall(
                db, scope.number, event, ran, hook_recalls.turn_of(event, ran, turns(event.session))
            )
            for event, ran in hook_recalls.hooks(visit.site.store.log, rows)
        ]
        return View("injections", {"recalls": recalls, "paging": paging})

    return visit.memory.read(query, View("injections", {"recalls": []}))
