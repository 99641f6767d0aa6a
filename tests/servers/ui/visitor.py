"""Reading the pages and sending their forms without a browser, and launching the real command."""

import html
import re
import subprocess
from contextlib import closing, contextmanager

from starlette.testclient import TestClient

from lintai.base import times
from lintai.base.project import find_project
from lintai.runtime.task_group import RuntimeThread
from lintai.servers.ui.guard import Guard
from lintai.servers.ui.routes import application
from lintai.servers.ui.site import Site
from lintai.store.project_store import Store
from lintai_events.bodies import Stamp, TurnCaptured
from lintai_events.event import Draft, digest, event_id
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.waiting import eventually

ORIGIN = "http://127.0.0.1:7777"
DAY = 86_400_000
HOSTILE = (
    "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> \"'></a></textarea> "
    "{{ 7 * 7 }} [run](javascript:window.ran=1) ![pixel](http://127.0.0.1:9/p.png) &lt;b&gt;"
)


class Shown:
    def __init__(self, response):
        self.status, self.html, self.url = response.status_code, response.text, str(response.url)
        self.headers = response.headers
        self.main = self.html.partition("<main")[2].partition(">")[2]
        self.text = plain(self.main)

    def all(self, pattern):
        return [plain(found) for found in re.findall(pattern, self.main, re.DOTALL)]

    @property
    def titles(self):
        return self.all(r'<span class="title"[^>]*>(.*?)</span>')

    def field(self, name):
        return self.all(rf'name="{name}" value="(.*?)"')[0]


class Visitor:
    def __init__(self, machine, env=None):
        self.site = Site(find_project(machine.repo), env or {})
        self._runtime = RuntimeThread()
        self.site.start(self._runtime.runtime)
        self.app = Guard(application(self.site), self.site.token, "ticket")
        self.client = TestClient(self.app, f"{ORIGIN}/{self.site.token}/")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with closing(self._runtime):
            self.site.close()

    def wait_for_cleanup(self):
        eventually(lambda: not self.site.cleanup.maintainer.is_pending)

    def get(self, path="", status=200, **query):
        """Waits while the past is being folded."""
        responses = (self.client.get(path, params=query or None) for _ in iter(int, 1))
        shown = Shown(next(each for each in responses if each.status_code != 202))
        assert shown.status == status, shown.text
        return shown

    def post(self, path, status=200, **form):
        shown = Shown(self.client.post(path, data=form, headers={"Origin": ORIGIN}))
        assert shown.status == status, shown.text
        return shown

    def forget(self, **what):
        """Previews, confirms, and waits for the purge."""
        done = self.post("forget/confirm", seen=self.post("forget", **what).field("seen"), **what)
        self.wait_for_cleanup()
        return done


def plain(markup):
    unmarked = re.sub(r"</?(?:mark|code|em|strong)>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", unmarked)).split())


def keep(machine, request, result="Done.", session="s", days_ago=0, **given):
    """Stores a turn as if it had been captured so long ago. Returns its id."""
    Store(find_project(machine.repo)).create()
    at = times.now() - int(days_ago * DAY)
    provider, scope = given.pop("provider", "claude"), given.pop("scope", "project")
    stamp = Stamp(branch=given.pop("branch", "main"))
    turn = TurnCaptured(at=at, request=request, result=result, stamp=stamp, **given)
    log = SqliteLog(machine.store / "log.db", lambda: at)
    log.append([Draft(turn, event_id(request), scope, provider, session, digest(request))])
    log.close()
    return digest(request)


def date(days_ago):
    return times.to_local(times.now() - days_ago * DAY).date().isoformat()


@contextmanager
def launched(machine, *arguments, **options):
    """The command's process, and the address that it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    command = ["lintai", "ui", *arguments]
    with subprocess.Popen(command, cwd=machine.repo, env=machine.env, **pipes) as process:
        try:
            yield process, process.stdout and process.stdout.readline().strip()
        finally:
            process.terminate()
