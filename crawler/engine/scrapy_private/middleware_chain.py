import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from inspect import isawaitable
from typing import Any

from scrapy import Request
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import argument_is_required
from scrapy.utils.python import binary_is_text

from crawler.engine.exceptions import TryAgain

logger = logging.getLogger(__name__)

Send = Callable[[Request], Coroutine[Any, Any, Response]]
Wait = Callable[[Request, Awaitable[Any]], Awaitable[Any]]
_Method = Callable[..., Any]
_NOT_A_PROJECTS = ("scrapy.", "middlewares.")


class MiddlewareChain:
    """Runs the downloader middlewares as Scrapy does, without a coroutine for every result.

    `wait` awaits what a project's own middleware returns.
    """

    def __init__(self, manager: DownloaderMiddlewareManager, wait: Wait) -> None:
        self._manager = manager
        self._wait = wait
        on_request, on_exception, on_response = (
            [self._with_spider(method) for method in manager.methods[f"process_{step}"] if method]
            for step in ("request", "exception", "response")
        )
        self.has_projects_own = any(map(_is_projects, on_request))
        self._steps = [
            [self._waited(m) if _is_projects(m) else m for m in step]
            for step in (on_request, on_exception, on_response)
        ]
        self._steps_to_the_site = [
            [limited(m) if _is_projects(m) else m for m in step]
            for limited, step in zip((_unheeded, _unheeded, _decoding), self._steps, strict=True)
        ]

    async def download(
        self, send: Send, request: Request, *, may_divert: bool = True
    ) -> Response | Request:
        """`may_divert`: a project's middleware may answer or replace it, and change its reply."""
        steps = self._steps if may_divert else self._steps_to_the_site
        on_request, on_exception, on_response = steps
        try:
            result = await _first_answer(on_request, request=request) or await send(request)
        except TryAgain:
            raise
        except Exception as error:
            answer = await _first_answer(on_exception, request=request, exception=error)
            if answer is None:
                raise
            result = answer
        for method in on_response:
            if isinstance(result, Request):
                break
            if (returned := method(request=request, response=result)) is not result:
                result = _checked(await ensure_awaitable(returned), method)
        return result

    def _with_spider(self, method: _Method) -> _Method:
        if not argument_is_required(method, "spider"):
            return method
        return wraps(method)(lambda **given: method(**given, spider=self._manager._spider))

    def _waited(self, method: _Method) -> _Method:
        @wraps(method)
        def waited(request: Request, **given: Any) -> Any:
            answer = method(request=request, **given)
            return self._wait(request, ensure_awaitable(answer)) if isawaitable(answer) else answer

        return waited


def _unheeded(method: _Method) -> _Method:
    @wraps(method)
    async def unheeded(**given: Any) -> None:
        await ensure_awaitable(method(**given))

    return unheeded


def _decoding(method: _Method) -> _Method:
    """It may decode a body that is not text yet. Any other reply stays as the site gave it."""

    @wraps(method)
    async def decoding(request: Request, response: Response) -> Response:
        try:
            answer = await ensure_awaitable(method(request=request, response=response.copy()))
        except IgnoreRequest:
            return response
        except Exception as error:
            name = method.__qualname__
            logger.warning("%s raised %r on a reply of our own, which is kept", name, error)
            return response
        if isinstance(answer, Response) and not binary_is_text(response.body[:1024]):
            return response.replace(body=answer.body)
        return response

    return decoding


def _is_projects(method: _Method) -> bool:
    return not (getattr(method, "__module__", None) or "").startswith(_NOT_A_PROJECTS)


async def _first_answer(methods: list[_Method], **arguments: Any) -> Response | Request | None:
    for method in methods:
        returned = method(**arguments)
        if returned is not None and (answer := await ensure_awaitable(returned)) is not None:
            return _checked(answer, method)
    return None


def _checked(result: object, method: _Method) -> Response | Request:
    if not isinstance(result, Response | Request):
        kind = type(result).__name__
        raise TypeError(f"{method.__qualname__} returned a {kind}, not a Response or a Request")
    return result
