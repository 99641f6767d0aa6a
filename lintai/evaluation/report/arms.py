"""Groups runs into arms, such as memory-on and memory-off, and compares the arms."""

from collections.abc import Callable, Iterable

from lintai.evaluation.report.figures import DIGITS, Json, spread
from lintai.evaluation.report.measures import MEASURES
from lintai.evaluation.report.quality import COUNTED

BASELINE, COMPARED, OFF, ON = "baseline", "compared", "memory-off", "memory-on"
ARMS = (BASELINE, COMPARED, OFF, ON)
# The first pair is the experiment. The other pairs also differ in how the client was run.
PAIRS = ((OFF, ON), (BASELINE, ON), (BASELINE, OFF), (BASELINE, COMPARED))
# By chance alone, the ranges of two identical arms do not overlap 1 time in 3 with 2 runs each, 1
# in 10 with 3 runs, and 1 in 126 with 5 runs.
ENOUGH_RUNS = 3

# What runs must share to be compared.
_CONDITIONS: dict[str, Callable[[Json], object]] = {
    "client": lambda run: client(run["session"]),
    "model": lambda run: " + ".join(run["session"]["models"]),
    "revision": lambda run: (run["session"]["revision"] or "")[:12],
}
_REPLAY_CONDITIONS: dict[str, Callable[[Json], object]] = {
    "baseline": lambda run: run["session"]["replay"]["baseline"],
    "number of prompts": lambda run: str(run["session"]["prompts"]),
    "client arguments": lambda run: run["session"]["replay"]["client_arguments"] or "none",
    "native memory": lambda run: "on" if run["session"]["replay"]["native_memory"] else "off",
    "validator": lambda run: (run["quality"]["validator"] or {}).get("command", "none"),
}


def client(session: Json) -> str:
    return f"{session['provider']} {session['client_version'] or ''}".strip()


def is_counted(run: Json) -> bool:
    return run["quality"]["status"] in COUNTED


def runs_of(arm: str, runs: Iterable[Json]) -> list[Json]:
    return [run for run in runs if run["session"]["arm"] == arm]


def summarise(name: str, runs: list[Json]) -> Json:
    counted, sessions = list(filter(is_counted, runs)), [run["session"] for run in runs]
    # A run that never started has no version, which does not make it another client.
    versioned = [session for session in sessions if session["client_version"]] or sessions
    return {
        "name": name,
        "clients": _distinct(map(client, versioned)),
        "models": _distinct(model for session in sessions for model in session["models"]),
        "revisions": _distinct(session["revision"] for session in sessions),
        "runs": len(runs),
        "counted": len(counted),
        "figures": {key: spread(map(measure.of, counted)) for key, measure in MEASURES.items()},
    }


def compare(before: Json, after: Json, runs: list[Json]) -> Json:
    both = runs_of(before["name"], runs) + runs_of(after["name"], runs)
    caveats = [
        f"{arm['name']} has no run that counts" for arm in (before, after) if not arm["counted"]
    ]
    # If an arm fails more often, its successful runs may be only the easy ones.
    if not caveats and after["counted"] * before["runs"] < before["counted"] * after["runs"]:
        caveats.append(f"a smaller share of the runs of {after['name']} succeeded")
    if differing := differences(both):
        caveats.append(f"the runs differ in {', '.join(differing)}")
    if 0 < min(before["counted"], after["counted"]) < ENOUGH_RUNS:
        caveats.append(f"an arm has fewer than {ENOUGH_RUNS} runs that count")
    figures = {
        name: _delta(before["figures"][name], after["figures"][name], bool(caveats))
        for name in MEASURES
    }
    return {"from": before["name"], "to": after["name"], "caveats": caveats, "figures": figures}


def differences(runs: list[Json]) -> dict[str, str]:
    """Returns each condition in which the runs differ, with each arm's values."""
    ran = [run for run in runs if run["quality"]["status"] not in ("failed", "incomplete")]
    replays = [run for run in ran if run["session"]["replay"]]
    found = {}
    for conditions, among in ((_CONDITIONS, ran), (_REPLAY_CONDITIONS, replays)):
        for name, value in conditions.items():
            values = {arm: _distinct(map(value, runs_of(arm, among))) for arm in ARMS}
            if len(_distinct(map(value, among))) > 1:
                found[name] = "; ".join(f"{a}: {', '.join(v)}" for a, v in values.items() if v)
    return found


def _delta(before: Json | None, after: Json | None, has_caveats: bool) -> Json | None:
    if before is None or after is None:
        return None
    change = round(after["median"] - before["median"], DIGITS)
    verdicts = {
        "unclear": has_caveats,
        "saving": after["max"] < before["min"],
        "cost": after["min"] > before["max"],
        "same": before["min"] == before["max"] == after["min"] == after["max"],
    }
    return {
        "change": change,
        "percent": round(100 * change / before["median"], 1) if before["median"] else None,
        "verdict": next((verdict for verdict, applies in verdicts.items() if applies), "unclear"),
    }


def _distinct(values: Iterable[object]) -> list[str]:
    return [str(value) for value in dict.fromkeys(values) if value]
