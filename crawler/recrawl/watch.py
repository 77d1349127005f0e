"""`-a watch=1`: stays up, and queues each page when it falls due. Every worker runs one."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from heapq import heappop, heappush

from crawler.db import schedule
from crawler.db.schedule import Outlook
from crawler.engine.run import Run
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census
from crawler.recrawl.revisits import Revisits

# A domain's due pages are gathered for a sixtieth of its interval, so that many domains stay cheap.
_GATHERING = 1 / 60
_SHORTEST_GATHERING = 0.1
_DOMAINS_PER_LOOK = 200
_RETRY_EVERY = 1.0


class Watch:
    def __init__(self, run: Run, revisits: Revisits, on_round: Callable[[str, int], None]) -> None:
        """`on_round` gets a domain and a number, once per interval; all workers get the same."""
        self._run = run
        self._revisits = revisits
        self._on_round = on_round
        self._looks = [(0.0, domain) for domain in sorted(revisits.intervals)]
        self._next_rounds = {
            d: run.frontier.now() + own.min for d, own in revisits.intervals.items()
        }

    async def keep(self) -> None:
        while self._looks:
            await asyncio.sleep(self._looks[0][0] - self._run.frontier.now())
            await self._revisits.prepare()
            now, domains = self._run.frontier.now(), list[str]()
            while self._looks and self._looks[0][0] <= now and len(domains) < _DOMAINS_PER_LOOK:
                domains.append(heappop(self._looks)[1])
            next_looks = dict.fromkeys(domains, now + _RETRY_EVERY)
            with suppress(ServiceUnavailable):  # The writer and the frontier report outages.
                next_looks = await self._look_at(domains, now)
            for domain, at in next_looks.items():
                heappush(self._looks, (at, domain))

    async def _look_at(self, domains: list[str], now: float) -> dict[str, float]:
        run = self._run
        outlooks = await asyncio.to_thread(schedule.outlooks, run.database, domains, now)
        census = await run.frontier.census() if any(o.claimed for o in outlooks.values()) else {}
        next_looks = {}
        for domain, outlook in outlooks.items():
            next_looks[domain] = await self._queue_due(domain, outlook, census.get(domain), now)
            self._start_round_if_due(domain, now)
        return next_looks

    async def _queue_due(
        self, domain: str, outlook: Outlook, census: Census | None, now: float
    ) -> float:
        """Returns when to look again."""
        least = self._revisits.intervals[domain].min
        soonest = now + max(least * _GATHERING, _SHORTEST_GATHERING)
        # More claims than requests: the oldest have failed, or were lost with a worker.
        lost = max(0, outlook.claimed - (census.unfinished if census else 0))
        if lost or (outlook.next_at is not None and outlook.next_at <= now):
            claim = (self._run.database, domain, now, now + least, lost)
            pages = await asyncio.to_thread(schedule.claim_due, *claim)
            self._revisits.queue_claimed(domain, pages)
            return now if len(pages) >= schedule.BATCH else soonest
        # A page stored after this look is not due for a whole interval.
        return max(soonest, min(outlook.next_at or now + least, now + least / 2))

    def _start_round_if_due(self, domain: str, now: float) -> None:
        least = self._revisits.intervals[domain].min
        if now >= self._next_rounds[domain]:
            self._next_rounds[domain] = max(self._next_rounds[domain] + least, now + least / 2)
            self._run.frontier.revive(domain)
            self._on_round(domain, int(now // least))
