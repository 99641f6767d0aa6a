import pytest


@pytest.fixture
def settings(bare):
    return bare.home / ".claude/settings.json"


@pytest.fixture
def servers(bare):
    return bare.home / ".claude.json"


@pytest.fixture
def skill(bare):
    return bare.repo / ".claude/skills/lint-ai-memory/SKILL.md"
