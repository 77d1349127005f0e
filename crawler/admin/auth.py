"""Who may use the server: the admin token, and the session cookies that it is traded for."""

import hmac
import re
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated
from urllib.parse import parse_qs, quote

from fastapi import APIRouter, Query, Request
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from crawler.admin.dashboard.rendering import render
from crawler.db.sql.columns import utc_now

SESSION_SECONDS = 7 * 86400
_FORM_STYLE = ("/dashboard/dashboard.css", "/dashboard/icon.svg")
OPEN_PATHS = frozenset({"/sign-in", "/health", *_FORM_STYLE})
_ASK_FOR_TOKEN = {"WWW-Authenticate": "Bearer"}
# Browsers read //host and /\host as another site, and drop tabs and line ends before they look.
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")

router = APIRouter(include_in_schema=False)


class WhyUnauthorised(StrEnum):
    """Why a request is not admitted. The sign-in form has words for each."""

    NO_TOKEN = "no token"
    WRONG_TOKEN = "wrong token"
    SESSION_ENDED = "session ended"


class Credentials:
    """The admin token, and the browser sessions that it opens."""

    def __init__(self, token: str) -> None:
        if not token:
            raise ValueError("the admin token is empty")
        self._token = token
        # Not derived from the token, so that a cookie is no help in guessing it.
        self._session_key = secrets.token_bytes()
        self._signed_out: set[str] = set()

    def is_token(self, text: str) -> bool:
        return _same(text, self._token)

    def new_session(self, now: float) -> str:
        session = f"{int(now) + SESSION_SECONDS}-{secrets.token_hex(8)}"
        return f"{session}.{self._signature(session)}"

    def is_session(self, text: str, now: float) -> bool:
        session, _, signature = text.partition(".")
        if not _same(signature, self._signature(session)) or text in self._signed_out:
            return False
        return now < int(session.partition("-")[0])

    def end_session(self, text: str) -> None:
        """So that a copy of its cookie is worthless too. A restart ends every session."""
        self._signed_out.add(text)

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
            is_right = self.credentials.is_token(token.strip())
            return None if is_right else _unauthorised(request, WhyUnauthorised.WRONG_TOKEN)
        session = request.cookies.get(_cookie_name(request), "")
        if not self.credentials.is_session(session, time.time()):
            # The dashboard's script marks its requests, since a browser drops an expired cookie.
            had_session = session or request.headers.get("x-requested-with") == "treadlight"
            why = WhyUnauthorised.SESSION_ENDED if had_session else WhyUnauthorised.NO_TOKEN
            return _unauthorised(request, why)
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


def _unauthorised(request: HTTPConnection, why: WhyUnauthorised) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        path, query = quote(request.scope["path"]), request.scope["query_string"].decode("latin-1")
        asked_for = f"{path}?{query}" if query else path
        return _sign_in_form(asked_for if request.scope.get("method") == "GET" else "/", why)
    if why is WhyUnauthorised.SESSION_ENDED:
        detail = "your sign-in has ended; sign in again at /sign-in"
    else:
        detail = "send the admin token as `Authorization: Bearer TOKEN`"
    return JSONResponse({"detail": detail}, 401, _ASK_FOR_TOKEN)


@router.get("/sign-in")
async def by_link(
    request: Request, token: str | None = None, onward: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    return _sign_in_form(onward) if token is None else _sign_in(request, token, onward)


@router.post("/sign-in")
async def by_form(request: Request) -> Response:
    fields = parse_qs((await request.body()).decode(errors="replace"))
    return _sign_in(request, fields.get("token", [""])[0].strip(), fields.get("next", ["/"])[0])


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    credentials: Credentials = request.app.state.credentials
    credentials.end_session(request.cookies.get(_cookie_name(request), ""))
    response = Response(status_code=204)
    response.delete_cookie(_cookie_name(request))
    return response


def _sign_in_form(onward: str, why: WhyUnauthorised | None = None) -> Response:
    response = render("sign_in.html", utc_now(), 401 if why else 200, onward=onward, why=why)
    if why:
        response.headers.update(_ASK_FOR_TOKEN)
    return response


def _cookie_name(request: HTTPConnection) -> str:
    # Ports share their cookies, and two servers must not overwrite each other's.
    _, port = request.scope.get("server") or ("", None)
    return f"treadlight_session_{port}"


def _sign_in(request: Request, token: str, onward: str) -> Response:
    credentials: Credentials = request.app.state.credentials
    if not credentials.is_token(token):
        return _sign_in_form(onward, WhyUnauthorised.WRONG_TOKEN)
    response = RedirectResponse(onward if _OWN_PAGE.fullmatch(onward) else "/", 303)
    response.set_cookie(
        _cookie_name(request),
        credentials.new_session(time.time()),
        max_age=SESSION_SECONDS,
        httponly=True,
        # Strict would withhold it after a link on another site. No GET changes anything.
        samesite="lax",
        secure=request.scope["scheme"] == "https",
    )
    return response
