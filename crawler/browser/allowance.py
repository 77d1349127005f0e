"""What one page may have fetched. Every request is paid for, so a page that polls is cut off."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from crawler.browser import limits
from crawler.browser.interface import Fetch, Resource, Subrequest
from crawler.browser.limits import Limit
from crawler.browser.polls import exact_key, rough_key
from crawler.browser.view import View

_ROUND_SECONDS = 0.04
"""By the page's clock, which Chromium moves by 10 ms for a reply. So a chain of four is a round."""
_MAX_REPLAYS = 200
_GLANCE_SECONDS = 3

_T = TypeVar("_T")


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


@dataclass(slots=True)
class _Series:
    """Requests that differ only by numbers."""

    rounds: float = 0
    last_asked: float | None = None
    blocks: bool = False
    """They are synchronous, so the page cannot be looked at while one is out."""


class Allowance:
    """Passes a page's requests to `Fetch`, within the limits, and times how long they are out."""

    def __init__(self, fetch: Fetch, view: View) -> None:
        self.progress = 0
        """Counts requests, but not the polls of a page that shows a price."""
        self.has_unanswered = False
        self.showed_price = False
        """After its last poll."""
        self._fetch = fetch
        self._view = view
        self._began = time.time()
        self._has_polled = False
        self._requests = 0
        self._bytes = 0
        self._repeats: dict[str, _Repeats] = {}
        self._series: dict[str, _Series] = {}
        self._out = 0
        self._out_since = 0.0
        self._waited = 0.0

    @property
    def waited(self) -> float:
        """The seconds so far in which `Fetch` had a request."""
        return self._waited + (time.monotonic() - self._out_since if self._out else 0)

    async def get(self, request: Subrequest) -> Resource | None:
        """Raises LimitReached or LeftUnanswered."""
        repeats = self._repeats.setdefault(exact_key(request, self._began), _Repeats())
        is_out = repeats.turn.locked()
        async with repeats.turn:
            if not is_out:
                repeats.count += 1
                if await self._is_worth_fetching(request, repeats):
                    repeats.reply = await self._fetched(request)
        return repeats.reply

    async def note_rest(self) -> None:
        """While nothing is out. A page may take its price down for as long as a poll is."""
        if self._has_polled:
            self.showed_price = await self._view.shows_price()
            self._has_polled = not self.showed_price

    async def _is_worth_fetching(self, request: Subrequest, repeats: _Repeats) -> bool:
        """If not, the last reply will do."""
        series = self._series.setdefault(rough_key(request), _Series())
        asked = max(repeats.count, await self._next_round(series))
        is_pending = repeats.reply is not None and repeats.reply.status == 202
        if asked == 1 or is_pending or not await self._may_be_polling(series):
            if asked > limits.MAX_POLLS:
                raise LimitReached(Limit.POLLS)
            self.progress += 1
            return True
        if repeats.count <= limits.MAX_REPEATS and asked <= limits.MAX_POLLS:
            return True
        if repeats.reply and (repeats.count <= _MAX_REPLAYS or series.blocks):
            return False
        self.has_unanswered = True
        raise LeftUnanswered

    async def _next_round(self, series: _Series) -> int:
        """/price?id=1 and /price?id=2 are one round if asked together, and two if on a timer."""
        if not series.rounds:
            series.rounds = 1
        elif (now := await self._glance(series, self._view.seconds)) is not None:
            series.rounds += min(1, max(0, now - (series.last_asked or now)) / _ROUND_SECONDS)
            series.last_asked = now
        return int(series.rounds)

    async def _may_be_polling(self, series: _Series) -> bool:
        """A page that shows no price is rather waiting for one."""
        self._has_polled = True
        return self.showed_price or await self._glance(series, self._view.shows_price) is not False

    async def _glance(self, series: _Series, look: Callable[[], Awaitable[_T]]) -> _T | None:
        if not series.blocks:
            try:
                return await asyncio.wait_for(look(), _GLANCE_SECONDS)
            except TimeoutError:
                series.blocks = True
        return None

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
