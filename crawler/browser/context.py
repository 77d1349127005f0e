"""A clean context for one visit, which says who we are and is thrown away afterwards."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Browser, BrowserContext

from crawler.browser.instance import Instance
from crawler.browser.interface import BrowserFailed, Fetch, Rendered, Subrequest, Visit
from crawler.browser.tab import Tab

_LANGUAGE = re.compile(r"\s*([a-z]{2,3}(?:-[a-z]{4})?(?:-[a-z]{2})?)(?![\w-])", re.I)


async def render_in(instance: Instance, visit: Visit, fetch: Fetch) -> Rendered:
    # A task of its own, so that a context is closed even if we are cancelled while it opens.
    opening = asyncio.create_task(_open(instance, await instance.browser(), visit))
    try:
        context = await asyncio.shield(opening)
        async with instance.answering():
            page = await context.new_page()
            session = await context.new_cdp_session(page)
            frames = await session.send("Page.getFrameTree")
        tab = Tab(
            page,
            session,
            main_frame=frames["frameTree"]["frame"]["id"],
            visit=visit,
            fetch=lambda request: fetch(_in_language(request, visit)),
            is_browser_lost=lambda: instance.is_lost,
        )
        return await tab.render()
    finally:
        with suppress(BrowserFailed):
            context = await opening
            if not instance.is_lost:
                async with instance.answering():
                    await context.close()


async def _open(instance: Instance, browser: Browser, visit: Visit) -> BrowserContext:
    async with instance.answering():
        return await browser.new_context(
            user_agent=visit.user_agent,
            locale=_locale(visit),
            viewport={"width": 1280, "height": 1600},
            service_workers="block",
            accept_downloads=False,
        )


def _locale(visit: Visit) -> str:
    language = _LANGUAGE.match(visit.accept_language or "")
    return language[1] if language else "en-US"


def _in_language(request: Subrequest, visit: Visit) -> Subrequest:
    """Chromium names only its locale. Any other Accept-Language is the page's own."""
    headers = dict(request.headers)
    if headers.get("accept-language") in (None, _locale(visit)):
        headers["accept-language"] = visit.accept_language or ""
    kept = [(name, value) for name, value in headers.items() if value or name != "accept-language"]
    return replace(request, headers=kept)
