"""A conversation's state as an item: what it was for, how it ended, and what it left to do."""

from collections.abc import Callable, Iterator

from lintai.base.text import byte_size, one_row
from lintai.recall import pieces_of_work
from lintai.recall.injection.block import Item
from lintai.recall.pieces_of_work import Conversation
from lintai.recall.quotes import Quote, answer_passages, fitting, quoted, request_of, size_of
from lintai.recall.term_weights import has_subject, subject_weight
from lintai_projections.folds.documents import Document
from lintai_projections.folds.records import Passage
from lintai_projections.language.patterns import lazy_pattern

COMMITS_SHOWN = 3
COMMIT_BYTES = 90
WORDS_BYTES = 240  # The limit for one of the user's instructions or answers.
# A shorter answer, such as "Pushed.", does not say where the work stands.
SUBSTANTIAL_BYTES = 300
# How many turns back the last substantial answer may be.
TURNS_BACK = 6
# An answer that names fewer things than this has not changed what is left to do.
INFORMATIVE_WEIGHT = 2.0
# Matches a heading or a sentence in which an answer says what has not been done.
LEFT_TO_DO = lazy_pattern(
    r"""(?imx) ^[#*\s>-]{0,8} (?: next\ steps?
        | remaining(?:\ (?:work|tasks|items|issues|steps))?
        | still\ (?:open|to\ do) | to-?dos? | follow-ups? | open\ (?:questions|items|issues)
        | what(?:'s|\ is)\ (?:left|next) | left\ to\ do | known\ (?:issues|limitations)
        | nächste\ schritte | próximos\ pas+os | prochaines\ étapes | следующие\ шаги
        | 次のステップ | 残課題 | 下一步 )
        [*\s]{0,4} (?: [:：](?![*\s]{0,4}(?:none|nothing|0)\b) | $ )
      | \bnot\ yet\ (?:been\ )?(?:implemented|started|fixed|tested|addressed)\b
      | \bstill\ needs?\ (?:an?|the\ same|to\ be)\b"""
)


def state(conversation: Conversation, room: int, reason: str, knows: Callable[[str], bool]) -> Item:
    """Returns an item of about `room` bytes. With no room, the item is only a heading."""
    last = conversation.last
    about = pieces_of_work.describe(last, conversation, whole=True)
    commits = _commits(conversation, knows) if room > SUBSTANTIAL_BYTES else []
    room -= sum(byte_size(quote.text) for quote in commits)
    return Item(last, last_words(conversation, room, knows) + commits, reason, about)


def last_words(conversation: Conversation, room: int, knows: Callable[[str], bool]) -> list[Quote]:
    """Quotes the conversation's last answers, each after its request."""
    quotes: list[Quote] = []
    for turn in _turns_to_quote(conversation):
        if room <= 0:
            break
        asked = [quote for quote in request_of(turn) if has_subject(quote.text)]
        room_for_answer = room - sum(byte_size(quote.text) for quote in asked)
        fresh = [passage for passage in _passages_by_priority(turn) if not knows(passage.text)]
        # An answer's later passages make little sense without its first.
        opens = bool(fresh) and size_of(fresh[0]) <= room_for_answer
        chosen = list(fitting(fresh, room_for_answer)) if opens else []
        is_open = turn.concept == "checkpoint" and room_for_answer > 0
        if chosen or (is_open and not all(knows(quote.text) for quote in asked)):
            quotes = [*asked, *quoted(turn, chosen), *quotes]
            room = room_for_answer - sum(map(size_of, chosen))
    return quotes


def left_to_do(conversation: Conversation) -> list[Quote]:
    """Quotes what the last answer says is not done. Answers such as "Pushed." are skipped."""
    for turn in conversation.turns[::-1][:TURNS_BACK]:
        if turn.paths or subject_weight(turn.final_answer()) >= INFORMATIVE_WEIGHT:
            return quoted(
                turn, [p for p in answer_passages(turn) if LEFT_TO_DO.search(p.text)][-2:]
            )
    return []


def users_words(turns: list[Document], room: int) -> list[Quote]:
    """Quotes the user's answers to the agent's questions, and the first and latest instructions."""
    answers: list[list[Quote]] = []
    requests: list[list[Quote]] = []
    for turn in turns:
        question: list[Quote] = []
        for origin, part, label in zip(turn.origins, turn.parts, turn.labels(), strict=False):
            text = turn.content[part.start : part.end]
            quote = Quote(turn, label, one_row(text, WORDS_BYTES))
            if part.voice == "user" and question:
                answers.append([*question, quote])
            elif origin == "plan" or (origin == "typed" and pieces_of_work.is_instruction(text)):
                requests.append([quote])
            question = [quote] if origin == "question" else []
    kept = []
    for own in (*answers[::-1], *requests[:1], *requests[:0:-1]):
        if (size := sum(byte_size(quote.text) for quote in own)) <= room:
            kept.append(own)
            room -= size
    return [quote for own in sorted(kept, key=lambda own: own[0].document.at) for quote in own]


def _turns_to_quote(conversation: Conversation) -> Iterator[Document]:
    """Yields the last turn, and then the latest turn with a substantial answer."""
    yield conversation.last
    for turn in conversation.turns[::-1][:TURNS_BACK]:
        if turn.concept == "outcome" and byte_size(turn.final_answer()) >= SUBSTANTIAL_BYTES:
            if turn is not conversation.last:
                yield turn
            return


def _passages_by_priority(turn: Document) -> list[Passage]:
    """Returns an answer's first passage, then those on what is left to do, then the rest."""
    passages = answer_passages(turn)
    if turn.concept == "checkpoint":
        return passages[-1:]
    return passages[:1] + sorted(passages[1:], key=lambda p: not LEFT_TO_DO.search(p.text))


def _commits(conversation: Conversation, knows: Callable[[str], bool]) -> list[Quote]:
    made = [(turn, commit) for turn in conversation.turns for commit in turn.commits]
    rows = [(turn, one_row(f"{c.id} {c.subject}", COMMIT_BYTES)) for turn, c in made]
    fresh = [(turn, row) for turn, row in rows[-COMMITS_SHOWN:] if not knows(row)]
    return [Quote(turn, "" if n else "Commits", row) for n, (turn, row) in enumerate(fresh)]
