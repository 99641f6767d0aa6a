"""Finds the memories that match a query, and decides what a hook injects.

Read `injection/prompt.py` first. A prompt becomes an injected block in five steps:

1. Situation (`injection/situation.py`): the prompt's wording and its place in the conversation
   decide whether a search is worthwhile, and so does `gate.could_pass`. Most prompts stop here. A
   question such as "Where were we?" is answered without a search, by `state_questions.py`.
2. Ranking (`ranking/ranker.py`): candidates from the indexes are scored against the prompt.
3. Gate (`injection/gate.py`): a fitted model estimates whether the prompt needs memory at all.
   `injection/matches.py` runs steps 2 to 4, and compares that estimate with a threshold.
4. Excerpts (`excerpts.py`, `quotes.py`): the best passages of the best memories are chosen.
5. Block (`injection/block.py`): the passages are quoted within a byte budget, under headings that
   give their date and the files that have changed since (`staleness.py`).

An explicit search (`search.py`) uses the same ranking and excerpts, but has no gate. Scores come
only from a scope's current rows, so other scopes and deleted text never affect them.

The briefing at the start of a conversation (`injection/briefing.py`) needs no ranking. It must not
import the ranker, because it usually runs in a new process, where imports are slow.
"""
