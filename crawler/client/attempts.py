"""One attempt, by the crawl's rules: its permit, its proxy, its verdict, its record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from crawler.client.errors import FetchError, PausedError
from crawler.client.pacing import now, pacer_of
from crawler.config.domains import Domains
from crawler.config.schema import Config, DomainOptions
from crawler.db.connection import open_database
from crawler.db.control.orders import read_orders
from crawler.db.control.workers import worker_name
from crawler.db.pools.store import domain_names
from crawler.db.sql.transactions import writing
from crawler.db.write.batch import store_batch
from crawler.db.write.records import AttemptRecord, Record
from crawler.fetching.conclude import judge_reply
from crawler.fetching.pool_registry import PoolRegistry
from crawler.fetching.proxy_health import count_attempt
from crawler.monitoring.request_log import LogLine, RequestLog
from crawler.politeness.blame import Blame, blame_in_pool
from crawler.politeness.pace import PaceEvent
from crawler.politeness.reasons import OPERATORS_PAUSE, Cause, Reason
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import Judgement, judge_failure
from crawler.robots.rules import MAX_ROBOTS_BYTES
from crawler.transport.requests_client import Reply, Transport
from crawler.urls import host_and_parents, without_credentials
from proxies.pool import Pool
from proxies.standing import Standing


@dataclass(frozen=True, slots=True)
class Attempt:
    reply: Reply
    blame: Blame
    proxy_id: int | None
    ended_at: float


class Attempts:
    def __init__(self, config: Config, log: RequestLog, *, with_pools: bool) -> None:
        self._config = config
        self._log = log
        self._worker = worker_name("client")
        self._transport = Transport()
        self._database = database = open_database(config.database) if with_pools else None
        self.domains = Domains(config, domain_names(database) if database else ())
        self._pools = PoolRegistry(database, self.domains, self._worker, now) if database else None

    def make(
        self, url: str, ticket: Ticket, headers: Mapping[str, str], crawl_delay: float
    ) -> Attempt:
        domain = self.domains.of_url(url)
        options, pacer = self.domains.options(ticket.robots_domain or domain), pacer_of(domain)
        limit = MAX_ROBOTS_BYTES if ticket.robots_of else options.max_body_size
        with pacer.permit(options, crawl_delay, self._config.max_wait):
            self._check_not_paused(domain)
            pool, standing = self._pick(domain, ticket, options)
            proxy = standing.proxy if standing else None
            previous, sent_at = pacer.gate.last_ended_at, now()
            try:
                reply = self._transport.get(url, headers, proxy, options, limit)
            finally:
                if pool and standing:
                    pool.release(standing)
            ended_at = now()
            judgement = _judge(url, reply, None if ticket.robots_of else options, bool(standing))
            tried = replace(ticket, tries=ticket.tries + 1)
            if pool and standing:
                blame = blame_in_pool(
                    judgement, tried, pool, standing, now(), is_sticky=options.sticky
                )
            else:
                blame = Blame(judgement, tried)
            if judgement.reached_site:
                event = PaceEvent(
                    blame.judgement, sent_at, sent_at, ended_at, is_news=not ticket.refusals
                )
                pacer.observe(event, options)
        record = AttemptRecord(
            url=without_credentials(url),
            domain=domain,
            at=sent_at,
            worker=self._worker,
            proxy=proxy.address if proxy else None,
            proxy_id=proxy.id if proxy else None,
            try_number=blame.ticket.tries,
            status=judgement.status,
            verdict=blame.judgement.verdict.value,
            error=judgement.reason,
            ms=round((ended_at - sent_at) * 1000),
            bytes=len(reply.body),
        )
        self._log.write(LogLine.of_attempt(record, previous))
        self._store(record, blame, pool, standing)
        return Attempt(reply, blame, record.proxy_id, ended_at)

    def pool_of(self, domain: str) -> Pool | None:
        return self._pools.of(domain) if self._pools else None

    def close(self) -> None:
        self._transport.close()
        if self._database:
            self._database.dispose()

    def _check_not_paused(self, domain: str) -> None:
        paused = read_orders(self._database).paused if self._database else set()
        if name := next((each for each in host_and_parents(domain) if each in paused), None):
            raise PausedError(f"{name} is {OPERATORS_PAUSE}: run `treadlight resume {name}`")

    def _pick(
        self, domain: str, ticket: Ticket, options: DomainOptions
    ) -> tuple[Pool | None, Standing | None]:
        pool = None
        if self._pools:
            self._pools.refresh()
            pool = self._pools.of(domain)
            if ticket.robots_domain and not (pool and pool.standings):
                pool = self._pools.of(ticket.robots_domain) or pool  # robots.txt was redirected.
        if pool is None and not options.require_proxy:
            return None, None
        standing = pool.pick(now(), ticket.wishes(() if options.sticky else None)) if pool else None
        if standing is None:
            why = "its pool is empty, or each proxy is benched, disabled or out of budget"
            raise FetchError(f"{domain} has {Reason(Cause.NO_PROXY, (why,))}")
        return pool, standing

    def _store(
        self, record: AttemptRecord, blame: Blame, pool: Pool | None, standing: Standing | None
    ) -> None:
        records: list[Record] = [record]
        if pool and standing:
            records += count_attempt(
                pool,
                standing,
                blame,
                domain=record.domain,
                now=now(),
                ms=record.ms,
                size=record.bytes,
            )
        if self._database:
            with writing(self._database) as connection:
                store_batch(connection, records)


def _judge(url: str, reply: Reply, markers: DomainOptions | None, proxied: bool) -> Judgement:
    if reply.breakdown:
        return judge_failure(*reply.breakdown)
    return judge_reply(
        url, reply.status, reply.headers, reply.body, markers, proxied=proxied, now=now()
    )
