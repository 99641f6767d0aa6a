"""The forms with which the user pins, corrects and adds memories."""

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.memory.service import MemoryService
from lintai.memory.status import pins_notice
from lintai.servers.ui.visit import View, Visit
from lintai.store.storage import unsent_notice
from lintai_projections.folds.documents import SUMMARY, Document


def pin(visit: Visit) -> str:
    memory = visit.site.memory(patient=True)
    document = memory.pin(visit.document().id, bool(visit["on"]))
    outcome = pins_notice(memory) or "It holds, and is in every briefing."
    notice = f"Pinned. {outcome}" if document.pinned else "Unpinned."
    return _on_to(visit, document, notice)


def correct(visit: Visit) -> str:
    old, memory = visit.document(), visit.site.memory(patient=True)
    if old.concept == SUMMARY:
        raise LintaiError("A summary follows its turns. Correct the turn instead.")
    if old.superseded_by:
        raise LintaiError("This memory has been corrected already. Correct the newer one.")
    if visit["text"].split() == old.content.split():
        return _on_to(visit, old, "The text is the same as before, so nothing was changed.")
    new = memory.get(memory.correct(old.id, visit["text"]).superseded_by)
    return _on_to(visit, new, f"Corrected. Agents are now told this instead.{_hidden(memory)}")


def new_note(_visit: Visit) -> View:
    return View("note")


def add_note(visit: Visit) -> str:
    memory = visit.site.memory(patient=True)
    note = memory.remember(visit["text"])
    notice = f"Remembered.{_hidden(memory)} {unsent_notice(memory.store.shared)}"
    return _on_to(visit, note, notice.strip())


def _hidden(memory: MemoryService) -> str:
    count = memory.redact.count
    return f" Redacted: {counted(count, 'secret')}." if count else ""


def _on_to(visit: Visit, document: Document, notice: str) -> str:
    return visit.done(notice, f"memory/{document.id}")
