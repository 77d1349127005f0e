import logging
from dataclasses import replace
from math import inf

from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.politeness.pace import PaceEvent
from middlewares.base import RunComponent
from proxies.proxy import Proxy

logger = logging.getLogger(__name__)


class AutoThrottle(RunComponent):
    """Stands in for Scrapy's AutoThrottle extension: the same settings, acting on the gate."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._debug = run.crawler.settings.getbool("AUTOTHROTTLE_DEBUG")
        self._fastest: dict[Proxy, float] = {}
        self._last_through_proxy: dict[str, float] = {}

    def observe(self, flight: Flight, event: PaceEvent | None) -> None:
        if event and (latency := self._sites_latency(flight, event.latency)) != event.latency:
            event = replace(event, latency=latency)
        self.run.gates.settle(flight, event)
        if event and self._debug:
            gate, ms = flight.permit.gate, (event.latency or 0) * 1000
            line = "%s | concurrency: %d | spacing: %d ms | latency: %d ms"
            logger.info(line, flight.domain, gate.limit, gate.spacing * 1000, ms)

    def _sites_latency(self, flight: Flight, latency: float | None) -> float | None:
        if latency is None or flight.request.meta.get("autothrottle_dont_adjust_delay"):
            return None
        if (proxy := flight.route.proxy) is None:
            return latency
        # A slow proxy is not a slow site: its best time is its own, and so is a lone bad one.
        fastest = self._fastest[proxy] = min(latency, self._fastest.get(proxy, inf))
        previous = self._last_through_proxy.get(flight.domain, 0)
        self._last_through_proxy[flight.domain] = latency - fastest
        return min(latency - fastest, previous)
