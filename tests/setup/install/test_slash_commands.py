"""The files of the slash commands: written, checked, kept once changed, and removed."""

import tomllib

import pytest

from lintai.base.project import find_project
from lintai.clients import adapter_for
from lintai.clients.wiring.interface import Options

WHY = {
    "claude": ".claude/skills/lint-ai-why/SKILL.md",
    "codex": ".codex/skills/lint-ai-why/SKILL.md",
    "gemini": ".gemini/commands/lint-ai-why.toml",
    "copilot": ".copilot/skills/lint-ai-why/SKILL.md",
}
each_client = pytest.mark.parametrize("provider", WHY)


def ours(folder):
    return [path for path in folder.glob(".*/*/lint-ai-*") if ".git" not in path.parts]


def notes(bare, provider):
    wired = adapter_for(provider).wiring().wired(find_project(bare.repo), Options())
    return [each.problem for each in wired.obstacles if "commands" in each.problem]


@each_client
@pytest.mark.parametrize("flags", [(), ("--project",)])
def test_they_go_where_the_server_goes_and_leave_with_it(bare, cli, provider, flags):
    cli("install", "--provider", provider, *flags)
    assert (bare.repo / WHY[provider].replace(".copilot", ".github")).exists() == bool(flags)
    assert (bare.home / WHY[provider]).exists() != bool(flags)
    assert notes(bare, provider) == []

    cli("uninstall", "--provider", provider, *flags)
    assert ours(bare.home) + ours(bare.repo) == []


@each_client
def test_a_changed_one_stays_and_a_missing_one_is_named(bare, cli, provider):
    cli("install", "--provider", provider)
    file = bare.home / WHY[provider]
    written = file.read_text()
    file.unlink()
    assert notes(bare, provider) == ["These commands are missing or out of date: lint-ai-why."]

    file.write_text(changed := written.replace("briefly", "in German"))
    assert f"Kept {file}" in cli("install", "--provider", provider)
    assert notes(bare, provider) == []
    assert f"Kept {file}" in cli("uninstall", "--provider", provider)
    assert file.read_text() == changed

    cli("install", "--provider", provider, "--force-skill")
    assert file.read_text() == written


@each_client
def test_one_that_an_editor_saved_with_other_line_ends_is_still_ours(bare, cli, provider):
    cli("install", "--provider", provider)
    for file in (path for own in ours(bare.home) for path in (own, *own.rglob("*"))):
        if file.is_file():
            file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    cli("uninstall", "--provider", provider)
    assert ours(bare.home) == []


def test_geminis_are_toml_that_runs_no_shell(bare, cli):
    cli("install", "--provider", "gemini")
    prompts = [tomllib.loads(file.read_text())["prompt"] for file in ours(bare.home)]
    assert len(prompts) == 4
    assert all(p.endswith(" {{args}}") and "!{" not in p and "@{" not in p for p in prompts)
