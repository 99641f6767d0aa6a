"""Checks of the project's settings and store."""

import os
import shlex
import shutil
import stat
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lintai.base.locate import is_private, socket_path
from lintai.base.wording import ago, counted
from lintai.memory.forgetting import is_pending
from lintai.memory.status import storage_status
from lintai.setup.doctor.checks import CheckContext, Finding
from lintai.store import error_log, ignore_files
from lintai.store.log_copy import open_copy, store_lock
from lintai_projections.generations.runner import FOLDER
from lintai_projections.read_model import ReadModel

MIN_FREE_BYTES = 50_000_000
# This is longer than any append keeps the log locked.
WRITE_SECONDS = 3.0
FOLD_SECONDS = 10.0
FAULTS_SHOWN = 5
# This many errors in a row, with no successful hook since, count as a problem.
FAULTS_IN_A_ROW = 3


def permissions(context: CheckContext) -> Iterator[Finding]:
    store = context.memory.store
    if not store.folder.exists():
        if store.exists():  # The log is still in its earlier place.
            store.check_trust()
        return
    if os.access(store.folder, os.X_OK):
        store.check_trust()
    found = [*_access(store.folder), *_socket_folder(store.project.root)]
    if (free := shutil.disk_usage(store.folder).free) < MIN_FREE_BYTES:
        message = f"Only {free / 1e6:.0f} MB are free on the disk of {store.folder}."
        found.append(Finding("permissions", "problem", message, "Free some space."))
    yield from found or [Finding("permissions", "ok", "The store is private and writable.")]


def _access(folder: Path) -> Iterator[Finding]:
    name = shlex.quote(str(folder))
    for path in (folder, *folder.glob("*"), *folder.glob(f"{FOLDER}/**/*")):
        try:
            found = path.stat()
        except FileNotFoundError:  # Another process has just removed it.
            continue
        # Check the mode too, because root can write to a file that its owner cannot.
        needed = 0o700 if stat.S_ISDIR(found.st_mode) else 0o600
        if not os.access(path, needed >> 6) or found.st_mode & needed != needed:
            is_owner = found.st_uid == os.getuid()
            fix = f"chmod -R u+rwX {name}" if is_owner else f'sudo chown -R "$USER" {name}'
            yield Finding("permissions", "problem", f"{path} is not writable.", f"Run `{fix}`.")
            return
    if (mode := stat.S_IMODE(folder.stat().st_mode)) & 0o077:
        message = f"{folder} was open to other users (mode {mode:o}). lintai tries to fix that."
        yield Finding("permissions", "problem", message, f"Run `chmod 700 {name}`.")


def _socket_folder(root: Path) -> Iterator[Finding]:
    folder = os.path.dirname(socket_path(str(root)))
    if os.path.lexists(folder) and not is_private(folder):
        message = f"{folder} is not private, so hooks cannot use the server and are slow."
        remedy = f"Run `chmod 700 {shlex.quote(folder)}`, or set TMPDIR to a folder of your own."
        yield Finding("permissions", "problem", message, remedy)


def settings(context: CheckContext) -> Iterator[Finding]:
    memory = context.memory
    if memory.store.exists():
        try:
            _ = memory.store.log
        except Exception:
            # Settings are looked up by the log's node id. The `log` check reports this error.
            return
    if memory.embedder:
        memory.embedder.embed(["lintai doctor"])
    yield Finding("settings", "ok", f"Valid. The scope is {memory.scope}.")


def log(context: CheckContext) -> Iterator[Finding]:
    memory, store = context.memory, context.memory.store
    if not store.exists():
        if memory.has_consent():
            yield Finding("log", "note", "No log exists yet. The next conversation creates it.")
        else:
            message = f"{memory.project.root} has no memory, so hooks do nothing here."
            where = "" if memory.project.git_dir else " in a project's folder"
            install = context.command("install", context.usual_provider())
            yield Finding("log", "problem", message, f"Run {install}{where}.")
        return
    events = context.history.events
    store.local_log.verify()
    store.log.append([], WRITE_SECONDS)
    yield Finding("log", "ok", f"{counted(events, 'event')}, all readable. The log is writable.")


def shipping(context: CheckContext) -> Iterator[Finding]:
    store, install = context.memory.store, context.command("install", context.usual_provider())
    for path, folders in ignore_files.missing(store.project).items() if store.exists() else ():
        if any(ignore_files.is_the_log(folder, store.project) for folder in folders):
            message = f"{path} does not cover {store.folder}, so a build can ship your memory."
            yield Finding("shipping", "problem", message, f"Run {install}.")
        else:
            message = f"{path} does not cover .lint-ai/, so the Markdown files and recordings are"
            yield Finding("shipping", "note", f"{message} in {store.folder}. {install} adds it.")


def projections(context: CheckContext) -> Iterator[Finding]:
    store = context.memory.store
    if not store.exists():
        return
    head, deadline = store.log.head(), time.monotonic() + FOLD_SECONDS
    lag = head - store.projections.read(ReadModel.verified, deadline).checkpoint()
    if lag <= 0:
        yield Finding("projections", "ok", "Up to date with the log.")
    else:
        remedy = f"Run {context.command('rebuild')}."
        if time.monotonic() < deadline:  # It returned early, so another process has the lock.
            remedy = f"Resume or end any suspended agent, then run {context.command('rebuild')}."
        yield Finding("projections", "problem", f"{counted(lag, 'event')} behind the log.", remedy)
    if is_pending(store):
        message = "A cleanup was interrupted, so files may still contain forgotten text."
        yield Finding("projections", "problem", message, f"Run {context.command('rebuild')}.")


def faults(context: CheckContext) -> Iterator[Finding]:
    if not context.memory.store.exists():
        return
    recent = error_log.recent(context.memory.store.folder)
    if not recent:
        yield Finding("faults", "ok", "None in the last day.")
        return
    counts = Counter(fault["message"] for fault in recent)
    latest = {fault["message"]: fault for fault in recent}
    for fault in sorted(latest.values(), key=lambda fault: fault["time"])[-FAULTS_SHOWN:]:
        times = f", {counts[fault['message']]} times" if counts[fault["message"]] > 1 else ""
        when = f"{ago(fault['time'] * 1000)}{times}"
        yield Finding("faults", "note", f"{fault['where']}, {when}: {fault['message']}")
    succeeded = max((each.hook for each in context.history.clients.values()), default=0)
    if (failed := sum(fault["time"] * 1000 > succeeded for fault in recent)) >= FAULTS_IN_A_ROW:
        yield Finding(
            "faults",
            "problem",
            f"No hook has succeeded since the last {failed} errors.",
            "Fix the errors above; for timeouts, raise LINT_AI_HOOK_TIMEOUT_MS. Then run "
            f"{context.command('import')} to capture what was missed. This clears when a hook "
            "succeeds.",
        )


def backup(context: CheckContext) -> Iterator[Finding]:
    store = context.memory.store
    if not (store.exists() and (copy := store.copy)):
        return
    copy.follow(store.local_log)
    with store_lock(store.folder), open_copy(copy.path) as saved:
        saved.verify()
    yield Finding("backup", "ok", f"{copy.path} is up to date with the log.")
    for folder in store.damaged_logs():
        message = f"{folder} contains a damaged log, which `forget` cannot erase from."
        yield Finding("backup", "note", f"{message} Delete it once nothing is missing.")


def storage(context: CheckContext) -> Iterator[Finding]:
    store = context.memory.store
    if shared := store.shared:
        found = storage_status(store)
        if found["error"]:
            message = f"{found['error']} Unsent: {counted(found['unsent'], 'event')}."
            remedy = "Nothing is lost in the meantime. `lintai config storage` shows the setting."
            yield Finding("storage", "problem", message, remedy)
            return
        yield Finding("storage", "ok", f"Up to date with {shared.storage}.")
        if found["unshared"]:
            message = f"Only this store has {counted(found['unshared'], 'memory', 'memories')}."
            remedy = "To share them, run `lintai export | lintai restore`."
            yield Finding("storage", "note", message, remedy)
    if owed := store.owed_erasure():
        message = f"Something was forgotten here, and {owed}"
        yield Finding("storage", "problem", message, "Run `lintai status` with that setting.")
