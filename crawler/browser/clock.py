"""A page's own clock, which stands still while the page waits for a reply."""

import asyncio
from contextlib import suppress

from playwright.async_api import CDPSession

_TASKS_PER_TICK = 100
"""After this many tasks in a row the clock moves anyway, so a busy page's timers still run."""


class PageClock:
    """Chromium's virtual time. It moves only when told to, and skips from timer to timer."""

    def __init__(self, session: CDPSession) -> None:
        self.now = 0.0
        """Seconds, as of the last whole step."""
        self._session = session
        self._step_ended = asyncio.Event()
        session.on("Emulation.virtualTimeBudgetExpired", lambda _: self._step_ended.set())

    async def stop(self) -> None:
        await self._session.send("Emulation.setVirtualTimePolicy", {"policy": "pause"})

    async def begin_step(self, seconds: float) -> None:
        self._step_ended.clear()
        await self._set("pauseIfNetworkFetchesPending", budget=seconds * 1000)

    async def force_step(self) -> None:
        """Finishes the step, although Chromium thinks that a reply is awaited."""
        await self._set("advance")

    async def step_ends_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._step_ended.wait(), seconds)
        return self._step_ended.is_set()

    async def _set(self, policy: str, **more: float) -> None:
        await self._session.send(
            "Emulation.setVirtualTimePolicy",
            {"policy": policy, "maxVirtualTimeTaskStarvationCount": _TASKS_PER_TICK, **more},
        )
