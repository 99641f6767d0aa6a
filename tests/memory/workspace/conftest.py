import pytest

from tests.support.command_line import CommandLine, put
from tests.support.stores import opened


class Shop(CommandLine):
    def write(self, files):
        for path, content in files.items():
            put(self.machine.repo / path, content)

    def ask(self, query, *flags, **options):
        return self.json("search", query, "--top-k", "50", *flags, **options)

    def results(self, query, *flags, **options):
        return self.ask(query, *flags, **options)["results"]

    def paths(self, query, **options):
        answer = self.ask(query, "--corpus", "workspace", **options)
        assert answer["diagnostics"]["workspace"] == {"state": "ready"}
        return {result["path"] for result in answer["results"]}

    def sow(self, *paths):
        """Files that all match `lantern`, and are no copies of each other."""
        self.write({path: f"lantern {number}\n" for number, path in enumerate(paths)})

    def indexes(self):
        return sorted(self.machine.store.glob("projections/workspace/*/*.db"))


@pytest.fixture
def storeless(bare):
    return Shop(bare)


@pytest.fixture
def shop(storeless):
    with opened(storeless.machine) as store:
        store.create()
    return storeless
