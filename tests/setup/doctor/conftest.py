import json
import re
import shlex

import pytest

from lintai.setup.doctor import client_checks


class Doctor:
    def __init__(self, cli):
        self.cli = cli

    def __call__(self, *arguments, **options):
        done = self.cli.run("doctor", "--json", *arguments, **options)
        self.report = json.loads(done.out)
        problems = self.of("problem")
        assert (done.status, self.report["healthy"]) == (int(bool(problems)), not problems)
        assert all(problem["remedy"] for problem in problems)
        return problems

    def of(self, status):
        return [finding for finding in self.report["findings"] if finding["status"] == status]

    def notes(self):
        return " ".join(f"{note['message']} {note['remedy']}" for note in self.of("note"))

    def mend(self, problem, **options):
        """Runs the first command that the remedy quotes."""
        words = shlex.split(re.search("`(.+?)`", problem["remedy"])[1])
        if words[0] == "lintai":
            self.cli(*words[1:], **options)
        else:
            self.cli.machine.run(*words)


@pytest.fixture
def doctor(cli):
    return Doctor(cli)


@pytest.fixture
def only(monkeypatch):
    """Keeps only the named client checks. The checks that start processes take seconds."""

    def keep(*names):
        kept = [check for check in client_checks.CHECKS if check.__name__.lstrip("_") in names]
        assert len(kept) == len(names), f"Not every one of {names} is a check."
        monkeypatch.setattr(client_checks, "CHECKS", kept)

    return keep
