"""Waits out an outage, for work that can be neither skipped nor left to a later look."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from math import inf
from typing import TypeVar

from crawler.errors import ServiceUnavailable

_RETRY_EVERY = 1.0

Result = TypeVar("Result")


async def despite_outage(work: Callable[[], Awaitable[Result]], *, max_wait: float = inf) -> Result:
    """Repeats `work` while it raises ServiceUnavailable, for `max_wait` from the first time."""
    deadline = inf
    while True:
        try:
            return await work()
        except ServiceUnavailable:
            deadline = min(deadline, time.monotonic() + max_wait)
            if time.monotonic() >= deadline:
                raise
        await asyncio.sleep(_RETRY_EVERY)
