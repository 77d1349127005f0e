"""One page in a browser, from its document to its HTML."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import CDPSession, Error, Page

from crawler.browser.allowance import Allowance
from crawler.browser.clock import PageClock
from crawler.browser.instance import ANSWER_SECONDS
from crawler.browser.interception import Interceptor
from crawler.browser.interface import BrowserFailed, Fetch, Rendered, Visit
from crawler.browser.limits import Limit
from crawler.browser.settling import Settler
from crawler.browser.view import View
from crawler.urls import origin_of, without_credentials

HANG_SECONDS = 5
"""A page that does not answer for this long after its timeout has hung."""
_NEARLY_QUIET_SECONDS = 4
_PULSE_SECONDS = 0.25


class Tab:
    """A page that is watched for a crash, a hang and its limits while it settles."""

    def __init__(
        self,
        page: Page,
        session: CDPSession,
        *,
        main_frame: str,
        visit: Visit,
        fetch: Fetch,
        is_browser_lost: Callable[[], bool],
    ) -> None:
        self._page = page
        self._session = session
        self._visit = visit
        self._is_browser_lost = is_browser_lost
        self._has_crashed = False
        self._sockets: list[str] = []
        self._clock = PageClock(session)
        self._view = View(session, main_frame)
        self._allowance = Allowance(fetch, self._view)
        self._interceptor = Interceptor(
            session, main_frame=main_frame, document=visit.document, allowance=self._allowance
        )
        self._settler = Settler(
            clock=self._clock,
            interceptor=self._interceptor,
            allowance=self._allowance,
            view=self._view,
            has_workers=lambda: bool(page.workers),
        )
        page.on("crash", self._on_crash)
        page.on("websocket", lambda socket: self._sockets.append(socket.url))

    async def render(self) -> Rendered:
        try:
            limit = await self._run()
            return await self._read(limit)
        except (TimeoutError, Error) as error:
            self._check_alive()
            what = "hung" if isinstance(error, TimeoutError) else "crashed"
            raise BrowserFailed(f"the page {what}") from error

    async def _run(self) -> Limit | None:
        try:
            await asyncio.wait_for(self._load(), ANSWER_SECONDS)
            settling = asyncio.create_task(self._settler.settle())
            try:
                return await self._watch(settling)
            finally:
                settling.cancel()
                await asyncio.gather(settling, return_exceptions=True)
        finally:
            await self._interceptor.close()

    async def _load(self) -> None:
        url = without_credentials(self._visit.document.url)
        send = self._session.send
        await send("Page.enable")
        await send("Fetch.enable")
        await self._view.prepare()
        for name, value in self._visit.cookies.items():
            with suppress(Error):  # one that no browser would have kept
                cookie = {"name": name, "value": value, "url": origin_of(url), "path": "/"}
                await send("Network.setCookie", cookie)
        await self._clock.stop()
        if refusal := (await send("Page.navigate", {"url": url})).get("errorText"):
            raise BrowserFailed(f"the browser would not open the page: {refusal}")

    async def _watch(self, settling: asyncio.Task[Limit | None]) -> Limit | None:
        began, ends = time.monotonic(), [self._interceptor.ended, settling]
        while time.monotonic() - began - self._allowance.waited < self._visit.timeout:
            await asyncio.wait(ends, timeout=_PULSE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            for end in ends:
                if end.done():
                    return end.result()
            self._check_alive()
        return Limit.TIMEOUT

    async def _read(self, limit: Limit | None) -> Rendered:
        await asyncio.wait_for(self._view.seconds(), HANG_SECONDS)
        async with asyncio.timeout(ANSWER_SECONDS):
            # A heavy animation may use up the time of a page that is long since complete.
            is_nearly_quiet = self._settler.quiet >= _NEARLY_QUIET_SECONDS
            if limit is Limit.TIMEOUT and is_nearly_quiet and await self._view.shows_price():
                limit = None
            html, is_whole = await self._view.html()
        limit = limit if is_whole else Limit.SIZE
        return Rendered(
            html=html,
            moved_to=self._interceptor.moved_to,
            routed_to=self._view.routed_to,
            unanswered=tuple(dict.fromkeys(self._sockets + self._interceptor.streams)),
            cut_short=limit.words if limit else None,
        )

    def _on_crash(self, _: Page) -> None:
        self._has_crashed = True

    def _check_alive(self) -> None:
        if self._is_browser_lost():
            raise BrowserFailed("the browser crashed")
        if self._has_crashed:
            raise BrowserFailed("the page crashed")
