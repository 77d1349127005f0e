"""Who may use the server: the admin token, and the session cookies that it is traded for."""

import hmac
import secrets
import time
from dataclasses import dataclass
from urllib.parse import parse_qs

from fastapi import APIRouter, Request
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

SESSION_SECONDS = 7 * 86400
OPEN_PATHS = frozenset({"/sign-in", "/health"})
_ASK_FOR_TOKEN = {"WWW-Authenticate": "Bearer"}
_FORM = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign in to treadlight</title>
<h1>Sign in to treadlight</h1>
{problem}
<form method="post" action="/sign-in">
<label>Admin token <input name="token" type="password" required autofocus></label>
<button>Sign in</button>
</form>
<p>It is <code>TREADLIGHT_ADMIN_TOKEN</code>, or in the link that <code>treadlight serve</code>
printed.</p>
</html>
"""

router = APIRouter(include_in_schema=False)


class Credentials:
    """The admin token, and the browser sessions that it opens."""

    def __init__(self, token: str) -> None:
        if not token:
            raise ValueError("the admin token is empty")
        self._token = token
        # Not derived from the token, so that a cookie is no help in guessing it.
        self._session_key = secrets.token_bytes()

    def is_token(self, text: str) -> bool:
        return _same(text, self._token)

    def new_session(self, now: float) -> str:
        ends = str(int(now) + SESSION_SECONDS)
        return f"{ends}.{self._signature(ends)}"

    def is_session(self, text: str, now: float) -> bool:
        ends, _, signature = text.partition(".")
        return _same(signature, self._signature(ends)) and now < int(ends)

    def _signature(self, text: str) -> str:
        return hmac.digest(self._session_key, text.encode(), "sha256").hex()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


@dataclass
class RequireToken:
    """Middleware that admits a request before routing, so no route or mount is left open."""

    app: ASGIApp
    credentials: Credentials

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["type"] == "lifespan" or scope["path"] in OPEN_PATHS
        refusal = None if is_open else self._refusal(HTTPConnection(scope))
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return None if self.credentials.is_token(token.strip()) else _unauthorised(request)
        session = request.cookies.get(_cookie_name(request), "")
        if not self.credentials.is_session(session, time.time()):
            return _unauthorised(request)
        if request.scope.get("method") in ("GET", "HEAD") or _is_from_own_page(request):
            return None
        detail = "a browser session writes only from this site, with X-Requested-With: treadlight"
        return JSONResponse({"detail": detail}, 403)


def _is_from_own_page(request: HTTPConnection) -> bool:
    # SameSite ignores ports. Another origin can add a header only by CORS, which is off.
    headers = request.headers
    if headers.get("x-requested-with") != "treadlight":
        return False
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")


def _unauthorised(request: HTTPConnection) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return _sign_in_form(401)
    detail = "send the admin token as `Authorization: Bearer TOKEN`"
    return JSONResponse({"detail": detail}, 401, _ASK_FOR_TOKEN)


@router.get("/sign-in")
async def by_link(request: Request, token: str | None = None) -> Response:
    return _sign_in_form(200) if token is None else _sign_in(request, token)


@router.post("/sign-in")
async def by_form(request: Request) -> Response:
    fields = parse_qs((await request.body()).decode(errors="replace"))
    return _sign_in(request, fields.get("token", [""])[0].strip())


def _sign_in_form(status: int, problem: str = "") -> Response:
    headers = _ASK_FOR_TOKEN if status == 401 else None
    return HTMLResponse(_FORM.format(problem=problem), status, headers)


def _cookie_name(request: HTTPConnection) -> str:
    # Ports share their cookies, and two servers must not overwrite each other's.
    _, port = request.scope.get("server") or ("", None)
    return f"treadlight_session_{port}"


def _sign_in(request: Request, token: str) -> Response:
    credentials: Credentials = request.app.state.credentials
    if not credentials.is_token(token):
        return _sign_in_form(401, '<p role="alert">That is not the token.</p>')
    response = RedirectResponse("/", 303)
    response.set_cookie(
        _cookie_name(request),
        credentials.new_session(time.time()),
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="strict",
        secure=request.scope["scheme"] == "https",
    )
    return response
