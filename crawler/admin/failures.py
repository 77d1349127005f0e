"""Turns failures into replies. None repeats what was sent, which may hold a password."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from sqlalchemy.exc import TimeoutError as NoFreeConnection
from starlette.responses import JSONResponse, Response

from crawler.db.sql.columns import storable
from crawler.errors import BadInput, ServiceUnavailable

logger = logging.getLogger(__name__)

_MISTAKES_SHOWN = 20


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
    app.exception_handler(BadInput)(_refused)
    app.exception_handler(ServiceUnavailable)(_unavailable)
    app.exception_handler(NoFreeConnection)(_unavailable)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    return JSONResponse({"detail": list(map(_mistake, error.errors()[:_MISTAKES_SHOWN]))}, 422)


async def _refused(request: Request, error: BadInput) -> Response:
    return JSONResponse({"detail": storable(str(error))}, 409)


async def _unavailable(request: Request, error: Exception) -> Response:
    logger.warning("%s", error)
    detail = "the database cannot be used now; the server's log says why"
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})


def _mistake(error: Mapping[str, Any]) -> dict[str, object]:
    return {
        "loc": [storable(part) if isinstance(part, str) else part for part in error["loc"]],
        "msg": storable(error["msg"].removeprefix("Value error, ")),
        "type": error["type"],
    }
