"""A page's own clock, which stands still while the page waits for a reply."""

import asyncio
from contextlib import suppress

from playwright.async_api import CDPSession

_TASKS_PER_TICK = 100
"""After this many tasks in a row the clock moves anyway, so a busy page's timers still run."""


class PageClock:
    """Chromium's virtual time. It moves only in the steps it is given, from timer to timer."""

    def __init__(self, session: CDPSession) -> None:
        self._session = session
        self._step_ended = asyncio.Event()
        session.on("Emulation.virtualTimeBudgetExpired", lambda _: self._step_ended.set())

    async def stop(self) -> None:
        await self._session.send("Emulation.setVirtualTimePolicy", {"policy": "pause"})

    async def begin_step(self, seconds: float, *, waits_for_replies: bool) -> None:
        self._step_ended.clear()
        policy = "pauseIfNetworkFetchesPending" if waits_for_replies else "advance"
        await self._set(policy, budget=seconds * 1000)

    async def stop_waiting(self) -> None:
        """For the rest of a step that is held up. After a step, the clock would run without end."""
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
