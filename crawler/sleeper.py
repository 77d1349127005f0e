import asyncio
from contextlib import suppress


class Sleeper:
    """The pause in a background task's loop, which news may cut short."""

    def __init__(self) -> None:
        self._woken = asyncio.Event()

    def wake(self) -> None:
        """Ends the sleep that is under way, or else the next."""
        self._woken.set()

    async def sleep(self, seconds: float | None) -> bool:
        """With None, until it is woken. Returns whether it was."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        was_woken = self._woken.is_set()
        self._woken.clear()
        return was_woken
