"""Writes the recording of one run into the real log."""

from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from lintai.base import times
from lintai.base.project import find_project
from lintai.capture.entries import Prompt
from lintai.capture.importer import Transcript
from lintai.capture.recorder import DETAIL_BYTES, Recorder, kept_output
from lintai.capture.turns.turn import Turn
from lintai.capture.turns.turn_reader import Reader
from lintai.evaluation.replay.script import Line
from lintai.hooks.recorded_steps import checkout_step
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai.store.storage import ONLY_EMBEDDED
from lintai_events.event import Draft, event_id
from lintai_events.recorded import RECORDED_TYPES, HookStep, InjectionStep, Step, StepRecorded
from lintai_projections.errors import Unavailable


class Journal:
    """The recording of one run.

    A step that may quote a prompt gets the subject of that prompt's turn in the baseline, so that
    erasing the turn erases the step too.
    """

    def __init__(self, memory: MemoryService, session: str, scope: str) -> None:
        self._memory = memory
        self._recorder = Recorder(memory.event_factory().in_scope(scope), session)
        self._lines: dict[str, Line] = {}  # For each turn of the run, the prompt that caused it.
        self._copied = 0

    def text(self, raw: str) -> str:
        return self._memory.redact(raw, DETAIL_BYTES)

    def output(self, raw: str, has_failed: bool) -> str:
        with_contents = self._recorder.factory.records_contents
        return self.text(kept_output(raw, has_failed, with_contents) or "")

    def begin(self, step: Step) -> None:
        """Records the start of the run. Later calls do nothing."""
        self._append([self._recorder.draft(step, id=event_id("replay", self._recorder.session))])

    def add(self, step: Step, line: Line | None = None) -> None:
        self._append([(self._under(line) if line else self._recorder).draft(step)])

    def enter(self, folder: Path) -> None:
        """Records that the run takes place in this folder."""
        factory = replace(self._recorder.factory, project=find_project(folder))
        self._recorder = replace(self._recorder, factory=factory)
        self._append([checkout_step(self._recorder, str(folder), times.now())])

    def add_hooks(self) -> int:
        """Copies what the hooks have recorded in the throw-away store. Returns how many ran."""
        with closing(Store(self._recorder.factory.project, ONLY_EMBEDDED)) as store:
            events = store.log.read(self._copied, types=RECORDED_TYPES) if store.exists() else []
        self._copied = events[-1].position if events else self._copied
        steps = [event.body.step for event in events if isinstance(event.body, StepRecorded)]
        drafts = [
            self._recorder.draft(step, step.memory if isinstance(step, InjectionStep) else "")
            for step in steps
            if isinstance(step, HookStep | InjectionStep)
        ]
        self._append(drafts)
        return sum(isinstance(step, HookStep) for step in steps)

    def add_transcripts(self, paths: list[Path], line: Line) -> str | None:
        """Records the transcripts' new steps. Returns the id of the turn that the prompt began."""
        adapter, drafts, began = self._memory.adapter, [], None
        for transcript in (
            t for path in paths for t in (Transcript(path), *adapter.subagents(path))
        ):
            with transcript.path.open("rb") as file:
                reader = Reader(file, adapter.translate, 0, times.now(), bool(transcript.subagent))
                for turn in filter(None, [*reader, reader.last]):
                    id = self._recorder.factory.document_id(turn)
                    if id not in self._lines and not transcript.subagent:
                        began = began or id
                    recorder = self._under(self._lines.setdefault(id, line))
                    drafts += replace(recorder, subagent=transcript.subagent).steps(turn)
        self._append(drafts)
        return began

    def add_bare_turn(self, line: Line, prompt: str, answer: str, began: int) -> str:
        """Records only the prompt and the answer, for a client that left no transcript."""
        id = f"{self._recorder.session}:{line.turn.prompt.turn}"
        turn = Turn(Prompt(id, prompt), 0, began, times.now())
        self._append(self._under(line).steps(turn, answer))
        return self._recorder.factory.document_id(turn)

    def _under(self, line: Line) -> Recorder:
        event = line.turn.event
        factory = self._recorder.factory.in_scope(event.scope)
        return replace(self._recorder, factory=factory, subject=event.subject)

    def _append(self, drafts: list[Draft]) -> None:
        if drafts:
            self._memory.store.log.append(drafts)
            with suppress(Unavailable):  # The recording's files can be written later.
                self._memory.flush()
