import asyncio
import logging
from contextlib import suppress

from sqlalchemy import Engine

from crawler.db.control.orders import read_orders
from crawler.engine.dispatch.gates import Gates
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Frontier
from crawler.politeness.reasons import OPERATORS_PAUSE
from crawler.urls import host_and_parents, host_of

logger = logging.getLogger(__name__)

READ_ORDERS_EVERY = 2.0


class OperatorOrders:
    """Carries out an operator's orders to pause and resume domains, from the database."""

    def __init__(self, database: Engine, frontier: Frontier, gates: Gates, max_wait: float) -> None:
        self._database = database
        self._frontier = frontier
        self._gates = gates
        self._max_wait = max_wait
        self._orders = read_orders(database)
        self._waited_for = set(self._orders.paused)
        self._subdomains_held: set[str] = set()

    def closes(self, domain: str) -> bool:
        """Shuts the gate if the domain is paused. Asked of every permit, so nothing slips by."""
        paused = self._orders.paused_as(domain)
        if paused in self._waited_for:
            self._gates.halt(domain, OPERATORS_PAUSE)
        elif paused:
            # Paused during this run, so a resume may follow: worth waiting for, once.
            self._waited_for.add(paused)
            self._gates.rest(domain, self._frontier.now() + self._max_wait * 0.99, OPERATORS_PAUSE)
        return paused is not None

    def has_paused(self, url: str) -> bool:
        """Whether the URL's host is paused, as a subdomain may be behind a gate that is open."""
        paused = self._orders.paused and self._orders.paused_as(host_of(url))
        if paused and paused not in self._subdomains_held:
            self._subdomains_held.add(paused)
            logger.warning("%s is %s: its pages wait for `resume`", paused, OPERATORS_PAUSE)
        return bool(paused)

    async def follow_database(self) -> None:
        while True:
            await asyncio.sleep(READ_ORDERS_EVERY)
            with suppress(ServiceUnavailable):  # The writer reports outages.
                before = self._orders
                self._orders = await asyncio.to_thread(read_orders, self._database)
                resumed = {
                    name for name, _ in self._orders.resumed_at.items() - before.resumed_at.items()
                }
                if resumed := resumed | (before.paused - self._orders.paused):
                    await self._reopen(resumed)

    async def _reopen(self, resumed: set[str]) -> None:
        self._waited_for -= resumed
        for name in resumed & self._subdomains_held:
            self._frontier.revive(self._gates.domains.of_host(name))
        self._subdomains_held -= resumed
        for domain in await self._frontier.census():
            if not resumed.isdisjoint(host_and_parents(domain)):
                self._gates.lift(domain)
