"""Takes waiting replies through their work in small groups, one step at a time.

A page's whole path is more code than a processor's caches hold, so a step costs less when it has
just run for another page. And the event loop gets a turn between steps: requests go out when they
are due, and a reply is timed when it comes, not once the pages before it have been parsed.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

MOST_MEMBERS = 16
MOST_BYTES = 512 * 1024
"""Of bodies, since the members' parsed pages are all in memory at once. A larger one goes alone."""


class Cohorts:
    """Nobody waits for company: a cohort is made of those who came while the last was at work."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[asyncio.Future[None], int]] = deque()
        self._at_work = 0
        self._is_idle = True

    @asynccontextmanager
    async def member(self, size: int) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """Enters with the rest of its cohort. Await what it yields at the end of each step."""
        loop = asyncio.get_running_loop()
        called = loop.create_future()
        self._waiting.append((called, size))
        if self._is_idle:
            self._is_idle = False
            loop.call_soon(self._call_next)
        try:
            await called
            yield _let_the_others_catch_up
        finally:
            if called.done() and not called.cancelled():
                self._leave()

    def _leave(self) -> None:
        self._at_work -= 1
        if not self._at_work:
            self._call_next()

    def _call_next(self) -> None:
        room = MOST_BYTES
        while self._waiting and self._at_work < MOST_MEMBERS:
            called, size = self._waiting[0]
            if self._at_work and size > room:
                break
            self._waiting.popleft()
            if not called.cancelled():
                called.set_result(None)
                self._at_work += 1
                room -= size
        self._is_idle = not self._at_work


def _let_the_others_catch_up() -> Awaitable[None]:
    return asyncio.sleep(0)
