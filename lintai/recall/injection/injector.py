"""Adds memories to a block, and refuses those that break one of three rules.

1. One injector adds at most one item of each earlier conversation.
2. The conversation's own turns are not injected. Callers use `knows` to skip repeated text too.
3. What the user has superseded is never injected.

Pins and the user's rules are added to a briefing separately, so that they are always there.
"""

from collections.abc import Callable
from functools import cached_property
from sqlite3 import Connection

from lintai.recall import pieces_of_work
from lintai.recall.injection.block import Block, Item
from lintai.recall.injection.line_checksums import checksums
from lintai_projections.folds.contexts import Context
from lintai_projections.folds.documents import Document


class Injector:
    def __init__(
        self, db: Connection, scope: int, context: Context, block: Block, branch: Callable[[], str]
    ) -> None:
        self.db = db
        self.scope = scope
        self.context = context
        self.block = block
        self._find_branch = branch
        self.known = set(context.items)
        self._conversations: set[str] = set()

    @cached_property
    def branch(self) -> str:
        """The branch that is checked out. Most prompts never ask, and so skip its redaction."""
        return self._find_branch()

    def refusal(self, document: Document) -> str:
        """Returns the reason code if the document must not be injected, and otherwise ""."""
        if self.context.has_turn(document):
            return "in-context"
        if document.superseded_by:
            return "superseded"
        return "same-session" if document.group_id in self._conversations else ""

    def knows(self, text: str) -> bool:
        """Returns whether most of the text's lines were already injected, from any memory."""
        lines = checksums(text)
        return 2 * sum(line in self.known for line in lines) > len(lines)

    def about(self, document: Document) -> dict[str, str]:
        conversation = pieces_of_work.conversation_of(self.db, document)
        return pieces_of_work.describe(document, conversation)

    def inject(self, item: Item) -> bool:
        """Adds the item to the block and returns True, or records in the block why it cannot."""
        reason = self.refusal(item.document) or ("" if self.block.add(item) else "no-room")
        if reason:
            self.block.withhold(item, reason)
            return False
        self._conversations.add(item.document.group_id)
        self.known.update(line for quote in item.quotes for line in checksums(quote.text))
        return True
