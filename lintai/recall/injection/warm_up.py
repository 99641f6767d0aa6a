"""What an idle server does so that the next prompt does not have to."""

from lintai.base import git
from lintai.base.project import Project
from lintai.recall.injection import matches, prompt, situation
from lintai.recall.injection.block import PROMPT_BYTES, Block
from lintai.recall.injection.headline import headline
from lintai.recall.injection.injector import Injector
from lintai.recall.ranking import recency
from lintai.recall.ranking.ranker import RankOptions
from lintai.recall.ranking.synonyms import synonym_table
from lintai_projections.folds.contexts import Context
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

# It has a date, names and a paste, so that reading it compiles the patterns for those.
_PROMPT = "What did we change in src/main_test.py for PR #12 last week?\n\nerror: no\n  at x.py:1"
_rehearsed: set[Project] = set()


def warm_up(read_model: ReadModel, scope: Scope, project: Project, ranker: RankOptions) -> None:
    """Opens what the last fold has changed: the text index, the vectors and the latest work."""
    branch = git.head(project).branch
    if project not in _rehearsed:
        _rehearsed.add(project)
        _rehearse(read_model, scope, project, ranker)
    read_model.candidates(scope.number, [0], 1)
    if ranker.embedder:
        read_model.vectors.of_scope(scope.number, ranker.embedder)
    recency.of_work(read_model, scope.number, branch, None)


def _rehearse(read_model: ReadModel, scope: Scope, project: Project, ranker: RankOptions) -> None:
    """Recalls for a made-up prompt, which loads the embedder and compiles the patterns."""
    synonym_table().stem_all()
    block = Block(project, PROMPT_BYTES)
    injector = Injector(read_model.db, scope.number, Context(), block, lambda: "")
    now = situation.read(read_model.db, scope.number, "", _PROMPT)
    prompt.recall(read_model, scope, injector, "Where were we?", lambda: ranker)
    weighed = matches.weigh(read_model, scope, injector, now, ranker)
    if weighed.matches and (items := matches.items(injector, weighed)):
        headline(items, 0)
