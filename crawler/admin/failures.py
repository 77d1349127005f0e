"""Turns failures into replies: JSON for programs, and a page for the dashboard's paths.

None repeats a value that was refused, which may hold a password.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import TimeoutError as NoFreeConnection
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from crawler.admin.dashboard.rendering import render
from crawler.db.sql.columns import storable, utc_now
from crawler.errors import BadInput, ServiceUnavailable

logger = logging.getLogger(__name__)

_MISTAKES_SHOWN = 20
_FOR_PROGRAMS = ("/api/", "/health", "/metrics")
_RETRY_SOON = {"Retry-After": "5"}


@contextmanager
def as_mistake_in(*field: str) -> Iterator[None]:
    """Report an operation's refusal as a mistake in one field."""
    try:
        yield
    except BadInput as error:
        mistake = {"loc": field, "msg": str(error), "type": "value_error"}
        raise RequestValidationError([mistake]) from None


def explain_failures(app: FastAPI) -> None:
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_not_served)
    app.exception_handler(BadInput)(_refused)
    app.exception_handler(ServiceUnavailable)(_unavailable)
    app.exception_handler(NoFreeConnection)(_unavailable)


def _is_page(request: Request) -> bool:
    return request.method == "GET" and not request.scope["path"].startswith(_FOR_PROGRAMS)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    mistakes = list(map(_mistake, error.errors()[:_MISTAKES_SHOWN]))
    if not _is_page(request):
        return JSONResponse({"detail": mistakes}, 422)
    if any(each["loc"][0] == "path" for each in mistakes):
        return render("missing.html", utc_now(), 404, what="page")
    wrong = {each["loc"][1]: each["msg"] for each in mistakes if len(each["loc"]) > 1}
    path = quote(request.scope["path"])
    rest = urlencode([each for each in request.query_params.multi_items() if each[0] not in wrong])
    onward = f"{path}?{rest}" if rest else path
    return render("bad_query.html", utc_now(), 400, wrong=wrong, onward=onward)


async def _not_served(request: Request, error: HTTPException) -> Response:
    if error.status_code == 404 and _is_page(request):
        return render("missing.html", utc_now(), 404, what="page")
    return await http_exception_handler(request, error)


async def _refused(request: Request, error: BadInput) -> Response:
    return JSONResponse({"detail": storable(str(error))}, 409)


async def _unavailable(request: Request, error: Exception) -> Response:
    logger.warning("%s", error)
    if _is_page(request):
        page = render("unavailable.html", utc_now(), 503)
        page.headers.update(_RETRY_SOON)
        return page
    detail = "the database cannot be used now; the server's log says why"
    return JSONResponse({"detail": detail}, 503, _RETRY_SOON)


def _mistake(error: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "loc": [storable(part) if isinstance(part, str) else part for part in error["loc"]],
        "msg": storable(error["msg"].removeprefix("Value error, ")),
        "type": error["type"],
    }
