"""Answers everything that one page asks for. No request is ever let through to the network."""

import asyncio
from contextlib import suppress
from urllib.parse import urldefrag

from playwright.async_api import CDPSession, Error

from crawler.browser.allowance import Allowance, LeftUnanswered, LimitReached
from crawler.browser.interface import Resource, Subrequest
from crawler.browser.limits import Limit
from crawler.browser.messages import (
    Message,
    allowing,
    as_page,
    blank_image,
    headers_of,
    reply,
    subrequest_of,
)
from crawler.browser.unwanted import why_unwanted
from crawler.urls import is_web, without_credentials

_NO_CONTENT = reply(204, [])


class Interceptor:
    """Serves a page its document, refuses what is never fetched, and passes on the rest.

    It speaks the DevTools protocol, because Playwright's routes miss the target of a redirect.
    """

    def __init__(
        self, session: CDPSession, *, main_frame: str, document: Resource, allowance: Allowance
    ) -> None:
        self.requests = 0
        self.moved_to: str | None = None
        self.streams: list[str] = []
        self.ended: asyncio.Future[Limit | None] = asyncio.get_running_loop().create_future()
        """Done when the page has left or reached a limit, or with what `Fetch` has raised."""
        self._session = session
        self._main_frame = main_frame
        self._document = document
        self._allowance = allowance
        self._was_served = False
        self._was_loaded = False
        self._is_refreshing = False
        self._redirected: dict[str, Resource] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        session.on("Fetch.requestPaused", self._on_request)
        session.on("Page.frameRequestedNavigation", self._on_navigation_asked)
        session.on("Page.frameNavigated", self._on_navigated)

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        """What is still out is cancelled, and is left unanswered so that the page stays put."""
        self._end()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, self.ended, return_exceptions=True)

    def _end(self, *, limit: Limit | None = None, moved_to: str | None = None) -> None:
        if not self.ended.done():
            self.moved_to = moved_to
            self.ended.set_result(limit)

    def _on_navigation_asked(self, event: Message) -> None:
        if event["frameId"] == self._main_frame:
            self._is_refreshing = event["reason"] == "metaTagRefresh"

    def _on_navigated(self, event: Message) -> None:
        """It takes no request to leave for about:blank or a blob."""
        if event["frame"]["id"] == self._main_frame:
            if self._was_loaded:
                self._end(moved_to=event["frame"]["url"])
            self._was_loaded = True

    def _on_request(self, paused: Message) -> None:
        self.requests += 1
        task = asyncio.create_task(self._answer(paused))
        self._tasks.add(task)
        task.add_done_callback(self._on_answered)

    def _on_answered(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self.ended.done():
            self.ended.set_exception(error)

    async def _answer(self, paused: Message) -> None:
        url, headers = paused["request"]["url"], headers_of(paused)
        if paused["resourceType"] == "Document":
            await self._navigate(paused)
        elif self.ended.done():
            return
        elif paused["resourceType"] == "Image":
            await self._send(paused, blank_image(paused))
        elif "access-control-request-method" in headers:
            await self._send(paused, reply(204, allowing(paused)))
        elif resource := self._redirected.pop(_chain_of(paused, url), None):
            await self._send(paused, _reply_with(resource))
        elif not is_web(url) or why_unwanted(url, self._document.url):
            await self._send(paused, None)
        elif headers.get("accept") == "text/event-stream":
            self.streams.append(url)
            await self._send(paused, _NO_CONTENT)  # which tells it not to try again
        elif request := subrequest_of(paused):
            await self._pass_on(paused, request)
        else:
            await self._send(paused, None)

    async def _navigate(self, paused: Message) -> None:
        """A 204 leaves a frame as it is."""
        request = paused["request"]
        is_download = "networkId" not in paused
        if paused["frameId"] != self._main_frame or (is_download and self._was_served):
            await self._send(paused, _NO_CONTENT)
        elif not self._was_served:
            self._was_served = True
            await self._send(paused, _reply_with(as_page(self._document)))
        else:
            await self._send(paused, _NO_CONTENT)
            if not (self._is_refreshing and request["url"] == _as_sent(self._document.url)):
                self._end(moved_to=request["url"] + request.get("urlFragment", ""))

    async def _pass_on(self, paused: Message, request: Subrequest) -> None:
        try:
            resource = await self._allowance.get(request)
        except LimitReached as reached:
            self._end(limit=reached.limit)
        except LeftUnanswered:
            pass
        else:
            if resource and _as_sent(resource.url) != _as_sent(request.url):
                await self._redirect(paused, resource)
            else:
                await self._send(paused, _reply_with(resource) if resource else None)

    async def _redirect(self, paused: Message, resource: Resource) -> None:
        """The page is told, since a script's imports and a reply's cookies go by the last URL."""
        url = _as_sent(resource.url)
        self._redirected[_chain_of(paused, url)] = resource
        await self._send(paused, reply(307, [("location", url), *allowing(paused)]))

    async def _send(self, paused: Message, answer: Message | None) -> None:
        """None fails the request."""
        method = "Fetch.fulfillRequest" if answer else "Fetch.failRequest"
        arguments = answer or {"errorReason": "BlockedByClient"}
        with suppress(Error):  # The page has given the request up, or is gone.
            await self._session.send(method, {"requestId": paused["requestId"], **arguments})


def _chain_of(paused: Message, url: str) -> str:
    """What a request keeps through a redirect. A few have no such id."""
    return str(paused.get("networkId", url))


def _reply_with(resource: Resource) -> Message:
    return reply(resource.status, resource.headers, resource.body)


def _as_sent(url: str) -> str:
    return urldefrag(without_credentials(url)).url
