"""Finds other turns' recorded steps that repeat a memory, such as a call to a subagent.

Two texts are compared by the runs of three words that they share.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from lintai.base.spelling import words_in
from lintai.memory.forgetting.stored_text import statements
from lintai_events import recorded
from lintai_events.bodies import TurnCaptured
from lintai_events.event import Event
from lintai_events.recorded import StepRecorded

# A step repeats a text if it has all of the text's runs. It also does if they share this many runs,
# and at least half of the runs of the shorter one.
LEAST_SHARED_RUNS = 6
# A text with fewer runs, such as "That works now", can be repeated by chance.
LEAST_RUNS = 2

Run = tuple[str, str, str]


class RecordedRepeats:
    def __init__(self, selected: Iterable[Event]) -> None:
        self._holders: dict[Run, list[int]] = defaultdict(list)
        self._sizes: list[int] = []
        self._tasks: dict[str, list[str]] = defaultdict(list)  # Subagents' tasks, by session.
        texts: set[str] = set()
        for event in selected:
            texts.update(statements(event))
            if task := _task(event):
                self._tasks[event.session].append(" ".join(words_in(task)))
        for runs in map(_runs, texts):
            if len(runs) >= LEAST_RUNS:
                for run in runs:
                    self._holders[run].append(len(self._sizes))
                self._sizes.append(len(runs))

    def among(self, events: Iterable[Event]) -> tuple[list[Event], list[Event]]:
        """Returns the tool steps that repeat a selected text, and the model's messages that do."""
        of_tools, of_the_model = [], []
        delegations = set()
        results = []
        for event in events:
            match event.body.step if isinstance(event.body, StepRecorded) else None:
                case recorded.ToolCallStep() as call if self._delegates(event.session, call):
                    delegations.add(call.call)
                    of_tools.append(event)
                case recorded.ToolCallStep() as call if self._repeats(call.target, call.input):
                    of_tools.append(event)
                case recorded.ToolResultStep(text=str(text)) as result:
                    results.append((event, result.call, text))
                case recorded.ValidationStep(output=text) if self._repeats(text):
                    of_tools.append(event)
                case recorded.AnswerStep() | recorded.MessageStep() as said:
                    of_the_model += [event] * self._repeats(said.text)
        of_tools += (e for e, call, text in results if call in delegations or self._repeats(text))
        return of_tools, of_the_model

    def _delegates(self, session: str, call: recorded.ToolCallStep) -> bool:
        """Returns whether the call started a selected subagent. Its target is the task's start."""
        if call.kind != "delegate" or not call.target:
            return False
        start = " ".join(words_in(call.target))
        is_cut = call.target.endswith("…")
        tasks = self._tasks.get(session, ())
        return any(task.startswith(start) if is_cut else task == start for task in tasks)

    def _repeats(self, *texts: str | None) -> bool:
        for runs in map(_runs, filter(None, texts)):
            shared = Counter(holder for run in runs for holder in self._holders.get(run, ()))
            for holder, count in shared.items():
                size = self._sizes[holder]
                if count == size or count >= max(LEAST_SHARED_RUNS, min(size, len(runs)) / 2):
                    return True
        return False


def _task(event: Event) -> str:
    match event.body:
        case TurnCaptured(subagent=kind, request=task) if kind:
            return task
        case StepRecorded(step=recorded.PromptStep(subagent=str(), text=task)):
            return task
    return ""


def _runs(text: str) -> set[Run]:
    words = words_in(text)
    return set(zip(words, words[1:], words[2:], strict=False))
