"""Answers everything that one page asks for. No request is ever let through to the network."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urldefrag

from playwright.async_api import CDPSession, Error

from crawler.browser import limits
from crawler.browser.interface import Fetch, Resource, Subrequest
from crawler.browser.limits import Limit
from crawler.browser.messages import Message, allowing, as_page, headers_of, reply, subrequest_of
from crawler.browser.polls import Polls
from crawler.browser.unwanted import why_unwanted
from crawler.urls import is_web, without_credentials

_NO_CONTENT = reply(204, [])


class Traffic:
    """One page's requests, and what they have come to."""

    def __init__(
        self,
        session: CDPSession,
        *,
        document: Resource,
        fetch: Fetch,
        main_frame: str,
        page_time: Callable[[], float],
        shows_price: Callable[[], Awaitable[bool]],
    ) -> None:
        self.requests = 0
        """Those passed to `fetch`."""
        self.has_unanswered_polls = False
        self.moved_to: str | None = None
        self.unanswered: dict[str, None] = {}
        self.limit: Limit | None = None
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done when the page has left or reached a limit, or with what `fetch` has raised."""
        self._session = session
        self._document = document
        self._fetch = fetch
        self._main_frame = main_frame
        self._page_time = page_time
        self._shows_price = shows_price
        self._has_document = False
        self._is_refreshing = False
        self._bytes = 0
        self._polls = Polls(time.time())
        self._redirected: dict[str, Resource] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._fetching = 0
        self._waited = 0.0
        self._waiting_since = 0.0
        session.on("Fetch.requestPaused", self._on_request)
        session.on("Page.frameRequestedNavigation", self._on_navigation)

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    @property
    def waited(self) -> float:
        """The seconds so far in which `fetch` had a request."""
        return self._waited + (time.monotonic() - self._waiting_since if self._fetching else 0)

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        """What is still out is cancelled, and is left unanswered so that the page stays put."""
        self._end()
        for task in self._tasks:
            task.cancel()
        await self.idle()

    def _end(self, limit: Limit | None = None) -> None:
        if not self.ended.done():
            self.limit = limit
            self.ended.set_result(None)

    def _on_navigation(self, event: Message) -> None:
        if event["frameId"] == self._main_frame:
            self._is_refreshing = event["reason"] == "metaTagRefresh"

    def _on_request(self, paused: Message) -> None:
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
        elif resource := self._redirected.pop(paused.get("redirectedRequestId", ""), None):
            await self._send(paused, _reply_with(resource))
        elif not is_web(url) or why_unwanted(url, self._document.url):
            await self._send(paused, None)
        elif "access-control-request-method" in headers:
            await self._send(paused, reply(204, allowing(paused)))
        elif headers.get("accept") == "text/event-stream":
            self.unanswered[url] = None
            await self._send(paused, _NO_CONTENT)  # which tells it not to try again
        elif request := subrequest_of(paused):
            await self._serve(paused, request)
        else:
            await self._send(paused, None)

    async def _navigate(self, paused: Message) -> None:
        """A 204 leaves a frame as it is."""
        if paused["frameId"] != self._main_frame:
            await self._send(paused, _NO_CONTENT)
        elif not self._has_document:
            self._has_document = True
            await self._send(paused, _reply_with(as_page(self._document)))
        else:
            url = paused["request"]["url"]
            await self._send(paused, _NO_CONTENT)
            is_own = url == _as_sent(self._document.url)
            if not self.ended.done() and not (self._is_refreshing and is_own):
                self.moved_to = url + paused["request"].get("urlFragment", "")
                self._end()

    async def _serve(self, paused: Message, request: Subrequest) -> None:
        count = self._polls.count(request, self._page_time())
        if count > limits.POLLS_WITH_A_PRICE and await self._shows_price():
            if self._polls.has_reply(request):
                last = self._polls.last_reply(request)
                await self._send(paused, _reply_with(last) if last else None)
            else:  # An error might take the price off the page.
                self.has_unanswered_polls = True
        elif count > limits.MAX_POLLS:
            self._end(Limit.POLLS)
        elif self.requests >= limits.MAX_REQUESTS:
            self._end(Limit.REQUESTS)
        elif self._has_room_for(request.body):
            resource = await self._fetched(request)
            self._polls.keep(request, resource)
            if self._has_room_for(resource.body if resource else b""):
                await self._deliver(paused, resource)

    def _has_room_for(self, body: bytes) -> bool:
        self._bytes += len(body)
        if self._bytes > limits.MAX_BYTES:
            self._end(Limit.BYTES)
        return not self.ended.done()

    async def _fetched(self, request: Subrequest) -> Resource | None:
        self.requests += 1
        if not self._fetching:
            self._waiting_since = time.monotonic()
        self._fetching += 1
        try:
            return await self._fetch(request)
        finally:
            self._waited = self.waited if self._fetching == 1 else self._waited
            self._fetching -= 1

    async def _deliver(self, paused: Message, resource: Resource | None) -> None:
        """The page is told of a redirect, since imports and cookies go by the last URL."""
        if resource is None:
            await self._send(paused, None)
        elif _as_sent(resource.url) != _as_sent(paused["request"]["url"]):
            self._redirected[paused["requestId"]] = resource
            location = ("location", _as_sent(resource.url))
            await self._send(paused, reply(303, [location, *allowing(paused)]))
        else:
            await self._send(paused, _reply_with(resource))

    async def _send(self, paused: Message, answer: Message | None) -> None:
        """None fails the request."""
        method = "Fetch.fulfillRequest" if answer else "Fetch.failRequest"
        arguments = answer or {"errorReason": "BlockedByClient"}
        with suppress(Error):  # The page has given the request up, or is gone.
            await self._session.send(method, {"requestId": paused["requestId"], **arguments})


def _reply_with(resource: Resource) -> Message:
    return reply(resource.status, resource.headers, resource.body)


def _as_sent(url: str) -> str:
    return urldefrag(without_credentials(url)).url
