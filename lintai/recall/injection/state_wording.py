"""The wording of questions about the state of the work. `state_questions.py` answers them.

Every prompt is checked here, so this module imports nothing that an answer needs. The patterns are
matched against text in lower case.
"""

from lintai_projections.language.patterns import lazy_pattern

# In a longer prompt, such words are part of a task.
MAX_QUESTION_CHARS = 160
# Each match in ASCII text contains one of these. Most prompts do not, and compile no pattern.
_HINTS = (
    *("where ", "what", "which", "how ", "anything ", "catch me", "recap", "update on"),
    *("status o", "state o", "progress o", "wo ", "was ist", "wie steht", "stand von"),
    *("onde ", "que ", "estado d", "ou en "),
)

LEFT_OFF = lazy_pattern(
    r"""(?x) \b (?:
        where\ (?:(?:did|had|have)\ )?(?:we|i|you)\ (?:leave|left)\ (?:it\ |things\ )?off
      | where\ (?:were\ we|was\ i)
      | where\ (?:are\ we|do\ (?:we|things)\ stand) (?=\W*$|\ (?:now|at)\W*$) | catch\ me\ up
      | what\ (?:was\ i|were\ (?:we|you))\ (?:working\ on|doing) (?=\W*$|\ (?:last|before|here))
      | wo\ waren\ wir | wo\ (?:haben|sind)\ wir\ (?:aufgehört|stehen)
      | d[oó]nde\ (?:nos\ quedamos|lo\ dejamos) | o[uù]\ en\ [ée]tions | onde\ paramos
      | на\ ч[её]м\ мы\ остановились ) | 前回の続き | どこまで(?:進|やっ) | 上次.{0,4}到哪"""
)
STILL_OPEN = lazy_pattern(
    r"""(?x) \b (?: (?:what(?:['’]?s|\ is|\ else\ is|\ work\ is)|anything)\ (?:still\ )?
        (?:open|left|outstanding|pending|unfinished|remaining) (?:\ to\ do)? | what\ remains
      | was\ ist\ noch\ offen | qu[eé]\ (?:queda|falta)(?:\ pendiente)?
      | que\ reste-t-il(?:\ à\ faire)? | o\ que\ (?:ainda\ )?falta | что\ (?:ещ[её]\ )?осталось
      ) (?=\W*$|\ (?:here|on|in|for|from)\b)
      | 残(?:タスク|作業|課題) | 还剩什么"""
)
HOW_FAR = lazy_pattern(
    r"\b(?:where (?:are|were) we|where (?:do|did) we (?:stand|get)|(?:status|state|progress) o[fn]"
    r"|how far|what happened (?:to|with)|update on|wie steht es|stand von|estado d[eo]|où en est"
    r"|статус)\b|進捗|状況|进展"
)
WHAT_HAPPENED = lazy_pattern(
    r"\b(?:what (?:did|were|was|have|had) (?:we|i|you)|what (?:we|i|you|happened)|recap)\b"
)
HOW_TO_RUN = lazy_pattern(
    r"\bhow (?:(?:do|can|should|did) (?:i|we|you)|to) (?:run|build|compile|lint|test|format|type)"
    r"|\b(?:what|which)(?:['’]s| is| are)?(?: the)?(?: \w+)? commands?\b"
)


def may_ask(typed: str) -> bool:
    text = typed.lower()
    if len(text) > MAX_QUESTION_CHARS or (text.isascii() and not any(h in text for h in _HINTS)):
        return False
    forms = (LEFT_OFF, STILL_OPEN, HOW_FAR, WHAT_HAPPENED, HOW_TO_RUN)
    return any(form.search(text) for form in forms)
