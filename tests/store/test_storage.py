"""The storage setting, as far as it needs no database."""

import secrets

import pytest

from lintai.base import settings
from lintai.base.errors import LintaiError
from lintai.base.project import find_project
from lintai.store.storage import find_storage
from lintai_events.address import shown

URL = "postgresql://db.example.com/team"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://ada:{}@db:5432/team", "postgresql://ada@db:5432/team"),
        ("postgres://:{}@[::1],other:1/team", "postgres://[::1],other:1/team"),
        ("postgresql:///team?password={}&host=/run/pg", "postgresql:///team?host=/run/pg"),
        ("postgresql://ada:a?b#{}@db", "postgresql://ada@db"),
    ],
)
def test_a_url_is_shown_without_its_password(tmp_path, url, expected):
    env = {"LINT_AI_STORAGE": url.format(secrets.token_hex(8))}

    assert settings.load(tmp_path, "", env).storage == shown(env["LINT_AI_STORAGE"]) == expected
    assert settings.storage(tmp_path, "", env) == (env["LINT_AI_STORAGE"], "")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ada:a@{}@db/team",
        "postgresql://ada:1/{}@db/team",
        "postgresql://ada:{}/team",
        "mysql://ada:{}@db/team",
        "host=db password={}",
        "postgresql://ada:{}@db/team\n",
    ],
)
def test_a_url_whose_password_cannot_be_told_apart_is_refused_unquoted(tmp_path, url):
    secret = f"x{secrets.token_hex(8)}"
    env = {"LINT_AI_STORAGE": url.format(secret)}
    with pytest.raises(LintaiError, match="percent-encoded") as raised:
        settings.load(tmp_path, "", env)

    assert secret not in f"{raised.value} {settings.sources(tmp_path, '', env)}"


def test_a_logs_name_is_the_chosen_one_or_the_remote_or_the_node(bare):
    def name(of_users=False, **env):
        storage = find_storage(
            find_project(bare.repo), "0a", {"LINT_AI_STORAGE": URL, **env}, of_users
        )
        return storage and storage.name

    assert (name(), name(of_users=True)) == ("project:0a", "users:default")
    bare.git("remote", "add", "origin", "../upstream.git")
    assert name() == f"project:{bare.home.resolve()}/upstream"
    bare.git("remote", "set-url", "origin", "ssh://git@example.com/acme/shop.git")
    assert name() == "project:example.com/acme/shop"
    assert name(LINT_AI_STORAGE_NAME="shop") == "project:shop"
    assert name(LINT_AI_REPLAY="/somewhere") is name(LINT_AI_STORAGE="embedded") is None


def test_one_name_for_all_projects_is_refused(bare):
    done = bare.lintai("config", "--user", "storage-name", "shop", check=False)
    assert done.returncode and "would mix them" in done.stderr


def test_the_embedded_log_imports_no_psycopg(machine):
    traced = {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = machine.lintai("remember", "Cents.", **traced).stderr
    imports += machine.lintai("status", **traced).stderr

    assert "lintai.store.project_store" in imports and "psycopg" not in imports
