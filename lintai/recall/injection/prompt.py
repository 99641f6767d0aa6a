"""Recall for a prompt. Most prompts get no memory, and return before any search."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lintai.base import times
from lintai.recall.injection import situation, state_wording
from lintai.recall.injection.injector import Injector
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai.recall.ranking.ranker import RankOptions


def recall(
    read_model: ReadModel,
    scope: Scope,
    injector: Injector,
    prompt: str,
    ranker: Callable[[], RankOptions],
) -> None:
    now = situation.read(read_model.db, scope.number, injector.context.session, prompt)
    if state_wording.may_ask(now.typed):
        from lintai.recall.injection import state_questions

        if state_questions.answer(injector, now.typed, now.opens, times.now()):
            return
    if not now.may_need_memory:
        return
    from lintai.recall.injection import gate

    if gate.could_pass(read_model.db, scope, now):
        from lintai.recall.injection import matches  # It loads numpy.

        matches.inject(injector, matches.weigh(read_model, scope, injector, now, ranker()))
