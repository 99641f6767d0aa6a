"""The table of pages, and the one place where an error becomes a page."""

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import parse_qsl

from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route

from lintai.base.errors import LintaiError, Refused
from lintai.base.text import printable
from lintai.memory.error_reporting import explain, report_error
from lintai.memory.service import MAX_NOTE_BYTES
from lintai.servers.ui.pages import (
    conversation,
    curation,
    forget,
    injections,
    memory,
    recordings,
    rules,
    search,
    switches,
    timeline,
    work,
)
from lintai.servers.ui.rendering import Renderer
from lintai.servers.ui.site import Site
from lintai.servers.ui.time_travel import NotReady
from lintai.servers.ui.visit import View, Visit

# A page that returns a string redirects to that address.
Page = Callable[[Visit], View | Response | str]

# This leaves room for a note that is too long, so that the form can return it for shortening.
MAX_FORM_BYTES = 16 * MAX_NOTE_BYTES
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _not_found(_visit: Visit) -> View:
    raise Refused("There is no such page.", status=404)


# These pages can also show memory as it was at an earlier time.
DATED: dict[str, Page] = {
    "GET /": timeline.page,
    "GET /search": search.page,
    "GET /work": work.page,
    "GET /conversation": conversation.page,
    "GET /memory/{id}": memory.page,
    "GET /injections": injections.page,
}
PRESENT: dict[str, Page] = {
    "POST /memory/{id}/pin": curation.pin,
    "POST /memory/{id}/correct": curation.correct,
    "GET /note": curation.new_note,
    "POST /note": curation.add_note,
    "GET /forget": forget.preview,
    "POST /forget": forget.preview,
    "POST /forget/confirm": forget.confirm,
    "GET /rules": rules.page,
    "POST /rules/add": rules.add,
    "POST /rules/{id}/accept": rules.accept,
    "POST /rules/{id}/remove": rules.remove,
    "GET /switches": switches.page,
    "POST /switches": switches.flip,
    "GET /recordings": recordings.listing,
    "GET /recording": recordings.page,
    "GET /report": recordings.report,
    "GET /{other:path}": _not_found,
}


def application(site: Site) -> Starlette:
    renderer, one_at_a_time = Renderer(), CapacityLimiter(1)

    def answer(page: Page, visit: Visit) -> Response:
        try:
            site.follow_shared_log()
            if page in DATED.values():
                visit.choose_time()
            shown = page(visit)
            if isinstance(shown, str):
                return RedirectResponse(shown, 303)
            return renderer.page(visit, shown) if isinstance(shown, View) else shown
        except NotReady as waiting:
            return renderer.page(visit, View("waiting", {"share": waiting.share}, 202))
        except Exception as error:
            return renderer.problem(visit, *_explained(site, error))

    def route(name: str, page: Page) -> Route:
        async def endpoint(request: Request) -> Response:
            path = request.scope["path"].split("/", 2)[2]
            if (fields := await _fields(request)) is None:
                message = f"That is too much text. A note can hold {MAX_NOTE_BYTES:,} bytes."
                return renderer.problem(Visit(site, path, {}), message, 413)
            visit = Visit(site, path, fields)
            return await to_thread.run_sync(answer, page, visit, limiter=one_at_a_time)

        method, path = name.split()
        return Route(path, endpoint, methods=[method])

    routes = [_static(path) for path in Path(__file__).with_name("static").iterdir()]
    routes += [route(name, page) for name, page in (DATED | PRESENT).items()]
    return Starlette(routes=[Mount(f"/{site.token}", routes=routes)])


def _static(path: Path) -> Route:
    """Serves a static file. Caching is safe, since its address has the token of this launch."""
    content, headers = path.read_bytes(), {"Cache-Control": "private, max-age=86400, immutable"}

    async def endpoint(_request: Request) -> Response:
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[path.suffix])

    return Route(f"/static/{path.name}", endpoint)


async def _fields(request: Request) -> Mapping[str, str] | None:
    """Returns the fields of the query, the form and the path, or None if the form is too large."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            return None
    form = dict(parse_qsl(body.decode(errors="replace")))
    fields = {**request.query_params, **form, **request.path_params}
    return {name: printable(value) for name, value in fields.items()}


def _explained(site: Site, error: Exception) -> tuple[str, int]:
    if message := explain(error):
        return message, getattr(error, "status", 400 if isinstance(error, LintaiError) else 503)
    return f"This page failed: {report_error(site.store, 'ui', error)}", 500
