"""Traffic and cost over a period, with a monthly projection and what the figures leave out."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Self

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.pools.reports import ShownProxy, cost_of, shown_proxies
from crawler.db.read.traffic import Sent, first_kept_at, sent_since
from crawler.errors import BadInput
from crawler.monitoring.words import duration, size

MONTH = timedelta(days=30)
_DAY = timedelta(days=1)


class Way(StrEnum):
    """How requests went."""

    POOL = "pool"
    REMOVED = "removed"
    """By a proxy that has been deleted since, and its price with it."""
    UNPOOLED = "unpooled"
    """By a spider's own proxy, or the environment's."""
    DIRECT = "direct"


_WHY_UNPRICED = {
    Way.POOL: "proxies with no price; import them again with --price-per-gb",
    Way.REMOVED: "proxies that have been removed, with their prices",
    Way.UNPOOLED: "a spider's or the environment's proxies, which have no price",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    """Requests, bytes and cost, and the last two for 30 days at the same rate."""

    request_count: int
    answer_count: int
    """Those that were neither refused nor an error."""
    bytes: int
    unpriced_bytes: int
    """Those through a proxy whose price is unknown. `cost` leaves them out."""
    cost: float | None
    """None if no proxy that was used has a price."""
    monthly_bytes: int
    monthly_cost: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class TrafficLine(Figures):
    """The figures of one domain by one way."""

    domain: str | None
    """None for an unused proxy that is in no pool."""
    way: Way
    id: int | None
    proxy: str | None
    login: str | None
    provider: str | None
    price_per_gb: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class TrafficReport:
    """What was sent from `since` until `until`, at the prices that the proxies have now."""

    since: datetime
    until: datetime
    counted_since: datetime
    """Later than `since` if the attempts that are kept begin later."""
    basis: timedelta
    """The time that the projection takes the traffic to stand for."""
    retention: float
    lines: list[TrafficLine]

    @classmethod
    def read(
        cls,
        engine: Engine,
        config: Config,
        *,
        since: datetime,
        now: datetime,
        domains: Sequence[str] = (),
    ) -> Self:
        """A subdomain stands for the domain whose gate it shares, as attempts name only that."""
        if since >= now:
            raise BadInput("the period must begin in the past")
        known = Domains(config)
        gates = sorted(set(map(known.of_host, domains)))
        counted_since = max(since, min(first_kept_at(engine, gates) or since, now))
        proxies, sent = shown_proxies(engine), sent_since(engine, since, gates)
        # A first crawl's few seconds stand for a whole round.
        one_round = max(map(known.least_interval, {each.domain for each in sent}), default=1)
        basis = max(now - counted_since, min(now - since, timedelta(seconds=one_round)))
        scale = MONTH / basis
        lines = [_line(each, proxies.get(each.proxy_id or 0), scale) for each in sent]
        return cls(
            since=since,
            until=now,
            counted_since=counted_since,
            basis=basis,
            retention=config.attempts_retention,
            lines=sorted(lines, key=lambda line: (line.domain, line.id or 0, line.proxy or "")),
        )

    @property
    def total(self) -> Figures:
        return total_of(self.lines)

    def grouped(self, key: Callable[[TrafficLine], Hashable]) -> list[tuple[TrafficLine, Figures]]:
        """Each group's first line and its sum: the dearest first, and then the largest."""
        groups: defaultdict[Hashable, list[TrafficLine]] = defaultdict(list)
        for line in self.lines:
            groups[key(line)].append(line)
        sums = [(lines[0], total_of(lines)) for lines in groups.values()]
        return sorted(sums, key=lambda group: (-(group[1].cost or 0), -group[1].bytes))

    def notes(self) -> Iterator[str]:
        """What a reader must know before trusting the total and the projection."""
        if not self.lines:
            return
        counted = _in_words(self.until - self.counted_since)
        if self.counted_since > self.since:
            note = f"The figures cover only the last {counted}: no earlier request is on record."
            if (self.until - self.since).total_seconds() > self.retention:
                kept = duration(self.retention)
                note += f" Requests are kept for {kept} (attempts_retention)."
            yield note
        if self.basis < _DAY or self.basis > self.until - self.counted_since:
            yield f"The projection is rough: it assumes this traffic every {_in_words(self.basis)}."
        for way, why in _WHY_UNPRICED.items():
            if unpriced := sum(line.unpriced_bytes for line in self.lines if line.way is way):
                yield f"The cost leaves out {size(unpriced)} through {why}."


def total_of(lines: Sequence[TrafficLine]) -> Figures:
    def summed(name: str) -> Any:
        return sum(getattr(line, name) or 0 for line in lines)

    proxied = [line for line in lines if line.way is not Way.DIRECT]
    is_unknown = bool(proxied) and all(line.cost is None for line in proxied)
    return Figures(
        request_count=summed("request_count"),
        answer_count=summed("answer_count"),
        bytes=summed("bytes"),
        unpriced_bytes=summed("unpriced_bytes"),
        cost=None if is_unknown else round(summed("cost"), 6),
        monthly_bytes=summed("monthly_bytes"),
        monthly_cost=None if is_unknown else round(summed("monthly_cost"), 6),
    )


def unused_line(proxy: ShownProxy, pool: str | None) -> TrafficLine:
    """So that a list of proxies can show one that nothing went through."""
    nothing = Sent(proxy.id, proxy.proxy, domain="", requests=0, answers=0, bytes=0)
    return replace(_line(nothing, proxy, scale=0), domain=pool)


def _line(sent: Sent, proxy: ShownProxy | None, scale: float) -> TrafficLine:
    way = _way(sent, proxy)
    price = proxy.price_per_gb if proxy else 0 if way is Way.DIRECT else None
    monthly_bytes = round(sent.bytes * scale)
    return TrafficLine(
        domain=sent.domain,
        way=way,
        id=sent.proxy_id,
        proxy=sent.proxy,
        login=proxy.login if proxy else None,
        provider=proxy.provider if proxy else None,
        price_per_gb=proxy.price_per_gb if proxy else None,
        request_count=sent.requests,
        answer_count=sent.answers,
        bytes=sent.bytes,
        unpriced_bytes=sent.bytes if price is None else 0,
        cost=cost_of(sent.bytes, price),
        monthly_bytes=monthly_bytes,
        monthly_cost=cost_of(monthly_bytes, price),
    )


def _way(sent: Sent, proxy: ShownProxy | None) -> Way:
    if sent.proxy_id is not None:
        return Way.POOL if proxy else Way.REMOVED
    return Way.UNPOOLED if sent.proxy else Way.DIRECT


def _in_words(span: timedelta) -> str:
    return duration(max(1, round(span.total_seconds())))
