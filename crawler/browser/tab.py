"""One visit: a clean context, the document in it, and the page that comes of it."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from crawler.browser.clock import PageClock
from crawler.browser.instance import Instance
from crawler.browser.interface import BrowserFailed, Fetch, Rendered, Resource, Subrequest, Visit
from crawler.browser.limits import Limit
from crawler.browser.settling import Settler
from crawler.browser.traffic import Traffic
from crawler.browser.view import View
from crawler.urls import origin_of, without_credentials

READ_SECONDS = 5
"""A page that takes this much longer than its timeout to be read has hung."""
_PULSE_SECONDS = 0.5
_LANGUAGE = re.compile(r"\s*([a-z]{2,3}(?:-[a-z]{4})?(?:-[a-z]{2})?)(?![\w-])", re.I)


async def render_in(instance: Instance, visit: Visit, fetch: Fetch) -> Rendered:
    browser = await instance.browser()
    language = _LANGUAGE.match(visit.accept_language or "")

    async def open_context() -> BrowserContext:
        async with instance.answering():
            return await browser.new_context(
                user_agent=visit.user_agent,
                locale=language[1] if language else "en-US",
                viewport={"width": 1280, "height": 1600},
                service_workers="block",
                accept_downloads=False,
            )

    async def fetch_in_language(request: Subrequest) -> Resource | None:
        """Chromium names only its locale. Any other value is the page's own."""
        others = dict(request.headers)
        if others.get("accept-language") in (None, language[1] if language else "en-US"):
            others.pop("accept-language", None)
            if visit.accept_language:
                others["accept-language"] = visit.accept_language
        return await fetch(replace(request, headers=list(others.items())))

    opening = asyncio.create_task(open_context())
    try:
        context = await asyncio.shield(opening)
        async with instance.answering():
            page = await context.new_page()
            session = await context.new_cdp_session(page)
            frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        tab = _Tab(page, session, frame, visit=visit, fetch=fetch_in_language, lost=instance.lost)
        return await tab.render()
    finally:
        with suppress(BrowserFailed):
            context = await opening
            if not instance.is_lost:
                async with instance.answering():
                    await context.close()


class _Tab:
    """A page that is watched for a crash, a hang and its limits while it settles."""

    def __init__(
        self,
        page: Page,
        session: CDPSession,
        main_frame: str,
        *,
        visit: Visit,
        fetch: Fetch,
        lost: asyncio.Event,
    ) -> None:
        self._page = page
        self._session = session
        self._visit = visit
        self._lost = lost
        self._has_crashed = False
        self._clock = PageClock(session)
        self._view = View(session, main_frame)
        self._traffic = Traffic(
            session,
            document=visit.document,
            fetch=fetch,
            main_frame=main_frame,
            page_time=lambda: self._clock.now,
            shows_price=self._view.shows_price,
        )
        page.on("crash", self._on_crash)
        page.on("websocket", lambda socket: self._traffic.unanswered.update({socket.url: None}))

    async def render(self) -> Rendered:
        try:
            limit = await self._run()
            async with asyncio.timeout(
                READ_SECONDS if limit is Limit.TIMEOUT else self._visit.timeout + READ_SECONDS
            ):
                html, is_whole = await self._view.html()
        except TimeoutError:
            raise BrowserFailed("the page hung") from None
        except Error as error:
            raise BrowserFailed("the browser crashed") from error
        limit = limit if is_whole else Limit.SIZE
        return Rendered(
            html=html,
            moved_to=self._traffic.moved_to,
            unanswered=tuple(self._traffic.unanswered),
            cut_short=limit.words if limit else None,
        )

    def _on_crash(self, _: Page) -> None:
        self._has_crashed = True

    async def _run(self) -> Limit | None:
        traffic, began = self._traffic, time.monotonic()
        settling = asyncio.create_task(self._load_and_settle())
        ends: list[asyncio.Future[Any]] = [settling, traffic.ended]
        try:
            while not (
                await asyncio.wait(ends, timeout=_PULSE_SECONDS, return_when="FIRST_COMPLETED")
            )[0]:
                if self._has_crashed or self._lost.is_set():
                    raise BrowserFailed(f"the {'page' if self._has_crashed else 'browser'} crashed")
                if time.monotonic() - began - traffic.waited > self._visit.timeout:
                    return Limit.TIMEOUT
            if traffic.ended.done():
                traffic.ended.result()
                return traffic.limit
            return settling.result()
        finally:
            settling.cancel()
            await traffic.close()
            await asyncio.gather(settling, traffic.ended, return_exceptions=True)

    async def _load_and_settle(self) -> Limit | None:
        url = without_credentials(self._visit.document.url)
        send = self._session.send
        await asyncio.gather(send("Page.enable"), send("Fetch.enable"), self._view.prepare())
        for name, value in self._visit.cookies.items():
            with suppress(Error):  # one that no browser would have kept
                cookie = {"name": name, "value": value, "url": origin_of(url), "path": "/"}
                await send("Network.setCookie", cookie)
        await self._clock.stop()
        if refusal := (await send("Page.navigate", {"url": url})).get("errorText"):
            raise BrowserFailed(f"the browser would not open the page: {refusal}")
        settler = Settler(
            clock=self._clock,
            traffic=self._traffic,
            view=self._view,
            has_workers=lambda: bool(self._page.workers),
        )
        return await settler.settle()
