"""What one page may have fetched. Every request is paid for, so a page that polls is cut off."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from crawler.browser import limits
from crawler.browser.interface import Fetch, Resource, Subrequest
from crawler.browser.limits import Limit
from crawler.browser.polls import exact_key, rough_key
from crawler.browser.view import View

_TIMER_SECONDS = 0.05
"""By the page's clock. A request that follows another sooner has waited for no timer."""
_MAX_REPLAYS = 50
_GLANCE_SECONDS = 1
"""A page cannot be looked at while it waits for a synchronous request."""


class LimitReached(Exception):
    """The page is to be cut short."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit


class LeftUnanswered(Exception):
    """A poll is to wait for ever, since an error might take the price off the page."""


@dataclass(slots=True)
class _Repeats:
    """Requests that are the same. Those that are out together share one reply."""

    count: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    reply: Resource | None = None


class Allowance:
    """Passes a page's requests to `Fetch`, within the limits, and times how long they are out."""

    def __init__(self, fetch: Fetch, view: View) -> None:
        self.progress = 0
        """Counts requests, but not the polls of a page that shows a price."""
        self.has_unanswered = False
        self._fetch = fetch
        self._view = view
        self._began = time.time()
        self._is_replaying = False
        self._requests = 0
        self._bytes = 0
        self._repeats: dict[str, _Repeats] = {}
        self._rounds: Counter[str] = Counter()
        self._last_asked: dict[str, float] = {}
        self._out = 0
        self._out_since = 0.0
        self._waited = 0.0

    @property
    def waited(self) -> float:
        """The seconds so far in which `Fetch` had a request."""
        return self._waited + (time.monotonic() - self._out_since if self._out else 0)

    @contextmanager
    def replaying(self) -> Iterator[None]:
        """While we scroll. What comes into sight a second time is not bought again."""
        self._is_replaying = True
        try:
            yield
        finally:
            self._is_replaying = False

    async def get(self, request: Subrequest) -> Resource | None:
        """Raises LimitReached or LeftUnanswered."""
        repeats = self._repeats.setdefault(exact_key(request, self._began), _Repeats())
        is_out = repeats.turn.locked()
        async with repeats.turn:
            if not is_out and not (self._is_replaying and repeats.reply):
                repeats.count += 1
                if await self._is_worth_fetching(request, repeats):
                    repeats.reply = await self._fetched(request)
        return repeats.reply

    async def _is_worth_fetching(self, request: Subrequest, repeats: _Repeats) -> bool:
        """If not, the last reply will do."""
        asked = max(repeats.count, await self._round_of(request))
        is_pending = repeats.reply is not None and repeats.reply.status == 202
        if asked == 1 or is_pending or not await self._shows_price():
            if asked > limits.MAX_POLLS:
                raise LimitReached(Limit.POLLS)
            self.progress += 1
            return True
        if repeats.count <= limits.MAX_REPEATS and asked <= limits.MAX_POLLS:
            return True
        if repeats.reply and repeats.count <= _MAX_REPLAYS:
            return False
        self.has_unanswered = True
        raise LeftUnanswered

    async def _round_of(self, request: Subrequest) -> int:
        """/price?id=1 and /price?id=2 are one round if asked together, and two if on a timer."""
        key = rough_key(request)
        if key not in self._rounds:
            self._rounds[key] = 1
            return 1
        with suppress(TimeoutError):
            now = await asyncio.wait_for(self._view.seconds(), _GLANCE_SECONDS)
            if now - self._last_asked.get(key, now) >= _TIMER_SECONDS:
                self._rounds[key] += 1
            self._last_asked[key] = now
        return self._rounds[key]

    async def _shows_price(self) -> bool:
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._view.shows_price(), _GLANCE_SECONDS)
        return False

    async def _fetched(self, request: Subrequest) -> Resource | None:
        self._requests += 1
        if self._requests > limits.MAX_REQUESTS:
            raise LimitReached(Limit.REQUESTS)
        self._count_bytes(request.body)
        if not self._out:
            self._out_since = time.monotonic()
        self._out += 1
        try:
            resource = await self._fetch(request)
        finally:
            if self._out == 1:
                self._waited = self.waited
            self._out -= 1
        self._count_bytes(resource.body if resource else b"")
        return resource

    def _count_bytes(self, body: bytes) -> None:
        self._bytes += len(body)
        if self._bytes > limits.MAX_BYTES:
            raise LimitReached(Limit.BYTES)
