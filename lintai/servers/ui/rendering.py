"""Renders a view as HTML, inside the frame that all pages share."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from msgspec import Struct
from starlette.responses import HTMLResponse

from lintai.base import times
from lintai.base.text import printable
from lintai.clients import PROVIDERS
from lintai.memory import status
from lintai.servers.ui import labels, safe_markdown
from lintai.servers.ui.visit import View, Visit
from lintai_events.event import PROJECT_SCOPE


class Frame(Struct, frozen=True):
    notice: str = ""
    scope: str = ""  # Empty for the default scope.
    memory_on: list[bool] = []  # For each client.
    recording: bool = False
    lag: int = 0
    purging: bool = False
    purge_problem: str = ""
    purge_result: str = ""


class Renderer:
    def __init__(self) -> None:
        env = Environment(
            loader=FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        env.filters |= labels.FILTERS | {
            "markdown": safe_markdown.markdown,
            "inline": safe_markdown.inline,
        }
        env.globals |= {"PARTS": labels.PARTS, "REVISIONS": labels.REVISIONS}
        self._templates = {name: env.get_template(name) for name in env.list_templates()}

    def page(self, visit: Visit, view: View) -> HTMLResponse:
        site, memory = visit.site, visit.site.memory()
        states = [site.memory(provider).switches() for provider in PROVIDERS]
        purging = site.cleanup.continue_if_due(site.store)
        frame = Frame(
            notice=site.notices.pop(visit.path, ""),
            scope="" if memory.scope == PROJECT_SCOPE else memory.scope,
            memory_on=[state.memory for state in states],
            recording=any(state.recording for state in states),
            lag=status.lag(memory) if visit.is_dated and visit.as_of is None else 0,
            purging=purging,
            purge_problem=site.cleanup.maintainer.problem if purging else site.store.owed_erasure(),
            purge_result="" if purging else site.cleanup.take_result(),
        )
        return self._response(visit, view, frame)

    def problem(self, visit: Visit, message: str, code: int) -> HTMLResponse:
        """Renders an error page without reading the store, which may be what failed."""
        view = View("problem", {"message": message, "code": code}, code)
        return self._response(visit, view, Frame())

    def _response(self, visit: Visit, view: View, frame: Frame) -> HTMLResponse:
        html = self._templates[f"{view.template}.html"].render(
            view.values,
            frame=frame,
            path=visit.path,
            fields=visit.fields,
            as_of=visit.as_of,
            is_dated=visit.is_dated,
            url=visit.url,
            project=visit.site.store.project.root.name,
            today=labels.iso_day(times.now()),
        )
        return HTMLResponse(printable(html), view.status)
