"""What a prompt is told. Most are told nothing, and are let go before any search."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lintai import times
from lintai.recall import questions, situation
from lintai.recall.injector import Injector
from lintai_projections.generation import Generation
from lintai_projections.segments import Scope

if TYPE_CHECKING:
    from lintai.recall.rank import Ranker


def recall(
    live: Generation, scope: Scope, injector: Injector, prompt: str, ranker: Callable[[], Ranker]
) -> None:
    now = situation.read(live.db, scope.number, injector.context.session, prompt)
    if questions.answer(injector, now.typed, now.opens, times.now()) or not now.may_need_memory:
        return
    from lintai.recall import matches  # Brings numpy.

    matches.inject(injector, matches.weigh(live, scope, injector, now, ranker()))
