import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from math import inf

from sqlalchemy import Engine

from crawler.db import schedule
from crawler.db.schedule import Outlook
from crawler.engine.background.clock_steps import LOOK_FOR_STEPS_EVERY, Sweeps
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census, Frontier
from crawler.recrawl.looks import DOMAINS_PER_LOOK, soonest_look
from crawler.recrawl.revisits import Revisits
from crawler.sleeper import Sleeper
from crawler.times import is_open

_RETRY_EVERY = 1.0


@dataclass
class Watch:
    """`-a watch=1`: stays up, and queues each page when it falls due. Every worker runs one."""

    frontier: Frontier
    database: Engine
    revisits: Revisits
    on_round: Callable[[str, int], None]
    _sleeper: Sleeper = field(default_factory=Sleeper)
    _edited: set[str] = field(default_factory=set)
    _next_rounds: dict[str, float] = field(default_factory=dict)
    """On the steady clock. The looks are on the wall clock, as due times are."""

    async def keep(self) -> None:
        looks, sweeps = self._plan({}), Sweeps(self.frontier)
        while True:
            wait = looks[0][0] - self.frontier.wall() if looks else inf
            if await self._sleeper.sleep(min(wait, LOOK_FOR_STEPS_EVERY)):
                looks = self._plan({domain: at for at, domain in looks})
            await self.revisits.prepare()
            if sweeps.is_due():
                looks = [(0, domain) for domain in sorted(domain for _, domain in looks)]
                with suppress(ServiceUnavailable):
                    await self.revisits.bring_misdated_forward(self.revisits.scheduled)
                    sweeps.done()
            now, domains = self.frontier.wall(), list[str]()
            while looks and looks[0][0] <= now and len(domains) < DOMAINS_PER_LOOK:
                domains.append(heappop(looks)[1])
            if not domains:
                continue
            next_looks = dict.fromkeys(domains, now + _RETRY_EVERY)
            with suppress(ServiceUnavailable):  # The writer and the frontier report outages.
                next_looks = await self._look_at(domains, now)
            for domain, at in next_looks.items():
                heappush(looks, (at, domain))

    def look_again(self, domains: set[str]) -> None:
        """An edit has added or removed them, or has changed their due times."""
        self._edited |= domains
        self._sleeper.wake()

    def _plan(self, earlier: dict[str, float]) -> list[tuple[float, str]]:
        """A heap of the times at which to look at each domain."""
        now, looks = self.frontier.now(), []
        for domain in self.revisits.scheduled:
            round_at = now + self.revisits.least_interval(domain)
            if domain not in earlier or round_at < self._next_rounds[domain]:
                self._next_rounds[domain] = round_at
            looks.append((0 if domain in self._edited else earlier.get(domain, 0), domain))
        self._edited.clear()
        heapify(looks)
        return looks

    async def _look_at(self, domains: list[str], now: float) -> dict[str, float]:
        outlooks = await asyncio.to_thread(schedule.outlooks, self.database, domains, now)
        census = await self.frontier.census() if any(o.claimed for o in outlooks.values()) else {}
        next_looks = {}
        for domain, outlook in outlooks.items():
            next_looks[domain] = await self._queue_due(domain, outlook, census.get(domain), now)
            self._start_round_if_due(domain)
        return next_looks

    async def _queue_due(
        self, domain: str, outlook: Outlook, census: Census | None, now: float
    ) -> float:
        """Returns when to look again."""
        least = self.revisits.least_interval(domain)
        soonest = soonest_look(now, least)
        # More claims than requests: the oldest have failed, or were lost with a worker.
        lost = max(0, outlook.claimed - (census.unfinished if census else 0))
        if lost or (outlook.next_at is not None and outlook.next_at <= now):
            pages = await asyncio.to_thread(
                schedule.claim_due, self.database, domain, now, now + least, lost
            )
            await self.revisits.queue_claimed(domain, pages, now)
            return now if len(pages) >= schedule.BATCH else soonest
        # A page stored after this look is not due for a whole interval.
        return max(soonest, min(outlook.next_at or now + least, now + least / 2))

    def _start_round_if_due(self, domain: str) -> None:
        now, least = self.frontier.now(), self.revisits.least_interval(domain)
        hours = self.revisits.domains.options(domain).hours
        if now >= self._next_rounds[domain] and is_open(hours, self.frontier.wall()):
            self._next_rounds[domain] = max(self._next_rounds[domain] + least, now + least / 2)
            self.frontier.revive(domain)
            self.on_round(domain, int(now // least))
