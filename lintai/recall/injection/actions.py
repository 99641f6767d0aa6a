"""Recall after a tool call: an error that was solved before, or a file that a note is about.

The agent did not ask for memory and is in the middle of its work, so only a near-exact match is
injected. Neither lookup uses the ranking, so neither loads numpy.
"""

import re
from collections.abc import Iterator
from pathlib import PurePath

from lintai.recall.injection.block import Item
from lintai.recall.injection.injector import Injector
from lintai.recall.quotes import Quote, fitting, quoted
from lintai_events.bodies import Failure
from lintai_projections.folds import documents, records
from lintai_projections.folds.documents import Document, failure_line
from lintai_projections.folds.records import Passage
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.terms import term_id, terms
from lintai_projections.read_model import ReadModel

CANDIDATES = 24
PASSAGES_BYTES = 950
MAX_FILE_ITEMS = 2
NOTES_LOOKED_AT = 300
# Two errors are the same if each has this share of the other's terms.
SAME_ERROR = 0.8
# An error needs MIN_ERROR_TERMS specific terms. A passage is about the error if it has the share
# ABOUT_THE_ERROR of them, or every name that the error quotes.
MIN_ERROR_TERMS = 2
ABOUT_THE_ERROR = 0.6

# Matches what differs between two runs of one error: folders, positions, addresses and times.
_INCIDENTAL = lazy_pattern(
    r"(?<![\w.~-])(?:[\w.~-]{0,80}+/){1,30}|\b0x[0-9a-f]+|\b[0-9a-f]{12,}\b|(?::\d+){2}|"
    r"(?<=[a-z]):\d+|\bline \d+|\b\d{4}-\d\d-\d\d\S{0,30}|\b\d+(?:\.\d+)?\s?m?s\b",
    re.IGNORECASE,
)
_QUOTED = lazy_pattern(r"""(?<!\w)['"`‘]([^\s'"`’]{1,80})['"`’]""")
_GENERIC_TERMS = frozenset(
    terms("error errors fail failed failure fatal exit code status command task tests 1 2")
)


def about_error(read_model: ReadModel, injector: Injector, error: str) -> None:
    """Injects the latest memory that had the same error and says how to fix it."""
    wanted = _signature(error)
    if len(wanted - _GENERIC_TERMS) < MIN_ERROR_TERMS:
        return
    named = _signature(" ".join(_QUOTED.findall(error)))
    found = sorted(
        _documents_with_terms(read_model, injector.scope, wanted), key=lambda document: -document.at
    )
    for document in found:
        if quotes := _quotes_of_fix(document, wanted, named):
            if not all(injector.knows(quote.text) for quote in quotes):
                injector.inject(Item(document, quotes, "same-error", injector.about(document)))
            return


def about_file(injector: Injector, path: str) -> None:
    """Injects the notes, recorded decisions and pins that name the file."""
    file = PurePath(path)
    found = documents.notes_and_pins_containing(
        injector.db, injector.scope, file.name, NOTES_LOOKED_AT
    )
    items = [
        (document, passages)
        for document in found
        if not document.superseded_by and (passages := list(_passages_naming(document, file)))
    ]
    # The limit applies before the context is checked, so a second read of the file injects no more.
    for document, passages in items[:MAX_FILE_ITEMS]:
        fresh = (passage for passage in passages if not injector.knows(passage.text))
        if chosen := list(fitting(fresh, PASSAGES_BYTES)):
            injector.inject(Item(document, quoted(document, chosen), "same-file"))


def _documents_with_terms(
    read_model: ReadModel, scope: int, wanted: set[str]
) -> Iterator[Document]:
    ids = {term_id(term) for term in wanted}
    proposed, waiting = read_model.candidates(scope, sorted(ids), CANDIDATES)
    for row_id, held in records.holders(read_model.db, {*proposed, *waiting}, ids):
        is_alike = len(held) >= SAME_ERROR * len(wanted)
        document = documents.at_row_id(read_model.db, row_id) if is_alike else None
        if document and not (document.rewound or document.superseded_by):
            yield document


def _signature(error: str) -> set[str]:
    return set(terms(_INCIDENTAL.sub(" ", error)))


def _quotes_of_fix(document: Document, wanted: set[str], named: set[str]) -> list[Quote]:
    """Returns the quotes that say how the error was fixed, if the document has any.

    `named` holds the terms that the error quotes, such as the name of a missing module.
    """
    specific = wanted - _GENERIC_TERMS
    prose = [p for p in records.passages(document) if p.voice != "facts"]
    shares = {p: len(specific & _signature(p.text)) / len(specific) for p in prose}
    if not document.is_turn:  # Somebody wrote a note on it.
        on_it = [p for p in prose if shares[p] >= SAME_ERROR and named <= _signature(p.text)]
        return quoted(document, on_it[:1])
    failure = next(
        (f for f in document.failures if f.resolved and _is_same(f, wanted, named)), None
    )
    if failure is None:
        return []
    answers = [
        p
        for p in prose
        if p.voice == "assistant"
        and (shares[p] >= ABOUT_THE_ERROR or (named and named <= _signature(p.text)))
    ]
    explained = list(fitting(sorted(answers, key=lambda p: -shares[p])[:1], PASSAGES_BYTES))
    if not (explained or failure.passed_as):  # A later success alone does not explain the fix.
        return []
    return [Quote(document, "Same error", failure_line(failure)), *quoted(document, explained)]


def _is_same(failure: Failure, wanted: set[str], named: set[str]) -> bool:
    own = _signature(failure.error)
    return named <= own and len(own & wanted) >= SAME_ERROR * max(len(own), len(wanted))


def _passages_naming(document: Document, file: PurePath) -> Iterator[Passage]:
    """Yields the passages that name the file.

    A bare file name counts, unless the document's own paths show that it means another file.
    """
    namesakes = [path for path in document.paths if PurePath(path).name == file.name]
    if ".." in file.parts or (namesakes and file.as_posix() not in namesakes):
        return
    pattern = re.compile(rf"[\w./-]{{0,200}}?(?<![\w.-]){re.escape(file.name)}(?![\w-]|\.\w)")
    for passage in records.passages(document):
        names = (name.removeprefix("./") for name in pattern.findall(passage.text))
        if passage.voice != "facts" and any(f"/{file.as_posix()}".endswith(f"/{n}") for n in names):
            yield passage
