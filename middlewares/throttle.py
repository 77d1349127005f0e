"""Takes the place of Scrapy's AutoThrottle: the same settings, acting on the domain's gate."""

import logging
from math import inf

from crawler.engine.flight import Flight, Transfer
from crawler.engine.run import Run
from crawler.politeness.pace import PaceEvent
from crawler.politeness.verdict import REFUSALS, Judgement, Verdict
from middlewares.base import RunComponent
from proxies.proxy import Proxy

logger = logging.getLogger(__name__)


class AutoThrottle(RunComponent):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._debug = run.crawler.settings.getbool("AUTOTHROTTLE_DEBUG")
        self._fastest: dict[Proxy, float] = {}
        self._last_through_proxy: dict[str, float] = {}

    def observe(self, flight: Flight, transfer: Transfer, judgement: Judgement) -> None:
        """Return the flight's permit, together with what its verdict means for the gate."""
        if not judgement.reached_site:
            self.run.gates.return_free(flight)
            return
        event = PaceEvent(
            judgement,
            flight.permit.granted_at,
            transfer.sent_at or transfer.started_at,
            transfer.ended_at,
            self._sites_latency(flight, transfer, judgement),
            _is_news(flight, judgement),
            _is_urls_fault(flight),
        )
        self.run.gates.settle(flight, event)
        if self._debug:
            gate = flight.permit.gate
            logger.info(
                "%s | concurrency: %d | spacing: %d ms | latency: %d ms",
                *(flight.domain, gate.limit, gate.spacing * 1000, (event.latency or 0) * 1000),
            )

    def _sites_latency(
        self, flight: Flight, transfer: Transfer, judgement: Judgement
    ) -> float | None:
        latency = transfer.latency
        exempt = flight.request.meta.get("autothrottle_dont_adjust_delay")
        if latency is None or exempt or judgement.verdict is Verdict.PROXY_ERROR:
            return None
        if flight.proxy is None:
            return latency
        # A slow proxy is not a slow site: its best time is its own, and so is a lone bad one.
        fastest = self._fastest[flight.proxy] = min(latency, self._fastest.get(flight.proxy, inf))
        previous = self._last_through_proxy.get(flight.domain, 0)
        self._last_through_proxy[flight.domain] = latency - fastest
        return min(latency - fastest, previous)


def _is_news(flight: Flight, judgement: Judgement) -> bool:
    if judgement.verdict in REFUSALS:
        proxy_failed_before = flight.standing and flight.standing.failures_in_a_row
        return not (flight.ticket.refusals or flight.ticket.refused_before or proxy_failed_before)
    return not flight.ticket.counted_toward_halt and not flight.ticket.robots_of


def _is_urls_fault(flight: Flight) -> bool:
    ticket, successes = flight.ticket, flight.permit.gate.successes
    return ticket.refusals > 0 and ticket.successes_at_first_failure != successes
