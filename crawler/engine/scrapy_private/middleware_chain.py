from collections.abc import Callable, Coroutine
from typing import Any

from scrapy import Request
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.deprecate import argument_is_required

Send = Callable[[Request], Coroutine[Any, Any, Response]]
_Method = Callable[..., Any]


class MiddlewareChain:
    """Runs the downloader middlewares as Scrapy does, without a coroutine for every result."""

    def __init__(self, manager: DownloaderMiddlewareManager) -> None:
        self._manager = manager
        self._on_request, self._on_exception, self._on_response = steps = [
            list(filter(None, manager.methods[f"process_{step}"]))
            for step in ("request", "exception", "response")
        ]
        self._has_old_signature = any(
            argument_is_required(method, "spider") for methods in steps for method in methods
        )

    async def download(self, send: Send, request: Request) -> Response | Request:
        if self._has_old_signature:
            return await self._manager.download_async(send, request)
        try:
            result = await _first_answer(self._on_request, request=request) or await send(request)
        except Exception as error:
            answer = await _first_answer(self._on_exception, request=request, exception=error)
            if answer is None:
                raise
            result = answer
        for method in self._on_response:
            if isinstance(result, Request):
                break
            if (returned := method(request=request, response=result)) is not result:
                result = _checked(await ensure_awaitable(returned), method)
        return result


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
