"""The events that a hook writes about itself: when it ran, and what it injected."""

import time

from lintai.hooks.recalling import Injection
from lintai.hooks.running_hook import RunningHook
from lintai.recall.injection import hook_events
from lintai_events.bodies import HookRan
from lintai_events.event import Draft


def own_events(hook: RunningHook, injection: Injection) -> list[Draft]:
    call, block, memory = hook.call, injection.block, hook.memory
    # Capture removes the markup that a client puts before a prompt, so its hint would match none.
    has_hint = injection.phase == "prompt" and not call.text.startswith("<")
    ran = HookRan(
        hook=call.hook,
        ms=round((time.monotonic() - hook.started) * 1000),
        turn=hook.turn,
        agent=call.agent,
        reset=injection.is_reset,
        shown=tuple(item for item, _ in block.shown) if block else (),
        held=tuple(block.held) if block else (),
        rules=injection.rules.ids,
        phase=injection.phase,
        prompt_hint=hook_events.prompt_hint(call.text) if has_hint else "",
        printed=tuple(injection.pieces()),
    )
    origin = (memory.scope, memory.provider, call.session)
    drafts = hook_events.drafts(ran, origin, memory.store.log.node, injection.revisions)
    if hook.switches.recording and call.session:
        from lintai.hooks import recorded_steps

        drafts += recorded_steps.of_hook(hook.factory, call, ran, block, injection.text())
    return drafts
