import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from crawler.config.domains import Domains

_LEAST_FOR_A_DOMAIN = 2


class BrowserSlots:
    """Bounds the pages that are in the browser at once: in all, and for each domain.

    A page spends most of its time at its gate, so one slow or paused shop must not take them all.
    """

    def __init__(self, domains: Domains) -> None:
        self.waiting: Counter[str] = Counter()
        """By domain, with no zeros. Such a domain is asked for no further document meanwhile."""
        self._domains = domains
        self._taken: Counter[str] = Counter()
        self._freed = asyncio.Condition()

    @asynccontextmanager
    async def slot(self, domain: str) -> AsyncIterator[None]:
        one = Counter([domain])
        self.waiting += one
        try:
            async with self._freed:
                await self._freed.wait_for(lambda: self._has_room(domain))
                self._taken += one
        finally:
            self.waiting -= one
        try:
            yield
        finally:
            self._taken -= one
            async with self._freed:
                self._freed.notify_all()

    def _has_room(self, domain: str) -> bool:
        own = max(_LEAST_FOR_A_DOMAIN, self._domains.options(domain).concurrency)
        most = self._domains.config.max_rendered_pages
        return self._taken[domain] < own and self._taken.total() < most
