"""Renders pages in Chromium, and replaces a browser that has failed or grown old."""

import asyncio
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.browser.interface import BrowserFailed, Fetch, Rendered, Visit
from crawler.errors import BadInput

if TYPE_CHECKING:
    from crawler.browser.instance import Instance

PAGES_PER_BROWSER = 200


class Chromium:
    """A `Renderer`. It starts a browser, and imports Playwright, when it is first used."""

    def __init__(self, executable: Path) -> None:
        self._executable = executable
        self._current: Instance | None = None
        self._pages_begun = 0
        self._open_pages: Counter[Instance] = Counter()
        self._closing: set[asyncio.Task[None]] = set()
        self._has_worked = False
        self._is_closed = False

    async def render(self, visit: Visit, fetch: Fetch) -> Rendered:
        from crawler.browser.context import render_in

        instance = self._take()
        try:
            await self._started(instance)
            return await render_in(instance, visit, fetch)
        finally:
            self._give_back(instance)

    async def close(self) -> None:
        """Pages that are still open raise BrowserFailed."""
        self._is_closed = True
        for instance in list(self._open_pages):
            self._retire(instance)
        if self._closing:
            await asyncio.wait(self._closing)

    async def _started(self, instance: "Instance") -> None:
        try:
            await instance.browser()
        except BadInput as error:
            if self._has_worked:  # It may be in the middle of an upgrade.
                raise BrowserFailed(str(error)) from error
            raise
        self._has_worked = True

    def _take(self) -> "Instance":
        from crawler.browser.instance import Instance

        if self._is_closed:
            raise BrowserFailed("the browser has been closed")
        instance = self._current
        if instance is None or instance.is_lost or self._pages_begun >= PAGES_PER_BROWSER:
            if instance and not self._open_pages[instance]:
                self._retire(instance)
            instance = self._current = Instance(self._executable)
            self._pages_begun = 0
        self._pages_begun += 1
        self._open_pages[instance] += 1
        return instance

    def _give_back(self, instance: "Instance") -> None:
        if instance in self._open_pages:
            self._open_pages[instance] -= 1
            if instance is not self._current and not self._open_pages[instance]:
                self._retire(instance)

    def _retire(self, instance: "Instance") -> None:
        del self._open_pages[instance]
        task = asyncio.create_task(instance.close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
