"""Runs a page until it has nothing more to show."""

import asyncio
import time
from collections.abc import Callable

from crawler.browser import limits
from crawler.browser.clock import PageClock
from crawler.browser.limits import Limit
from crawler.browser.traffic import Traffic
from crawler.browser.view import View

MAX_SCREENS = 10
"""How far a page is scrolled, for the parts that load when they come into sight."""

# By the page's clock.
_FRAME = 0.02
_SHORT_STEP = 0.25
# By the real one.
_GLANCE = 0.05
_STALL = 1.0
_PATIENCE = 1.0
_MAX_FRAME_TRIES = 25


class Settler:
    """Moves the page's clock on in steps, which lengthen while the page asks for nothing."""

    def __init__(
        self, *, clock: PageClock, traffic: Traffic, view: View, has_workers: Callable[[], bool]
    ) -> None:
        self._clock = clock
        self._traffic = traffic
        self._view = view
        self._has_workers = has_workers
        self._requests = 0
        self._last_request = 0.0
        self._screens = 0
        self._is_stalled = False

    async def settle(self) -> Limit | None:
        await self._step(_SHORT_STEP)
        while self._clock.now < limits.MAX_PAGE_SECONDS:
            await self._scroll()
            if self._quiet < limits.QUIET_SECONDS:
                await self._step(
                    min(max(2 * self._quiet, 1), limits.QUIET_SECONDS - self._quiet + _FRAME)
                )
            elif await self._stays_quiet():
                return None
        return Limit.PAGE_CLOCK

    @property
    def _quiet(self) -> float:
        return self._clock.now - self._last_request

    async def _stays_quiet(self) -> bool:
        """Workers, storage and decoding take real time, which the page's clock has skipped."""
        requests, until = self._requests, time.monotonic() + _PATIENCE
        while self._has_workers() or not await self._view.shows_price():
            if time.monotonic() > until or self._requests > requests:
                break
            await asyncio.sleep(2 * _GLANCE)
            await self._step(_SHORT_STEP)
        await self._step(_FRAME)
        return self._requests == requests

    async def _scroll(self) -> None:
        await self._draw()
        while self._screens < MAX_SCREENS and await self._view.scroll():
            self._screens += 1
            await self._draw()

    async def _draw(self) -> None:
        """Observers are told of what is in sight after a frame, which needs both clocks to move."""
        for attempt in range(_MAX_FRAME_TRIES):
            if await self._view.has_drawn():
                return
            await asyncio.sleep(_FRAME if attempt else 0)
            await self._step(_FRAME)

    async def _step(self, seconds: float) -> None:
        if self._is_stalled or self._traffic.has_unanswered_polls:
            # The clock no longer stops by itself, so little may pass before we see a request.
            while seconds > 0:
                await self._short_or_whole_step(min(seconds, _SHORT_STEP))
                seconds -= _SHORT_STEP
        else:
            await self._short_or_whole_step(seconds)

    async def _short_or_whole_step(self, seconds: float) -> None:
        await self._clock.begin_step(seconds)
        idle_since = time.monotonic()
        is_held = self._is_stalled or self._traffic.has_unanswered_polls
        while not await self._clock.step_ends_within(0 if is_held else _GLANCE):
            if self._traffic.is_busy:
                await self._traffic.idle()
                idle_since = time.monotonic()
            elif (
                is_held
                or self._traffic.has_unanswered_polls
                or time.monotonic() - idle_since > _STALL
            ):
                await self._clock.force_step()
            is_held = False
        self._clock.now += seconds
        await self._traffic.idle()
        if self._traffic.requests > self._requests:
            self._requests, self._last_request = self._traffic.requests, self._clock.now
