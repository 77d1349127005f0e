from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from inspect import isawaitable
from typing import Any

from scrapy import Request
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import argument_is_required

from crawler.engine.exceptions import TryAgain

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
            [_undiverting(m) if _is_projects(m) else m for m in step] for step in self._steps
        ]

    async def download(
        self, send: Send, request: Request, *, may_divert: bool = True
    ) -> Response | Request:
        """`may_divert`: a project's middleware may answer the request itself, or replace it."""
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


def _undiverting(method: _Method) -> _Method:
    @wraps(method)
    async def undiverting(**given: Any) -> Any:
        answer, response = await ensure_awaitable(method(**given)), given.get("response")
        return answer if response and not isinstance(answer, Request) else response

    return undiverting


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
