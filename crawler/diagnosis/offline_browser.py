"""Runs a page's own scripts outside any crawl. Whatever the page asks for is refused."""

import asyncio

from crawler.browser.chromium import Chromium
from crawler.browser.installed import find_chromium
from crawler.browser.interface import BrowserFailed, Rendered, Resource, Subrequest, Visit
from crawler.config.schema import Config
from crawler.errors import TreadlightError

NO_ADDRESS = "https://file.invalid/"


def render_offline(config: Config, html: str, url: str) -> tuple[Rendered, list[Subrequest]]:
    """Also returns what it asked for in vain. Raises BadInput if there is no browser."""
    browser, refused = Chromium(find_chromium(config.chromium)), list[Subrequest]()
    headers = [("content-type", "text/html; charset=utf-8")]
    visit = Visit(
        document=Resource(url=url, status=200, headers=headers, body=html.encode(errors="replace")),
        user_agent=config.defaults.user_agent,
        timeout=config.defaults.timeout,
    )

    async def refuse(asked: Subrequest) -> None:
        refused.append(asked)

    async def render() -> Rendered:
        try:
            return await browser.render(visit, refuse)
        finally:
            await browser.close()

    try:
        return asyncio.run(render()), refused
    except BrowserFailed as error:
        raise TreadlightError(f"a page could not be rendered: {error}") from None
