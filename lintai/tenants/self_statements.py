"""Finds the sentences in which a user says something about themselves.

A sentence is only ever quoted, with its date. So these rules decide which sentences deserve space
in a context, never which are true.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

# Only this much of a message is read, because the rest is mostly pasted text.
READ_CHARS = 3000
MAX_SENTENCE_CHARS = 320
# Weights, by how long a statement is likely to stay true and how harmful it is to overlook.
VITAL, IDENTITY, HABIT, TRAIT, EVENT = 1.3, 0.8, 0.7, 0.5, 0.25


class SelfStatement(Struct, frozen=True):
    text: str
    weight: float
    attribute: str  # A property with one value at a time, such as "home". Otherwise empty.
    is_change: bool  # It says that something has ended or been replaced.


def _pattern(text: str) -> re.Pattern[str]:
    """Compiles a pattern in which spaces count, but line breaks and indentation do not."""
    return re.compile(re.sub(r"\n *", "", text))


_ADVERB = r"""(?:(?:also|just|now|still|really|actually|currently|recently|finally|already|
    absolutely|mostly|only|totally|completely|honestly|generally|
    much|very|quite|pretty|both|all) )*"""
_I = rf"\b(?:i|we)(?:'ve| have| had)? {_ADVERB}(?:been )?"
_I_AM = rf"\b(?:i'm|im|i am|we're|we are|i've been|i have been) {_ADVERB}"
_MY = r"\b(?:my|our) (?:[\w-]+ ){0,2}"
_NOT = r"(?:don't|dont|do not|can't|cant|cannot|can not|won't|no longer|never)"
_PAST = r"""(?:were|went|saw|made|got|did|took|came|bought|found|met|spent|heard|ate|ran|gave|
    told|said|lost|left|felt|sent|wrote|read|put|paid|won|began|thought)\b"""
_COUNT = r"(?:an?|no|one|two|three|four|five|six|\d+)"
_FAMILY = r"""(?:wife|husband|partner|spouse|girlfriend|boyfriend|fianc\w+|sons?|daughters?|kids?|
    child|children|baby|toddler|twins|mum|mom|mother|dad|father|parents|sisters?|brothers?|
    grand\w+|dogs?|cats?|puppy|kitten)"""

# Sentence patterns, each with a weight and an attribute. The first that matches is used.
_PATTERNS = [
    (weight, attribute, _pattern(text))
    for weight, attribute, text in (
        (
            VITAL,
            "",
            r"^(?:please )?(?:(?:always|never(?! mind)|from now on)\b|remember(?: that|:))",
        ),
        (IDENTITY, "name", r"\b(?:my (?:first |full )?name(?:'s| is)|call me|i go by|my pronouns)"),
        (
            IDENTITY,
            "home",
            rf"""{_I}(?:live|living|moved|relocated|settled|emigrated)\b|
            {_I_AM}(?:living|based|located|moving to|relocating)\b|
            \b(?:my|our) (?:new )?(?:home|address|time ?zone) is|
            ^(?:just )?(?:moved|relocated) (?:to|back)|^(?:living|based) in""",
        ),
        (
            IDENTITY,
            "job",
            rf"""{_I}(?:(?:work|works|working) (?:as|at|for|in|from|nights|remotely|part)|teach|
            retired|resigned|freelance|got (?:promoted|hired|laid off|fired)|
            (?:quit|left|lost|started|got|took|accepted|changed|switched) (?:[\w-]+ ){{0,3}}
            (?:jobs?|role|position|careers?))\b|
            {_I_AM}(?:working (?:as|at|for)|retired|unemployed|self-employed)\b|
            \bmy (?:new )?(?:job|employer|profession) is""",
        ),
        (IDENTITY, "age", rf"(?:{_I_AM}|{_I}turned )\d\d(?: years? old|[,.!]|$| and| now| last)"),
        (
            IDENTITY,
            "partner",
            rf"""(?:{_I_AM}|{_I}got )(?:married|engaged|divorced|single|widowed|separated)\b|
            {_I}(?:broke up|split up|divorced|married)\b""",
        ),
        (
            IDENTITY,
            "",
            rf"""{_I_AM}(?:an? |originally |from |studying |in my \w+ (?:year|trimester))|
            \bas an? (?!result|gift|way|whole|side|follow|start)(?:[\w-]+ ){{0,3}}[\w-]+, |
            {_I}(?:was born|grew up|come from|speak|study|own|hold|drive|rent|adopted)\b|
            \b(?:i|we)(?: have|'ve got| have got) (?:{_COUNT} |twin|kids|children)|
            {_MY}{_FAMILY}(?:'s name|,| (?!was)\w+s\b| are| have| was born| can't)|
            \b(?:i|we)(?:'ve| have) \w+ [^,]{{0,40}}(?:all my life|since i was|for (?:\w+ )?years)|
            \bmy (?:birthday|budget|native language|first language|mother tongue)\b""",
        ),
        (
            HABIT,
            "",
            rf"""{_I}(?:{_NOT}|always|usually|rarely|hate|dislike|detest|prefer|avoid|keep|gave up|
            quit|stopped|switched|sold|suffer|struggle|wear|use|take|get|need to avoid)\b|
            {_I_AM}(?:afraid of|scared|terrified|not a|no longer|bad at|used to|on an? )|
            \bmy (?:all-time |least )?favou?rite\b|\bi'd rather\b|
            ^(?:can't|cant|don't|dont) (?:do|eat|have|stand)\b|
            \w (?:makes?|gives|gave|puts?|keeps|sends|upsets|bothers|scares) (?:me|us)\b|
            \b(?:tastes?|smells?|agrees?) (?:[\w-]+ ){{0,3}}(?:to|with) me\b""",
        ),
        (
            TRAIT,
            "",
            rf"""\b(?:i|we) {_ADVERB}(?!was|had|\w+ed\b|{_PAST})[a-z]+\b|{_I}\w+ing\b|
            {_I_AM}|{_MY}[\w-]+,?(?:'s| is| are| has| runs)\b""",
        ),
    )
]
# Conditions and convictions that an answer must respect, whatever was asked.
_VITAL = _pattern(
    r"""\b(?:allerg|alerg|anaphyla|epipen|intoleran|c[oe]+liac|diabet|asthma|epilep|pregnan|
    breastfe|wheelchair|disab|deaf\b|hard of hearing|colou?r.?blind|blind\b|dyslex|adhd|autis|
    vegan|v[eé]g[eé]tari|pescatari|kosher|halal|gluten|lactose|sober|teetotal|in recovery|
    diagnosed|chronic|medication|prescri|blood (?:pressure|thinner)|pacemaker|migraine|arthritis|
    schwanger|embarazada|enceinte|gr[aá]vida|incinta)|过敏|過敏|アレルギー|알레르기|аллерги"""
)
_SUBJECTLESS = _pattern(r"^(?:\w+ly )?(?:allergic|vegan|vegetarian|diabetic)\b")
_FIRST_PERSON = _pattern(r"\b(?:i|im|my|we|our)\b")
# Other languages are recognised only by their most common sentence openings.
_OTHER_LANGUAGES = _pattern(
    r"""\b(?:ich (?:bin|habe|wohne|lebe|arbeite|esse|mag|hei[sß]+e)|
    meine? \w+ (?:ist|hat|hei[sß]+t)|
    je (?:suis|vis|travaille|ne mange|m'appelle|déteste)|j'(?:ai|habite|aime|adore)|
    soy (?!sauce|milk|bean|protein)|estoy|tengo|vivo (?:en|em|a)|trabajo (?:en|como)|
    me llamo|me mudé|me gustan?|
    sou|estou|tenho|moro (?:em|n[oa])|sono|abito|mi chiamo|ik (?:ben|heb|woon|werk)|
    я \w+|у меня)\b|我(?:是|住|有|对|對|在|叫|不|喜欢|喜歡|搬|的)|(?:私|僕)[はの]|저는|나는"""
)
# These phrases are about the conversation or the task. They are removed before matching.
_ABOUT_THE_TASK = _pattern(
    rf"""{_I_AM}(?:not )?(?:so |a (?:bit|little) )?(?:trying|looking|wondering|thinking|planning|
    meaning|wanting|worried|
    hoping|asking|considering|going to|having trouble|getting (?:an?|this) error|writing|curious|
    interested|sure|sorry|glad|happy|excited|confused|stuck|done|back|here|fine|good|ready|open)\b|
    {_I}(?:think|guess|mean|meant|see|wonder|hope|suppose|agree|appreciate|understand|know|want|
    wanted|need(?! to avoid)|would|will|might|should|could|can(?!'| ?not)|
    was (?:wondering|thinking|hoping)|(?:like|love) (?:it|that|this|the|those|these|your|how)|
    (?:have|had) (?:a|an|another|one|no|some) (?:\w+ )?(?:questions?|idea|problem|look)|
    {_NOT} (?:know|think|understand|get|see|knew|thought|realized|remember|wait|believe|find|
    decide|figure))\b|
    \b(?:i|we)'(?:ll|d(?! rather))|\bmy (?:question|bad|mistake|point)\b|
    \b(?:do|can|could|should|would|shall|am|did|will|if|when) (?:i|we)\b(?:'\w+)?"""
)
# A question says something about the user only if it states a reason or a role.
_PREMISE = _pattern(r"\b(?:as an?|since|because|given|being an?|i'm|i am|i have|i live|my)\b")
_CHANGE = _pattern(
    r"""\b(?:any ?more|no longer|these days|now|again|used to|stopped|quit|gave up|switched|sold|
    changed|moved|instead|turns out|correction|outgr[eo]w\w*|passed away|died|left|replaced)\b"""
)
# After one of these phrases, "I" means somebody else or an invented person.
_OTHER_SPEAKER = _pattern(
    r"""\b(?:translate|proofread|rewrite|rephrase|summari[sz]e|edit|correct|fix|check|reply to|
    wrote|writes|says|said|sent me|texted)\b[^.!?\n]{0,80}:|
    \b(?:pretend|role.?play|let's say|imagine (?:that |i|you|we)|suppose (?:that |i|we)|
    hypothetically|in the first person|in character)"""
)
_BLOCK = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*", re.S | re.M)
_QUOTED = re.compile(r'"[^"\n]+"')
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[DMS][rts]\.)(?<!\b(?:Co|Jr|vs)\.)(?<!\b(?:Mrs|Inc|Ltd|\w\.\w)\.)\s+"
    r"|(?<=[。！？])|\n+"
)
# A sentence that starts with a pronoun cannot be understood without the previous sentence.
_CONTINUATION = _pattern(r"^(?:he|she|they|it|his|her|their|its)\b")
_PLAIN_QUOTES = str.maketrans("’‘“”", "''\"\"")


def self_statements(message: str) -> Iterator[SelfStatement]:
    """Yields the statements in a message that the user wrote, in order."""
    sentences = list(_sentences(message[:READ_CHARS]))
    if len(message) > READ_CHARS:
        del sentences[-1:]  # It was cut short.
    for (sentence, plain), (following, its_plain) in pairwise([*sentences, ("", "")]):
        if _OTHER_SPEAKER.search(plain):
            return
        if len(sentence) <= MAX_SENTENCE_CHARS and (found := _weighed(plain)):
            weight, attribute = found
            goes_on = _CONTINUATION.match(its_plain) and not following.endswith("?")
            if goes_on and len(sentence) + len(following) < MAX_SENTENCE_CHARS:
                sentence = f"{sentence} {following}"
                weight = VITAL if _VITAL.search(its_plain) else weight
            yield SelfStatement(sentence, weight, attribute, bool(_CHANGE.search(plain)))


def _sentences(message: str) -> Iterator[tuple[str, str]]:
    """Yields each sentence as written, and again in lower case with quotations blanked out."""
    text = _BLOCK.sub("\n", message)
    plain = _QUOTED.sub(lambda quote: "_" * len(quote[0]), text.translate(_PLAIN_QUOTES))
    start = 0
    for end, after in (*(gap.span() for gap in _SENTENCE_END.finditer(plain)), (len(text), 0)):
        if sentence := text[start:end].strip():
            yield sentence, plain[start:end].strip().lower()
        start = after


def _weighed(sentence: str) -> tuple[float, str] | None:
    rest = _ABOUT_THE_TASK.sub("…", sentence)
    is_question = sentence.endswith(("?", "？"))
    if is_question and not _PREMISE.search(rest):
        return None
    weight, attribute = next(
        ((weight, attribute) for weight, attribute, regex in _PATTERNS if regex.search(rest)),
        (0, ""),
    )
    if not weight and _OTHER_LANGUAGES.search(rest):
        weight = HABIT
    elif not weight and (_FIRST_PERSON.search(rest) or _SUBJECTLESS.match(rest)):
        weight = EVENT
    if weight and _VITAL.search(rest):
        return VITAL, attribute
    return (weight, attribute) if weight > (TRAIT if is_question else 0) else None
