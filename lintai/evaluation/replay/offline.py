"""Shows what the hooks would inject for a recording's prompts, without a client or a model."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing

from msgspec import Struct

from lintai.base.fence import injected_ids
from lintai.base.processes import Stop
from lintai.base.project import Project, find_project
from lintai.clients.hook_call import Call, HookPhase
from lintai.evaluation.replay import baseline_store, staging
from lintai.evaluation.replay.script import Script
from lintai.hooks.own_events import own_events
from lintai.hooks.recalling import recall
from lintai.hooks.running_hook import RunningHook
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai_events.recorded import CompactionStep

# No user waits for these hooks, so they get enough time never to use stale data.
HOOK_SECONDS = 600.0


class HookResult(Struct, frozen=True):
    moment: HookPhase
    turn: str | None
    prompt: str | None
    memories: list[str]
    context: str


def play(
    memory: MemoryService, script: Script, revision: str | None, env: Mapping[str, str], stop: Stop
) -> list[HookResult]:
    """Runs the hooks for each prompt. Without a commit to start from, they see an empty folder."""
    with staging.scratch_folder() as scratch:
        checkout = scratch / "copy"
        env = staging.environment(memory, env, checkout)
        project = Project(checkout, checkout, None, None)
        if revision or (script.start and script.start.revision):
            revision = staging.revision_for(memory.project, script, revision)
            staging.check_out(memory.project, revision, script.branch, checkout, env, stop)
            project = find_project(checkout)
        checkout.mkdir(exist_ok=True)
        shutil.move(
            baseline_store.build(memory, script.baseline, scratch / "past", stop), project.store
        )
        with closing(Store(project, env)) as store:
            results = []
            for call in _calls(script):
                stop.check()
                past_memory = MemoryService(store, memory.provider, env)
                hook = RunningHook.simulated(call, past_memory, HOOK_SECONDS)
                injection = recall(hook)
                hook.append(own_events(hook, injection))
                context = injection.text()
                asked = (call.turn_id or None, call.text or None)
                results.append(HookResult(call.phase, *asked, injected_ids(context), context))
            return results


def _calls(script: Script) -> Iterator[Call]:
    session = "offline"
    yield Call("start", "start", session)
    for line in script.lines:
        prompt = line.turn.prompt
        yield Call("prompt", "prompt", session, turn_id=prompt.turn or "", text=prompt.text)
        if any(isinstance(step, CompactionStep) for step in line.turn.steps):
            yield Call("compacted", "compacted", session)
