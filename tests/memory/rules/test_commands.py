import secrets

import pytest

from tests.cli.terminal import terminal
from tests.support.command_line import put
from tests.support.machine import SCRIPTS

RULE = "Open pull requests as drafts."
TYPED = "From now on, sign every commit."


def test_a_rule_is_redacted_checked_and_kept_once(machine, cli, texts):
    token = "ghp_" + secrets.token_hex(18)
    cli("rules", "add", f"Push with {token}.")
    assert token.encode() not in machine.stored_bytes()
    assert cli.json("rules", "add", RULE)["id"] == cli.json("rules", "add", RULE.lower())["id"]
    assert "no words" in cli.refusal("rules", "add", " ... ")
    assert "600 bytes" in cli.refusal("rules", "add", "word " * 200)
    assert "not found" in cli.refusal("rules", "remove", "abcdef")
    assert len(texts()) == 2


def test_adding_a_rule_is_no_consent_to_capture(bare, cli):
    assert "lintai install" in cli.refusal("rules", "add", RULE)
    assert cli.json("rules") == [] and not bare.store.exists()


def test_a_removed_rule_stays_away_until_it_is_typed_again(talk, cli, texts):
    talk().turn(TYPED, "I will.")
    talk().turn(TYPED, "I will, again.")
    (rule,) = cli.json("rules")
    cli("rules", "remove", rule["id"][:6])
    talk(at="2020-01-01T00:00:00Z").write(TYPED, "Long ago.")
    cli("import")
    cli("rebuild")
    assert texts() == [] and TYPED not in cli("rules", "suggest")
    talk().turn(TYPED, "I will.")
    assert texts() == [TYPED]
    cli("rebuild", "--check")


@pytest.mark.parametrize("field", ["id", "source"])
def test_a_rule_and_its_turn_are_forgotten_together(machine, talk, cli, texts, field):
    talk().turn(TYPED, "I will.")
    cli("forget", cli.json("rules")[0][field], "--yes")
    cli("import")
    assert texts() == [] and b"sign every" not in machine.stored_bytes()


def test_an_age_limit_spares_a_rule(talk, cli, texts):
    talk(at="2020-01-01T00:00:00Z").write(TYPED, "I will.")
    talk(at="2020-01-01T00:00:00Z").write("Draw the otter icon.", "Drew it.")
    cli("import")
    cli("forget", "--older-than", "30d", "--yes")
    assert texts() == [TYPED] and "otter" not in cli("list")


def test_repeats_are_counted_and_a_dismissed_suggestion_does_not_return(talk, cli):
    for said in ("push and open a draft PR", "open a draft PR please", "now open the draft PR"):
        talk().turn(f"The sky is grey. Then {said}", "Done.")
    first = cli.json("rules", "suggest")[0]
    assert "draft PR" in first["text"] and "said in 3 conversations" in cli("rules", "suggest")
    cli("rules", "remove", first["id"])
    talk().turn("ok, open a draft PR", "Done.")
    assert "draft" not in cli("rules", "suggest")


def test_in_a_terminal_each_suggestion_is_put_to_the_user(machine, talk, cli, texts):
    talk().turn("We must sign commits. Tests should use fakes. Docs must stay short.", "Done.")
    best = cli.json("rules", "suggest")[0]["text"]
    with terminal(machine, SCRIPTS / "lintai", "rules", "suggest") as screen:
        screen.type("\n".join(["?", "a", "r", "...", "r", RULE, "d", ""]))
        assert "has no words" in screen.read()
    assert texts() == [best, RULE] and cli.json("rules", "suggest") == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_write_keeps_a_block_and_a_teammates_rows(machine, talk, cli, newline):
    own = b"\xef\xbb\xbf# Caf\xe9" + newline.encode()
    path = put(machine.repo / "CLAUDE.md", own)
    id = cli.json("rules", "add", RULE)["id"]
    cli("rules", "add", "--user", "Call me Jo.")
    assert f"+- {RULE}" in cli("rules", "write") and "no change" in cli("rules", "write")
    assert RULE not in talk().start()
    path.write_bytes(path.read_bytes().replace(b"- Open", f"- Use pnpm.{newline}- Open".encode()))
    cli("rules", "remove", id)
    cli("rules", "add", "Sign commits.")
    cli("rules", "write")
    block = (
        "\n<!-- lintai-rules:begin -->\n\n## Rules\n\n- Use pnpm.\n- Sign commits.\n\n"
        "<!-- lintai-rules:end -->\n"
    )
    assert path.read_bytes() == own + block.replace("\n", newline).encode()
