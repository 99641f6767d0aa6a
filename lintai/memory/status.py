"""The state of a project's memory: its switches, its size, and what has gone wrong lately."""

from lintai import __version__
from lintai.base import git, times
from lintai.clients import PROVIDERS
from lintai.memory.forgetting import is_pending
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai.store import error_log
from lintai.store.disk_usage import disk_parts
from lintai.store.project_store import COPY_WAIT, Store
from lintai_events.address import shown
from lintai_events.log import LogError
from lintai_projections.folds import cursors, segments
from lintai_projections.folds.switches import Switches

ERRORS_SHOWN = 5


def status_line(state: Switches) -> str:
    on_off = {True: "ON", False: "OFF"}
    return f"Lint-AI:{on_off[state.memory]} | Record:{on_off[state.recording]}"


def clients_still_capturing(memory: MemoryService) -> list[MemoryService]:
    """Returns the clients that have had conversations here and still have memory on."""
    store = memory.store
    if not store.exists():
        return []
    seen = store.projections.read(
        lambda read_model: [
            each for each in PROVIDERS if cursors.latest(read_model.db, store.node, each, 1)
        ]
    )
    services = (memory.for_provider(provider) for provider in seen)
    return [service for service in services if service.switches().memory]


def switch_status(memory: MemoryService) -> Json:
    state = memory.switches()
    return {
        "provider": memory.provider,
        "memory_enabled": state.memory,
        "recording": state.recording,
        "status_line": status_line(state),
    }


def full_status(memory: MemoryService) -> Json:
    project, store = memory.project, memory.store
    head, exists = git.head(project), store.exists()
    storage = storage_status(store)
    count, sessions = memory.read(
        lambda read_model, scope: (
            scope.documents,
            segments.count_sessions(read_model.db, scope.number),
        ),
        (0, 0),
    )
    disk = disk_parts(store)
    recent = error_log.recent(store.folder) if exists else []
    return {
        **switch_status(memory),
        "version": __version__,
        "root": str(project.root),
        "branch": head.branch or None,
        "revision": head.revision or None,
        "store": str(store.folder) if exists else None,
        "storage": storage,
        "backup": backup_status(store),
        "scope": memory.scope,
        "memories": count,
        "sessions": sessions,
        "events": store.log.head() if exists else 0,
        "projection_lag": lag(memory),
        "disk_bytes": sum(disk.values()),
        "disk": disk,
        "retention": memory.settings.retention,
        "recording_retention": memory.settings.recording_retention,
        "purge_pending": is_pending(store) or bool(store.owed_erasure()),
        "fault_count": len(recent),
        "faults": [f | {"time": times.rfc3339(f["time"] * 1000)} for f in recent[-ERRORS_SHOWN:]],
    }


def backup_status(store: Store) -> Json:
    """Updates the backup copy, and then returns its state."""
    error = store.back_up(wait=COPY_WAIT) if store.exists() else ""
    path = store.copy.path if store.copy and store.copy.path.exists() else None
    return {"path": path and str(path), "error": error or None, "lost": []}


def backend(store: Store) -> str:
    return "postgresql" if store.storage else "sqlite"


def storage_status(store: Store) -> Json:
    """Returns the storage's state. It contacts a shared database even after a recent failure."""
    found: Json = {"backend": backend(store), "url": None, "name": None, "error": None}
    found |= {"unsent": 0, "unshared": 0}
    if store.storage:
        found |= {"url": shown(store.storage.url), "name": store.storage.name}
    if shared := store.shared:
        try:
            shared.sync()
        except LogError as error:
            found["error"] = str(error)
        found |= {"unsent": shared.outbox.count_unsent(), "unshared": shared.outbox.count_private()}
    return found


def lag(memory: MemoryService) -> int:
    """Returns how many events are not folded yet, or were not when this request read."""
    unfolded = memory.store.projections.lag() if memory.store.exists() else 0
    return max(unfolded, memory.missed_events())


def search_diagnostics(memory: MemoryService) -> Json:
    found: Json = {"scope": memory.scope, "projection_lag": lag(memory)}
    if not memory.store.exists():
        found["note"] = "This project has no memory yet. `lintai install` starts it."
    elif (shared := memory.store.shared) and (error := shared.outbox.last_failure().message):
        found["note"] = f"Others' latest memories may be missing: {error}"
    return found


def pins_notice(memory: MemoryService) -> str:
    """Returns a warning if the pinned memories no longer fit into the briefing, or else ""."""
    from lintai.memory.rules import rulebook, rules_block
    from lintai.recall.injection.pins import overflow_notice

    rules = rules_block.compose(
        rulebook.in_force(memory), memory.project, memory.adapter.instructions
    )
    taken = rules.bytes_from_recall
    return memory.read(
        lambda read_model, scope: overflow_notice(
            read_model.db, scope.number, memory.project, taken
        ),
        "",
    )
