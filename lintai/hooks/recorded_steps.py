"""The steps that a hook adds to a recording: the checkout, the hook, and what it injected."""

from pathlib import Path

from lintai.base import git, times
from lintai.base.text import byte_size
from lintai.capture.event_factory import EventFactory
from lintai.capture.record.stamps import branch_name
from lintai.capture.recorder import Recorder
from lintai.clients.hook_call import Call
from lintai.recall.injection.block import Block
from lintai_events.bodies import HookRan
from lintai_events.event import Draft, event_id
from lintai_events.recorded import CheckoutStep, HookStep, InjectionStep


def of_hook(
    factory: EventFactory, call: Call, ran: HookRan, block: Block | None, text: str
) -> list[Draft]:
    recorder = Recorder(factory, call.session)
    now, agent = times.now(), call.agent or None
    hook = HookStep(
        at=now,
        agent=agent,
        hook=call.hook,
        moment="start" if call.needs_briefing else call.phase,
        ms=ran.ms,
        context_bytes=byte_size(text),
        injected=len(ran.shown),
        held=len(ran.held),
    )
    drafts = [checkout_step(recorder, call.folder, now), recorder.draft(hook)]
    for shown, text in block.shown if block else ():
        step = InjectionStep(
            at=now,
            agent=agent,
            hook=call.hook,
            memory=shown.id,
            reason=shown.reason,
            score=shown.score,
            text=factory.redact(text) or None,
        )
        drafts.append(recorder.draft(step, shown.id))
    return drafts


def checkout_step(recorder: Recorder, folder: str, now: int) -> Draft:
    """The log takes it once for each branch and revision."""
    project, redact = recorder.factory.project, recorder.factory.redact
    root, inside = project.checkout, Path(folder or project.checkout).resolve()
    branch, revision = git.head(project)
    step = CheckoutStep(
        at=now,
        root=redact.name(str(root)),
        folder=redact.name(inside.relative_to(root).as_posix())
        if inside.is_relative_to(root)
        else ".",
        branch=branch_name(branch, redact) or None,
        revision=revision or None,
    )
    id = event_id("checkout", recorder.factory.provider, recorder.session, branch, revision)
    return recorder.draft(step, id=id)
