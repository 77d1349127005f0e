"""A Fetcher's attempts: each one by itself, and their retries."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from crawler.client.errors import FetchError, HaltError, PausedError
from crawler.config.domains import Domains
from crawler.config.schema import Config, DomainOptions
from crawler.db.control.orders import read_orders
from crawler.db.control.workers import worker_name
from crawler.db.pools.known import open_for_requests, review_pools
from crawler.db.pools.store import domain_names
from crawler.db.sql.transactions import writing
from crawler.db.write.batch import store_batch
from crawler.fetching import robots_steps
from crawler.fetching.conclude import Conclusion
from crawler.fetching.own_headers import own_headers
from crawler.fetching.pacing import Pacer, now, skew, wall
from crawler.fetching.pool_registry import DIRECT, PoolRegistry, Route
from crawler.fetching.proxy_health import count_attempt
from crawler.fetching.signing import signature_headers
from crawler.monitoring.request_log import Logger, LogLine, RequestLog
from crawler.monitoring.words import duration
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause, Reason
from crawler.politeness.retry import RETRIES, Fate
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Judgement, Verdict
from crawler.politeness.visiting_hours import closed
from crawler.robots.rules import Availability, KnownRules, Rules
from crawler.transport.interface import HttpRequest, Transfer
from crawler.transport.requests_client import RequestsTransport
from crawler.transport.shortage import RETRY_AFTER, Shortage
from crawler.urls import host_of, origin_of, without_credentials
from proxies.pool import Pool

SERVER_ERRORS_TO_HALT = 3
PROXY_ERRORS_TO_GIVE_UP = 30
_pacers: dict[str, Pacer] = {}
"""By domain, for the whole process, whichever Fetcher or thread asks."""


class FetcherSender:
    """Makes a Fetcher's single attempts, by the crawl's rules. A database only `with_pools`."""

    def __init__(self, config: Config, log: RequestLog, *, with_pools: bool) -> None:
        self._config = config
        self._log = log
        self._transport = RequestsTransport(now)
        self._database = database = open_for_requests(config) if with_pools else None
        self.domains = Domains(config, domain_names(database) if database else ())
        worker = worker_name("client")
        self._pools = PoolRegistry(database, self.domains, worker, now, skew) if database else None
        if database and self._pools:
            self._pools.on_read = partial(review_pools, config, database)

    def send(
        self,
        url: str,
        ticket: Ticket,
        headers: Mapping[str, str],
        crawl_delay: float,
        rules: Rules | None,
    ) -> Conclusion:
        domain = self.domains.of_url(url)
        options = ticket.options(self.domains, domain)
        pacer = _pacers.setdefault(domain, Pacer(domain))
        with pacer.lock:
            self._wait(domain, pacer.wait(options, crawl_delay), pacer.gate.reason)
            if closure := closed(options, rules, wall()):
                self._wait(domain, closure.until - wall(), closure.reason)
            self._check_orders(url)
            route = self._route(url, domain, ticket, options)
            added = own_headers(self.domains, url) | signature_headers(options, url)
            sent = [("User-Agent", options.user_agent), *headers.items(), *added.items()]
            request = HttpRequest(
                url, sent, route.proxy, options, needs_whole_body=ticket.needs_whole_body
            )
            try:
                transfer = self._transfer(request)
            finally:
                route.release()
            conclusion = pacer.conclude(request, ticket, route, transfer)
        self._log.write(LogLine.of_attempt(conclusion.record, conclusion.attempt.gap))
        if self._database:
            records = [conclusion.record, *count_attempt(conclusion)]
            with writing(self._database) as connection:
                store_batch(connection, records)
        return conclusion

    def pool_of(self, url: str) -> Pool | None:
        if self._pools is None:
            return None
        return self._pools.loaded(partial(self._pools.of_host, host_of(url)))

    def close(self) -> None:
        self._transport.close()
        if self._database:
            self._database.dispose()

    def _transfer(self, request: HttpRequest) -> Transfer:
        deadline = now() + self._config.max_wait
        while True:
            try:
                return self._transport.send(request)
            except Shortage as shortage:
                if now() > deadline:
                    raise FetchError(str(shortage)) from None
            time.sleep(RETRY_AFTER)

    def _wait(self, domain: str, wait: float, reason: Reason | None) -> None:
        if wait > self._config.max_wait:
            raise FetchError(
                f"{domain} is paused for {duration(wait)}, which is longer than "
                f"max_wait ({reason or 'its delay'})"
            )
        if wait > 0:
            time.sleep(wait)

    def _check_orders(self, url: str) -> None:
        if self._database and (name := read_orders(self._database).paused_as(host_of(url))):
            raise PausedError(f"{name} is {OPERATORS_PAUSE}: run `treadlight resume {name}`")

    def _route(self, url: str, domain: str, ticket: Ticket, options: DomainOptions) -> Route:
        pool = None
        if self._pools:
            self._pools.refresh()
            pool = self._pools.loaded(partial(self._pools.for_request, url, ticket))
        if pool is None and not self.domains.options(domain).require_proxy:
            return DIRECT
        wishes = ticket.wishes(() if options.sticky else None)
        while pool:
            if standing := pool.pick(now(), wishes):
                return Route(standing.proxy, pool, standing)
            waiting = [s for s in pool.made.values() if s.trial_at is None]
            waiting = [s for s in waiting if s.spent_until <= now() < s.waits_until]
            if not waiting:
                break
            first = min(waiting, key=lambda each: each.waits_until)
            self._wait(domain, first.waits_until - now(), Reason(Cause.NO_PROXY, (first.trouble,)))
        why = "its pool is empty, or each proxy is benched, disabled or out of budget"
        if pool and (said := pool.usual_trouble):
            why += f" ({said})"
        raise FetchError(f"{domain} has {Reason(Cause.NO_PROXY, (why,))}")


class Visits:
    """A Fetcher's retries and robots.txt. It gives up sooner than a crawl: a caller is waiting."""

    def __init__(self, sender: FetcherSender, logger: Logger) -> None:
        self._sender = sender
        self._domains = sender.domains
        self._logger = logger
        self._robots = KnownRules(now())
        self._server_errors = Counter[str]()

    def ask(self, url: str, ticket: Ticket, headers: Mapping[str, str]) -> Conclusion:
        """Raises FetchError at a challenge, or when the retries run out."""
        domain = self._domains.of_url(url)
        rules = self._known_rules(domain, url)
        to_prove = robots_steps.proxy_to_prove(rules, self._sender.pool_of(url))
        ticket = replace(ticket, keep_proxy=to_prove or ticket.keep_proxy)
        retries = self._domains.options(domain).max_retries
        conclusion = self._retrying(url, ticket, headers, retries, rules)
        if revised := robots_steps.after_page(rules, conclusion):
            self._robots.write(domain, origin_of(url), revised)
        return conclusion

    def rules_for(self, url: str) -> Rules:
        domain, origin = self._domains.of_url(url), origin_of(url)
        options = self._domains.options(domain)
        rules = self._known_rules(domain, url)
        if rules is None:
            may_waive = options.robots_unreachable == "allow"
            try:
                rules = self._fetch_rules(domain, origin, 0 if may_waive else options.max_retries)
            except FetchError as error:
                if not may_waive or isinstance(error, PausedError):
                    raise
                self._logger.warning("%s; going on, as robots_unreachable is allow", error)
                self._server_errors.pop(domain, None)
                rules = Rules("", now(), Availability.WAIVED)
            self._robots.write(domain, origin, rules)
        return rules

    def _known_rules(self, domain: str, url: str) -> Rules | None:
        cooldown = self._domains.options(domain).halt_cooldown
        rules = self._robots.current(domain, origin_of(url), now(), cooldown)
        return robots_steps.unless_overturned(rules, self._sender.pool_of(url))

    def _fetch_rules(self, domain: str, origin: str, retries: int) -> Rules:
        step: robots_steps.RobotsRequest | Rules | None = robots_steps.first_step(origin, domain)
        previous = self._robots.latest(domain, origin)
        while isinstance(step, robots_steps.RobotsRequest):
            conclusion = self._retrying(step.url, step.ticket, {}, retries)
            attempt = conclusion.attempt
            asked = replace(step, ticket=conclusion.decision.ticket)
            step = robots_steps.next_step(
                asked, attempt.transfer, conclusion.judgement, attempt.route, previous
            )
        assert step
        return step

    def _retrying(
        self,
        url: str,
        ticket: Ticket,
        headers: Mapping[str, str],
        retries: int,
        rules: Rules | None = None,
    ) -> Conclusion:
        domain, shown = self._domains.of_url(url), without_credentials(url)
        agent = self._domains.options(domain).user_agent
        crawl_delay = self._robots.crawl_delay(domain, agent, now())
        while True:
            conclusion = self._sender.send(url, ticket, headers, crawl_delay, rules)
            judgement, decision = conclusion.judgement, conclusion.decision
            if judgement.verdict is Verdict.CHALLENGE:
                raise FetchError(f"{shown} is a challenge ({judgement.reason})", judgement.status)
            self._count_toward_halt(domain, judgement)
            if decision.fate is Fate.DONE:
                return conclusion
            ticket = decision.ticket
            if (
                decision.fate not in RETRIES
                or ticket.server_errors + ticket.refusals > retries
                or ticket.proxy_errors >= PROXY_ERRORS_TO_GIVE_UP
            ):
                reason = decision.reason or judgement.reason
                raise FetchError(f"gave up on {shown}: {reason}", judgement.status)
            time.sleep(decision.wait)

    def _count_toward_halt(self, domain: str, judgement: Judgement) -> None:
        if judgement.verdict is Verdict.PROXY_ERROR or judgement.gateway or not judgement.status:
            return
        errors = self._server_errors[domain] + 1 if judgement.status >= 500 else 0
        self._server_errors[domain] = errors
        if errors >= SERVER_ERRORS_TO_HALT:
            raise HaltError(f"{domain} answered {errors} server errors in a row", judgement.status)
