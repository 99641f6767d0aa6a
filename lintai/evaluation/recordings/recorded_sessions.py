"""Lists and loads a project's recordings."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from lintai.base.errors import LintaiError
from lintai.base.text import printable
from lintai.store.project_store import Store
from lintai_events.event import Event
from lintai_events.recorded import PromptStep, Step
from lintai_projections.files import archives
from lintai_projections.files.manifest import Json, manifest
from lintai_projections.folds import recordings
from lintai_projections.folds.recordings import Recording
from lintai_projections.read_model import ReadModel

T = TypeVar("T")


class RecordedTurn(Struct, frozen=True):
    event: Event  # The prompt's event. Erasing its subject erases the turn.
    prompt: PromptStep
    steps: list[Step]


class Session(Struct, frozen=True):
    id: str
    provider: str
    scope: str
    # Includes `folder`, which is None if files that lintai did not write are in that place.
    manifest: Json
    events: list[tuple[Event, Step]]  # In the log's order.

    def steps(self, kind: type[T]) -> list[T]:
        return [step for _, step in self.events if isinstance(step, kind)]

    def in_time(self) -> list[tuple[Event, Step]]:
        return sorted(self.events, key=lambda pair: pair[1].at)

    def turns(self) -> list[RecordedTurn]:
        """Returns the turns in the order in which they began, including those of subagents."""
        steps: dict[str | None, list[Step]] = {}
        for _, step in self.in_time():
            steps.setdefault(step.turn, []).append(step)
        prompts = ((e, step) for e, step in self.in_time() if isinstance(step, PromptStep))
        return [RecordedTurn(event, prompt, steps[prompt.turn]) for event, prompt in prompts]


def manifests(store: Store, provider: str | None = None) -> list[Json]:
    """Returns the manifests of the recordings, newest first."""

    def query(read_model: ReadModel) -> list[Json]:
        found = (
            _described(store, read_model, recording) for recording in _of(read_model, provider)
        )
        return sorted(filter(None, found), key=lambda facts: facts["started"], reverse=True)

    return _read(store, query)


def find(store: Store, name: str, provider: str | None = None) -> Session:
    """Finds a recording by its id, a unique prefix of its id, or its folder."""
    name = printable(name).strip()

    def query(read_model: ReadModel) -> list[Session]:
        known, path = _of(read_model, provider), Path(name).resolve()
        folders = store.folder, store.project.views
        named = [
            recording
            for recording in known
            if recording.session == name
            or any(archives.folder_of(folder, recording) == path for folder in folders)
        ]
        named = named or [r for r in known if name and r.session.startswith(name)]
        described = [(r, facts) for r in named if (facts := _described(store, read_model, r))]
        if len(described) > 1:
            raise LintaiError(
                f"Several recordings have an id that starts with {name!r}. "
                "Give more of the id, or pass --provider."
            )
        return [
            Session(
                r.session,
                r.provider,
                r.scope,
                facts,
                [*recordings.events(read_model.db, store.log, r)],
            )
            for r, facts in described
        ]

    if not (found := _read(store, query)):
        raise LintaiError(f"There is no recording {name[:80]!r}. See `lintai sessions list`.")
    return found[0]


def _read(store: Store, query: Callable[[ReadModel], list[T]]) -> list[T]:
    if not store.exists():
        return []
    store.projections.flush()
    return store.projections.read(query)


def _of(read_model: ReadModel, provider: str | None) -> list[Recording]:
    return recordings.every(read_model.db, provider)


def _described(store: Store, read_model: ReadModel, recording: Recording) -> Json | None:
    """Returns the manifest with its `folder`, after rewriting any files deleted from there."""
    facts = manifest(read_model.db, store.log, recording)
    folder = archives.folder_of(views := store.views, recording)
    if facts is None or archives.is_foreign(folder):
        return facts and facts | {"folder": None}
    if not all((folder / name).exists() for name in (archives.MANIFEST, archives.EVENTS)):
        with store.projections.lock_or_fail():
            archives.write(read_model.db, store.log, views, recording)
    return facts | {"folder": str(folder)}
