"""Recordings with chosen figures. Their lines come from the steps that lintai records."""

import json

from lintai_events import recorded as steps
from lintai_events.recorded import Tokens
from lintai_projections.files.manifest import HEADER, line


def tokens(count, **kinds):
    return Tokens(**{"input": count, "cache_write": 0, "cache_read": 0, "output": 0} | kinds)


class Recording:
    def __init__(self, root, name="base", memory=None, batch="b1", **manifest):
        self.folder, self.steps, self.now, self.turn = root / name, [], 0, None
        self.replay = None
        self.manifest = {"session_id": name, "provider": "claude", "client_version": "2.1.0"}
        self.manifest |= {"models": ["opus"], "branch": "main", "revision": "a" * 40}
        self.manifest |= {"started": f"2026-01-0{batch[1]}T00:00:00.000Z"} | manifest
        if memory is not None:
            self.replay = {"baseline": "base", "memory": memory, "batch": batch, "run": 1}
            self.add(steps.ReplayStartStep, **self.replay, prompts=1)

    def add(self, step, after=10, **fields):
        self.now += after
        self.steps.append(step(at=self.now, **{"turn": self.turn} | fields))
        return self

    def hook(self, ms, **fields):
        return self.add(steps.HookStep, turn=None, hook="h", moment="prompt", ms=ms, **fields)

    def prompt(self, after=10):
        self.turn = f"turn{len(self.steps)}"
        return self.add(steps.PromptStep, after, text="A private question.")

    def call(self, kind, target, state="done", ms=5, **fields):
        id = f"call{len(self.steps)}"
        call = {"tool": kind.title(), "kind": kind, "fingerprint": f"{kind} {target}"} | fields
        self.add(steps.ToolCallStep, call=id, target=target, **call)
        return self.add(steps.ToolResultStep, call=id, state=state, bytes=100, ms=ms)

    def answer(self, text="Done.", used=100, after=10):
        used = tokens(used) if isinstance(used, int) else used
        self.add(steps.AnswerStep, after, text=text)
        if used:
            self.add(steps.UsageStep, 0, tokens=used)
        if self.replay:
            told = {"parent_tokens": used, "all_tokens": used}
            self.add(steps.ReplayTurnStep, baseline_turn="t", outcome="finished", ms=900, **told)
        return self

    def save(self, outcome="finished", error=None, incomplete=()):
        if self.replay:
            self.add(steps.ReplayEndStep, turn=None, outcome=outcome, error=error)
        lacks = [*incomplete, *(["replay-stopped"] if outcome != "finished" else [])]
        header = {"type": "header"} | HEADER | {"session_id": self.manifest["session_id"]}
        rows = "".join(f"{json.dumps(row)}\n" for row in (header, *map(line, self.steps))).encode()
        facts = {"complete": not lacks, "incomplete": lacks, "events": len(self.steps)}
        facts |= {"erased_events": 0, "events_bytes": len(rows)}
        facts["replay"] = self.replay and self.replay | {"outcome": outcome}
        self.folder.mkdir(parents=True)
        (self.folder / "events.jsonl").write_bytes(rows)
        (self.folder / "manifest.json").write_text(json.dumps(HEADER | self.manifest | facts))
        return self.folder


def replay(root, memory, used=100, text="Done.", batch="b1", **manifest):
    name = f"replay-{batch}-{'on' if memory else 'off'}-{len(list(root.glob('replay-*')))}"
    run = Recording(root, name, memory, batch, **manifest)
    if memory:
        run.hook(20, injected=1, context_bytes=300)
    return run.prompt().answer(text, used)


def experiment(root, off=(), on=()):
    """A baseline, and a replay for each count of tokens. Returns the baseline's folder."""
    for memory, counts in ((False, off), (True, on)):
        for used in counts:
            replay(root, memory, used).save()
    return Recording(root).prompt().answer().save()
