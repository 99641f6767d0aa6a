"""The requests of a transcript's turns, as they would be stored."""

from pathlib import PurePath

from lintai.capture.record.turn_record import make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn_reader import Reader


def requests_in(path, translate):
    """Returns each kept turn's request as a list of (origin, text) pairs."""
    with path.open("rb") as file:
        reader = Reader(file, translate, 0, 0)
        turns = filter(None, [*reader, reader.last])
    records = filter(None, (make_record(turn, Redactor(), PurePath("/")) for turn in turns))
    return [[(p.origin, r.request[p.start : p.end]) for p in r.request_parts] for r in records]


def stored_requests(machine, rewound=None, **options):
    """Returns the stored turns' first lines, sorted. `rewound` filters by that mark."""
    turns = machine.turns(**options)
    turns = [t for t in turns if rewound in (None, bool(t["filters"].get("rewound")))]
    return sorted(turn["content"].partition("\n")[0].partition(": ")[2] for turn in turns)
