import time
from collections.abc import Mapping

from crawler.client.errors import FetchError, PausedError
from crawler.config.domains import Domains
from crawler.config.schema import Config, DomainOptions
from crawler.db.connection import open_database
from crawler.db.control.orders import read_orders
from crawler.db.control.workers import worker_name
from crawler.db.pools.store import domain_names
from crawler.db.sql.transactions import writing
from crawler.db.write.batch import store_batch
from crawler.fetching.conclude import Conclusion
from crawler.fetching.pacing import Pacer, now
from crawler.fetching.pool_registry import DIRECT, PoolRegistry, Route
from crawler.fetching.proxy_health import count_attempt
from crawler.monitoring.request_log import LogLine, RequestLog
from crawler.monitoring.words import duration
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause, Reason
from crawler.politeness.ticket import Ticket
from crawler.transport.interface import HttpRequest
from crawler.transport.requests_client import RequestsTransport
from proxies.pool import Pool

_pacers: dict[str, Pacer] = {}
"""By domain, for the whole process, whichever Fetcher or thread asks."""


class Sender:
    """Makes a Fetcher's single attempts, by the crawl's rules. A database only `with_pools`."""

    def __init__(self, config: Config, log: RequestLog, *, with_pools: bool) -> None:
        self._config = config
        self._log = log
        self._transport = RequestsTransport(now)
        self._database = database = open_database(config.database) if with_pools else None
        self.domains = Domains(config, domain_names(database) if database else ())
        worker = worker_name("client")
        self._pools = PoolRegistry(database, self.domains, worker, now) if database else None

    def send(
        self, url: str, ticket: Ticket, headers: Mapping[str, str], crawl_delay: float
    ) -> Conclusion:
        domain = self.domains.of_url(url)
        options = ticket.options(self.domains, domain)
        pacer = _pacers.setdefault(domain, Pacer(domain))
        sent = [("User-Agent", options.user_agent), *headers.items()]
        with pacer.lock:
            self._wait_for_turn(domain, pacer.wait(options, crawl_delay), pacer.gate.reason)
            route = self._route(url, domain, ticket, options)
            request = HttpRequest(
                url, sent, route.proxy, options, needs_whole_body=ticket.needs_whole_body
            )
            try:
                transfer = self._transport.send(request)
            finally:
                route.release()
            conclusion = pacer.conclude(request, ticket, route, transfer)
        self._log.write(
            LogLine.of_attempt(conclusion.record, conclusion.attempt.gate.last_ended_at)
        )
        if self._database:
            records = [conclusion.record, *count_attempt(conclusion)]
            with writing(self._database) as connection:
                store_batch(connection, records)
        return conclusion

    def pool_of(self, domain: str) -> Pool | None:
        return self._pools.of(domain) if self._pools else None

    def close(self) -> None:
        self._transport.close()
        if self._database:
            self._database.dispose()

    def _wait_for_turn(self, domain: str, wait: float, reason: Reason | None) -> None:
        if wait > self._config.max_wait:
            raise FetchError(
                f"{domain} may not be asked for {duration(wait)}, which is longer than "
                f"max_wait ({reason or 'its delay'})"
            )
        if wait > 0:
            time.sleep(wait)
        if self._database and (name := read_orders(self._database).paused_as(domain)):
            raise PausedError(f"{name} is {OPERATORS_PAUSE}: run `treadlight resume {name}`")

    def _route(self, url: str, domain: str, ticket: Ticket, options: DomainOptions) -> Route:
        pool = None
        if self._pools:
            self._pools.refresh()
            pool = self._pools.for_request(url, ticket)
        if pool is None and not options.require_proxy:
            return DIRECT
        standing = pool.pick(now(), ticket.wishes(() if options.sticky else None)) if pool else None
        if standing is None:
            why = "its pool is empty, or each proxy is benched, disabled or out of budget"
            raise FetchError(f"{domain} has {Reason(Cause.NO_PROXY, (why,))}")
        return Route(standing.proxy, pool, standing)
