import asyncio
import logging
import time
from collections import deque
from threading import Thread

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.errors import ServiceUnavailable
from crawler.monitoring.alerts.remit import CheckingWorker
from crawler.monitoring.alerts.watchdog import Watchdog
from crawler.sleeper import Sleeper

logger = logging.getLogger(__name__)

_REST_PER_SECOND_OF_WORK = 300
_LONGEST_REST = 900.0
_WAIT_AT_END = 3.0
_POLL = 0.1


class Alerting:
    """Checks for alerts during a crawl, without ever holding it up or failing it."""

    def __init__(self, domains: Domains, database: Engine, configs: WorkerConfigs) -> None:
        self._configs = configs
        self._domains = domains
        self._database = database
        self._sleeper = Sleeper()
        self._is_on = False
        self._thread: Thread | None = None
        self._took = deque([0.0, 0.0], maxlen=2)
        """Of the last two checks. One alone may be slow only because it met a lock."""

    async def keep_checking(self) -> None:
        """A large database is checked less often, so that an idle watch stays idle."""
        self._is_on = True
        while True:
            rest = min(min(self._took) * _REST_PER_SECOND_OF_WORK, _LONGEST_REST)
            await self._sleeper.sleep(max(rest, self._domains.config.alerts.check_every))
            while self._thread and self._thread.is_alive():
                await asyncio.sleep(_POLL)
            self._thread = self._start()

    def check_soon(self) -> None:
        self._sleeper.wake()

    async def check_at_end(self) -> None:
        """What is not sent in time is left for the next check, whoever makes it."""
        if self._is_on:
            deadline = time.monotonic() + _WAIT_AT_END
            for thread in filter(None, (self._start(), self._thread)):
                await asyncio.to_thread(thread.join, max(deadline - time.monotonic(), 0))

    def _start(self) -> Thread:
        # A daemon, unlike the loop's own threads, cannot keep the process from exiting.
        thread = Thread(target=self._check, name="alerts", daemon=True)
        thread.start()
        return thread

    def _check(self) -> None:
        try:
            started, checker = (
                time.monotonic(),
                CheckingWorker(self._configs.job.worker, self._configs.digest),
            )
            watchdog = Watchdog(self._domains.config, self._database, checker=checker)
            watchdog.evaluate()
            self._took.append(time.monotonic() - started)
            watchdog.deliver()
        except ServiceUnavailable:
            pass  # The writer reports outages.
        except Exception:
            logger.exception("Alerts could not be checked")
