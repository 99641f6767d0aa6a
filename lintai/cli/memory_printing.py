"""Prints search results, memories and outlines for a person to read."""

from lintai.base.times import parse_time
from lintai.base.wording import local_time
from lintai.cli.output import paint, print_table, say, warn, wrapped
from lintai.memory.json_views import Json

SHORT_ID = 8
EXCERPT_ROWS = 8
INDENT = 4


def print_results(answer: Json) -> None:
    for result in answer["results"]:
        name, *facts = _memory(result) if result["corpus"] == "memory" else _passage(result)
        print(f"{paint(name, 'cyan')}  {paint('  '.join(filter(None, facts)), 'dim')}".rstrip())
        if work := result.get("work"):
            print(paint(wrapped(work, INDENT), "dim"))
        rows = [row for row in result["excerpt"].splitlines() if row.strip()]
        for row in rows[:EXCERPT_ROWS]:
            print(wrapped(row, INDENT))
        if rows[EXCERPT_ROWS:]:
            print(wrapped("…", INDENT))
        for change in result.get("changed_by", ()):
            print(paint(wrapped(f"Superseded by {change['id'][:SHORT_ID]}", INDENT), "yellow"))
        say()
    if not answer["results"]:
        say("Nothing was found.")
    if note := answer["diagnostics"].get("note"):
        warn(note)


def print_memory(view: Json) -> None:
    revision = view["revision"] and f"{view['revision'][:12]} ({view['revision_status']})"
    rows = [
        ("id", view["id"]),
        ("kind", f"{view['provider']} {view['concept']}{', rewound' if view['rewound'] else ''}"),
        ("date", _when(view["created_at"])),
        ("session", view["session_id"]),
        ("previous", view["previous_id"]),
        ("next", view["next_id"]),
        ("branch", view["branch"]),
        ("revision", revision),
        ("pinned", "yes" if view["pinned"] else ""),
        *(("file", f"{path} ({state})") for path, state in view["files"].items()),
        *(("superseded by", change["id"]) for change in view["changed_by"]),
    ]
    print_table([row for row in rows if row[1]])
    say(f"\n{view['content']}")


def print_conversation(view: Json) -> None:
    rows = [
        ("session", view["session_id"]),
        ("title", view["title"]),
        ("client", view["provider"]),
        ("time", f"{_when(view['started_at'])} to {_when(view['ended_at'])}"),
        ("resume", view["resume"]),
    ]
    print_table([row for row in rows if row[1]])
    for each in view["outline"]:
        facts = [
            _when(each["created_at"]),
            *([each["concept"]] if each["concept"] != "outcome" else []),
            *([each["branch"]] if "branch" in each else []),
            *each.get("commits", ()),
            *(f"PR #{number}" for number in each.get("pull_requests", ())),
            *(["rewound"] if "rewound" in each else []),
            *(["superseded"] if "superseded_by" in each else []),
        ]
        print(f"\n{paint(each['id'][:SHORT_ID], 'cyan')}  {paint('  '.join(facts), 'dim')}")
        for text in filter(None, (each.get("request"), each.get("text"))):
            print(wrapped(text, INDENT))
    if view["page"] < view["pages"]:
        say(
            f"\nPage {view['page']} of {view['pages']}. Add --page {view['page'] + 1} for the next."
        )


def _when(time: str) -> str:
    return local_time(parse_time(time))


def _memory(result: Json) -> list[str]:
    kind = f"{result['provider']} {result['concept']}"
    return [result["id"][:SHORT_ID], _when(result["created_at"]), kind, *marks(result)]


def _passage(result: Json) -> list[str]:
    return [result["id"], result["heading"] or result["symbol"] or ""]


def marks(memory: Json) -> list[str]:
    return ["pinned"] * memory["pinned"] + ["superseded"] * bool(memory["superseded_by"])
