"""The page's HTTP routes, and who may use them."""

import ipaddress
import os
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from catlr.errors import CatlrError, describe_error
from catlr.monitoring import layout
from catlr.review.page import ReviewPage

FRONTEND_DIRECTORY = Path(__file__).parent / "frontend"
MEDIA_SUFFIXES = (layout.START_SUFFIX, layout.END_SUFFIX, layout.CLIP_SUFFIX)
PAGE_SIZE = 60  # visits
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # no other site may embed a snapshot
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
IMMUTABLE = {"Cache-Control": "private, max-age=86400"}


def is_loopback(host: str) -> bool:
    """Return whether `host` names only this machine."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def load_token(directory: Path) -> str:
    """Return the secret of the directory's link. It is stored, so that a bookmark keeps working."""
    path = directory / layout.TOKEN_PATH
    path.parent.mkdir(exist_ok=True)
    with open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(0)
        if not (token := file.read().strip()):
            file.write(token := secrets.token_urlsafe(16))
    return token


def build_app(page: ReviewPage, token: str | None) -> Starlette:
    """Return the application: under /`token`/, or else at / for loopback host names only."""

    async def check_access(
        request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if token:
            given = request.scope["path"].removeprefix("/").partition("/")[0]
            is_allowed = secrets.compare_digest(given.encode(), token.encode())
        else:  # another site can point its own name at 127.0.0.1
            is_allowed = is_loopback(request.url.hostname or "")
        # A browser sends JSON to another origin only after a CORS preflight, which is not answered.
        is_json = request.headers.get("Content-Type") == "application/json"
        if not is_allowed or (request.method == "POST" and not is_json):
            return PlainTextResponse("Open the link that catlr review printed.", 403)
        response = await call_next(request)
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-cache")
        return response

    def get_view(request: Request) -> Response:
        query = request.query_params
        hour, limit = (
            int(query["hour"]) if query.get("hour") else None,
            int(query.get("limit", PAGE_SIZE)),
        )
        day, label = query.get("day", ""), query.get("label", "")
        return JSONResponse(page.build_view(day, label, hour, "unlabelled" in query, limit))

    def get_thumbnail(request: Request) -> Response:
        jpeg = page.render_thumbnail(request.query_params["visit"])
        return Response(jpeg, 200, IMMUTABLE, "image/jpeg") if jpeg else Response(status_code=404)

    def get_media(request: Request) -> Response:
        name = request.path_params["name"]
        if layout.STEM_PATTERN.sub("", name, count=1) in MEDIA_SUFFIXES and name.startswith(
            "catlr"
        ):
            return _send_file(page.directory / name, IMMUTABLE)
        return Response(status_code=404)

    def build_post_route(path: str, function: Callable[..., None]) -> Route:
        async def post_edit(request: Request) -> Response:
            await run_in_threadpool(function, **await request.json())
            return JSONResponse({})

        return Route(path, post_edit, methods=["POST"])

    routes = [
        Route("/view", get_view),
        Route("/thumbnail", get_thumbnail),
        Route("/media/{name}", get_media),
        Route("/frame", lambda _: _send_file(page.find_frame_path(), {})),
        build_post_route("/labels", page.label_visits),
        build_post_route("/areas", page.save_areas),
        build_post_route("/undo", page.undo_edit),
        Mount("/", StaticFiles(directory=FRONTEND_DIRECTORY, html=True)),
    ]
    errors: Any = (
        CatlrError,
        OSError,
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
    )
    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)] if token else routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=check_access)],
        exception_handlers=dict.fromkeys(errors, _report_error),
    )


def _send_file(path: Path, headers: dict[str, str]) -> Response:
    return FileResponse(path, headers=headers) if path.is_file() else Response(status_code=404)


def _report_error(request: Request, error: Exception) -> Response:
    prefix = "" if isinstance(error, CatlrError | OSError) else "The request is invalid: "
    return JSONResponse({"error": prefix + describe_error(error)}, 400)
