"""Chooses the recordings and builds their report."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.evaluation.report import arms, efficiency, quality, recording_reader
from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.recording_reader import Archive
from lintai.evaluation.report.scenario import Scenario, read_scenario

HEADER = {"format": "lintai-report", "version": 1}


def build(
    session: Path,
    compared: Sequence[Path] = (),
    scenario_file: Path | None = None,
    validate_in: Path | None = None,
    all_batches: bool = False,
) -> Json:
    """Returns the report.

    By default a baseline is compared with the replays in its parent folder.
    """
    scenario = read_scenario(scenario_file) if scenario_file else Scenario("")
    first, warnings = recording_reader.read(session), list[str]()
    if not compared and not first.manifest["replay"]:
        compared, warnings = _replays(session, first.manifest["session_id"], all_batches)
    # One run that is named twice is still one run.
    others = {_identity(each): each for each in map(recording_reader.read, compared)}
    archives = [first, *(each for key, each in others.items() if key != _identity(first))]
    validation = _validation(first, scenario, validate_in) if validate_in else None
    baseline = next((each for each in archives if not each.manifest["replay"]), None)
    runs = [
        _run(each, each is baseline, scenario, validation if each is first else None)
        for each in archives
    ]
    found = {
        name: arms.summarise(name, own) for name in arms.ARMS if (own := arms.runs_of(name, runs))
    }
    return {
        **HEADER,
        "scenario": scenario.name or None,
        "warnings": [*warnings, *_warnings(archives, runs)],
        **runs[0],
        "compared": runs[1:],
        "arms": list(found.values()),
        "deltas": [
            arms.compare(found[before], found[after], runs)
            for before, after in arms.PAIRS
            if before in found and after in found
        ],
    }


def all_runs(report: Json) -> list[Json]:
    """Returns the runs, ordered by arm. The report's own top level is one of the runs."""
    return [run for arm in arms.ARMS for run in arms.runs_of(arm, [report, *report["compared"]])]


def _identity(recording: Archive) -> tuple[str, str]:
    return recording.manifest["provider"], recording.manifest["session_id"]


def _replays(folder: Path, baseline: str, all_batches: bool) -> tuple[list[Path], list[str]]:
    found, warnings = [], []
    for other in sorted(folder.resolve().parent.glob("replay-*")):
        try:
            manifest = recording_reader.read_manifest(other)
        except (LintaiError, OSError) as error:
            warnings.append(f"Left out {other.name}. {error}")
            continue
        if manifest["replay"] and manifest["replay"]["baseline"] == baseline:
            found.append((manifest["started"], other, manifest["replay"]))
    found.sort(key=lambda each: each[:2])
    newest = {replay["memory"]: replay["batch"] for _, _, replay in found}
    kept = [
        other
        for _, other, replay in found
        if all_batches or replay["batch"] == newest[replay["memory"]]
    ]
    if older := len(found) - len(kept):
        runs = counted(older, "run")
        warnings.append(f"Left out {runs} of earlier replays. --all-batches adds them.")
    return kept, warnings


def _validation(recording: Archive, scenario: Scenario, folder: Path) -> Json:
    if not scenario.validator:
        raise LintaiError("--validate-in needs a --scenario that has a `validator`.")
    if recording.manifest["replay"]:
        raise LintaiError("A replay's checkout is gone. Use `lintai replay --validate` instead.")
    if not folder.is_dir():
        raise LintaiError(f"{folder} is not a folder. Check --validate-in.")
    return quality.validate(scenario.validator, folder)


def _run(
    recording: Archive, is_baseline: bool, scenario: Scenario, validation: Json | None
) -> Json:
    manifest, start = recording.manifest, next(iter(recording.of("replay_start")), {})
    arm = arms.BASELINE if is_baseline else arms.COMPARED
    if replay := manifest["replay"]:
        arm = arms.ON if replay["memory"] else arms.OFF
        replay = replay | {name: start.get(name) for name in ("native_memory", "client_arguments")}
    names = ("session_id", "provider", "client_version", "models", "branch", "revision", "started")
    typed = {prompt["turn"] for prompt in recording.of("prompt") if prompt["agent"] is None}
    prompts = len(recording.of("replay_turn") if replay else typed)
    return {
        "session": {name: manifest[name] for name in names}
        | {"arm": arm, "prompts": prompts, "replay": replay},
        "quality": quality.quality(recording, scenario, validation),
        "efficiency": efficiency.efficiency(recording),
        "recording": quality.recording(recording),
        "memory": efficiency.memory(recording),
    }


def _warnings(archives: list[Archive], runs: list[Json]) -> Iterator[str]:
    for each in archives:
        if each.damage:
            yield f"{each.manifest['session_id']}: {each.damage}"
    for condition, values in arms.differences(runs).items():
        yield f"The runs differ in {condition} ({values})."
    replays = [run for run in runs if run["session"]["replay"]]
    named = {run["session"]["session_id"] for run in arms.runs_of(arms.BASELINE, runs)}
    if named and {run["session"]["replay"]["baseline"] for run in replays} - named:
        yield "Some replays were made from a different conversation than this baseline."
    if denied := sum(run["efficiency"]["denied_calls"] or 0 for run in runs):
        calls = counted(denied, "tool call")
        yield f"{calls} lacked a permission, so the replays may have done less."
    altered = {
        how for each in archives for turn in each.of("replay_turn") for how in turn["altered"]
    }
    if altered:
        yield f"Replayed prompts differ from the typed ones: {', '.join(sorted(altered))}."
    unvalidated = [r for r in runs if (r["quality"]["validator"] or {}).get("passed", True) is None]
    if any(run["session"]["replay"] for run in unvalidated):
        yield "The validator did not run in every replay. Pass it to `lintai replay --validate`."
    if any(not run["session"]["replay"] for run in unvalidated):
        yield "The validator did not run for the baseline. --validate-in DIR runs it there."
    with_memory = list(filter(arms.is_counted, arms.runs_of(arms.ON, runs)))
    uses = [(run["memory"]["injected"], run["efficiency"]["mcp_calls"]) for run in with_memory]
    if set(uses) == {(0, 0)}:
        yield "The memory-on arm received no memories, so memory cannot explain any saving."
