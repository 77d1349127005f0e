"""Sends price events while a crawl runs, and before it exits."""

import asyncio
import time

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.monitoring.alerts.price_alerts import PriceAlerts

_WAIT_AT_END = 120.0
_WAIT_WHEN_STOPPED = 3.0
_WAIT_FOR_LAST_MESSAGE = 2.0
_POLL = 0.01


class PriceEventSending:
    """A crawl's `PriceAlerts`. A one-off command never starts it."""

    def __init__(self, domains: Domains, database: Engine, *, watching: bool) -> None:
        # A run from cron visits every listed URL, so yesterday's price need not stand in.
        since = 0 if watching else time.time()
        self._alerts = PriceAlerts(
            database, lambda: domains.config.alerts.rules, visited_since=since
        )

    def start(self) -> None:
        self._alerts.start()

    async def finish(self, reason: str) -> None:
        if self._alerts.is_busy:
            self._alerts.finish()
            wait = _WAIT_WHEN_STOPPED if reason == "shutdown" else _WAIT_AT_END
            deadline = time.monotonic() + wait
            while self._alerts.is_busy and time.monotonic() < deadline:
                await asyncio.sleep(_POLL)
            await asyncio.to_thread(self._alerts.stop, _WAIT_FOR_LAST_MESSAGE)
