"""Runs a page until it has nothing more to show."""

import asyncio
import time
from collections.abc import Callable

from crawler.browser import limits
from crawler.browser.allowance import Allowance
from crawler.browser.clock import PageClock
from crawler.browser.interception import Interceptor
from crawler.browser.limits import Limit
from crawler.browser.view import View

# Seconds by the page's clock.
_STEP = 0.47
"""Out of step with pages' timers, or each would end just as a poll begins."""
_BLIND_STEP = 0.11
"""While the clock does not stop for requests."""
_FRAME = 0.02
_SCROLLS_AFTER = (1, 6, 6)
"""Of quiet, and once in each spell of it. The later ones are for what has been added since."""

# Seconds by the real one.
_IN_TRANSIT = 0.01
_PULSE = 0.05
_STALL = 2.0
"""On a busy machine, a reply may take most of this to reach the page."""
_PATIENCE = 1.0

_MAX_TRIES = 25


class Settler:
    """Moves the page's clock on, step by step, until the page has long asked for nothing new."""

    def __init__(
        self,
        *,
        clock: PageClock,
        interceptor: Interceptor,
        allowance: Allowance,
        view: View,
        has_workers: Callable[[], bool],
    ) -> None:
        self.quiet = 0.0
        """Seconds of the page's clock since it last asked for something new."""
        self._clock = clock
        self._interceptor = interceptor
        self._allowance = allowance
        self._view = view
        self._has_workers = has_workers
        self._age = 0.0
        self._progress = 0
        self._is_stalled = False

    async def settle(self) -> Limit | None:
        scrolls = list(_SCROLLS_AFTER)
        while self._age < limits.MAX_PAGE_SECONDS:
            before = self.quiet
            await self._step(_STEP if self._waits_for_replies else _BLIND_STEP)
            if scrolls and before < scrolls[0] <= self.quiet:
                del scrolls[0]
                await self._scroll_through()
            if self.quiet >= limits.QUIET_SECONDS:
                await self._allow_real_time()
                await self._come_to_rest()
            if self.quiet >= limits.QUIET_SECONDS:
                return None
        return Limit.PAGE_CLOCK

    @property
    def _waits_for_replies(self) -> bool:
        """The clock cannot, once a request is never to be answered."""
        return not (self._is_stalled or self._allowance.has_unanswered)

    async def _allow_real_time(self) -> None:
        """Workers, storage and decoding take real time, which the page's clock has skipped."""
        until = time.monotonic() + _PATIENCE
        while self.quiet and time.monotonic() < until:
            if not self._has_workers() and await self._view.shows_price():
                return
            await asyncio.sleep(2 * _PULSE)
            await self._step(_STEP)

    async def _come_to_rest(self) -> None:
        """So that a page is not read in the middle of a poll."""
        showed_price = self._allowance.showed_price
        for _ in range(_MAX_TRIES):
            requests = self._interceptor.requests
            await self._step(_FRAME)
            if not self._waits_for_replies:
                await asyncio.sleep(2 * _PULSE)
            await self._step(_FRAME)
            is_still = self._interceptor.requests == requests
            if is_still and (not showed_price or await self._view.shows_price()):
                return

    async def _scroll_through(self) -> None:
        """For the parts that load when they come into sight. It ends at the top."""
        await self._draw()
        for screen in range(1, limits.MAX_SCREENS):
            if not await self._view.scroll_to(screen):
                break
            await self._draw()
        if await self._view.scroll_to(0):
            await self._draw()

    async def _draw(self) -> None:
        """Observers learn what is in sight after a frame, which needs both clocks to move."""
        for _ in range(_MAX_TRIES):
            if await self._view.has_drawn():
                return
            await self._step(_FRAME)
            await asyncio.sleep(_FRAME / 2)

    async def _step(self, seconds: float) -> None:
        waits = self._waits_for_replies
        await self._clock.begin_step(seconds, waits_for_replies=waits)
        while not await self._clock.step_ends_within(_PULSE):
            if self._interceptor.is_busy:
                await self._interceptor.idle()
            elif waits and await self._is_held_up():
                await self._clock.stop_waiting()
                self._is_stalled, waits = True, False
        if not waits:
            await asyncio.sleep(_IN_TRANSIT)
        await self._interceptor.idle()
        await self._allowance.note_rest()
        self._age += seconds
        self.quiet += seconds
        if self._allowance.progress > self._progress:
            self._progress, self.quiet = self._allowance.progress, 0

    async def _is_held_up(self) -> bool:
        """Whether the clock waits for a reply that will never come, and not for a slow script."""
        before = await self._view.seconds(), self._interceptor.requests
        if await self._clock.step_ends_within(_STALL if self._waits_for_replies else _PULSE):
            return False
        now = await self._view.seconds(), self._interceptor.requests
        return now == before and not await self._clock.step_ends_within(_PULSE)
