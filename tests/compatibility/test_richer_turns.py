"""An import replaces the turns that an earlier release stored.

Commit 58d2ec3 made `capture-0/project` by importing the transcript beside it. The turn about
receipts was then pinned, and the one about Zanzibar was forgotten.
"""

import shutil
from pathlib import Path

FIXTURE = Path(__file__).with_name("capture-0")


def test_old_turns_gain_under_their_ids_with_pins_and_tombstones_intact(bare, cli):
    def contents():
        return {turn["doc_id"]: turn["content"] for turn in bare.turns()}

    shutil.copytree(FIXTURE / "project", bare.store)
    old = contents()
    receipts, rounding = sorted(old, key=old.get)
    assert "MinIO" not in old[receipts] and "stale branches" in old[rounding]

    preview = cli.json("import", FIXTURE / "transcript.jsonl", "--dry-run")
    assert preview["updated"] == 2 and contents() == old
    report = cli.json("import", FIXTURE / "transcript.jsonl")
    assert (report["imported"], report["updated"], report["plans"]) == (3, 2, 1)
    assert preview == report | {"dry_run": True}

    new = contents()
    assert "MinIO in Frankfurt" in new.pop(receipts) and cli.json("show", receipts)["pinned"]
    assert new.pop(rounding) == "Request: Which rounding?\n\nResult: Half up."
    assert [text.partition("\n")[0] for text in new.values()] == [
        "Scheduled prompt: List stale branches."
    ]
    assert "shop's key" in cli.found("sign each receipt with a key")[0]
    assert b"Zanzibar" not in bare.stored_bytes()
    assert cli.json("import", FIXTURE / "transcript.jsonl")["imported"] == 0
    cli("rebuild", "--check")
