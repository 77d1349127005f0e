"""Tries proxies or reads robots.txt and a page, for `proxies test` and `doctor`."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from w3lib.url import safe_url_string

from crawler.config.domains import Domains
from crawler.errors import BadInput
from crawler.fetching.conclude import Conclusion
from crawler.fetching.own_headers import own_headers
from crawler.fetching.pacing import Pacer, now
from crawler.fetching.pool_registry import DIRECT, Route
from crawler.fetching.robots_steps import RobotsRequest, first_step, next_step
from crawler.fetching.signing import signature_headers
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import ANSWERS, REFUSALS, Judgement, Verdict
from crawler.politeness.visiting_hours import closed
from crawler.robots.rules import Rules
from crawler.transport.curl_client import CurlTransport
from crawler.transport.interface import HttpRequest, Transfer
from crawler.transport.shortage import RETRY_AFTER, Shortage
from crawler.urls import host_and_parents, host_of, origin_of
from proxies.pool import Pool
from proxies.proxy import Proxy
from proxies.standing import Standing

_LONGEST_PAUSE = 60
_LONGEST_WAIT_FOR_PAGE = 15
_LONGEST_SHORTAGE = 15


@dataclass(frozen=True, slots=True)
class ProxyCheck:
    """How one proxy did. `ok` is None if it was not tried."""

    proxy: Proxy
    ok: bool | None
    status: int | None = None
    ms: int | None = None
    error: str | None = None


class Probe:
    """Asks one domain, a request at a time and at its pace. Nothing is retried or recorded."""

    def __init__(self, domains: Domains, domain: str) -> None:
        self._domains = domains
        self._domain = domain
        self._pacer = Pacer(domain)
        self._rules: Rules | None = None

    async def check(self, url: str, proxies: Sequence[Proxy]) -> AsyncIterator[ProxyCheck]:
        """Raises BadInput when robots.txt disallows the URL."""
        refusal, options = None, self._domains.options(self._domain)
        for proxy in proxies:
            if closure := closed(options, self._rules, now()):
                refusal = f"the domain is {closure.reason}"
            if refusal:
                yield ProxyCheck(proxy, None, error=refusal)
                continue
            conclusion = await self._try(url, proxy)
            judgement, ms = conclusion.judgement, conclusion.record.ms
            if judgement.verdict in REFUSALS:
                refusal = f"the site refused an earlier request: {judgement.reason}"
            elif (gate := self._pacer.gate).paused_until > now() + _LONGEST_PAUSE:
                refusal = str(gate.reason)
            ok = judgement.verdict in ANSWERS and not judgement.doubtful
            yield ProxyCheck(proxy, ok, judgement.status, ms, None if ok else judgement.reason)

    async def robots_txt(self, origin: str, proxy: Proxy | None) -> tuple[Judgement, Rules | None]:
        """One request, to any origin of the domain. The rules are None unless it sent some."""
        conclusion, _ = await self._ask_robots(first_step(origin, self._domain), proxy)
        judgement = conclusion.judgement
        return judgement, self._rules if judgement.verdict is Verdict.OK else None

    async def page(self, url: str, proxy: Proxy | None) -> Conclusion | None:
        """Follows `robots_txt` of its origin. None if it may not be asked for soon."""
        options, rules = self._domains.options(self._domain), self._rules
        if rules is None or not rules.allows(url, options.user_agent):
            return None
        wait = self._pacer.wait(options, rules.crawl_delay(options.user_agent))
        if wait > _LONGEST_WAIT_FOR_PAGE or closed(options, rules, now() + max(wait, 0)):
            return None
        return await self._send(url, Ticket(), proxy)

    async def _try(self, url: str, proxy: Proxy) -> Conclusion:
        first = first_step(origin_of(url), self._domain)
        if self._rules is None:
            conclusion, hop = await self._ask_robots(first, proxy)
            while hop and self._domain in host_and_parents(host_of(hop.url)):
                conclusion, hop = await self._ask_robots(hop, proxy)
            if hop and url != first.url:
                raise BadInput(f"{first.url} redirects elsewhere; test with that URL itself")
            if self._rules is None or url == first.url:
                return conclusion
        if not self._rules.allows(url, self._domains.options(self._domain).user_agent):
            raise BadInput(f"robots.txt disallows {url}; test with another URL")
        if closure := closed(self._domains.options(self._domain), self._rules, now()):
            raise BadInput(f"{url} is {closure.reason}; test without --url")
        return await self._send(url, first.ticket if url == first.url else Ticket(), proxy)

    async def _ask_robots(
        self, asked: RobotsRequest, proxy: Proxy | None
    ) -> tuple[Conclusion, RobotsRequest | None]:
        """Learns the rules, unless the answer may be the proxy's own. Returns any redirect."""
        conclusion = await self._send(asked.url, asked.ticket, proxy)
        step = next_step(asked, conclusion.attempt.transfer, conclusion.judgement)
        if isinstance(step, Rules) and not conclusion.judgement.doubtful:
            self._rules = step
        return conclusion, step if isinstance(step, RobotsRequest) else None

    async def _send(self, url: str, ticket: Ticket, proxy: Proxy | None) -> Conclusion:
        options = ticket.options(self._domains, self._domain)
        crawl_delay = self._rules.crawl_delay(options.user_agent) if self._rules else 0
        await asyncio.sleep(self._pacer.wait(options, crawl_delay))
        url = safe_url_string(url)
        headers = {"User-Agent": options.user_agent, "Accept": "*/*"}
        headers |= own_headers(self._domains, url) | signature_headers(options, url)
        request = HttpRequest(url, list(headers.items()), proxy, options, needs_whole_body=False)
        transfer = await _transfer(request)
        route = _as_its_own_pool(proxy) if proxy else DIRECT
        return self._pacer.conclude(request, ticket, route, transfer)


async def _transfer(request: HttpRequest) -> Transfer:
    """Raises a shortage that lasts."""
    deadline = now() + _LONGEST_SHORTAGE
    while True:
        transport = CurlTransport(now)  # A new one, so that each time includes connecting.
        try:
            return await transport.send(request)
        except Shortage:
            if now() > deadline:
                raise
        finally:
            await transport.close()
        await asyncio.sleep(RETRY_AFTER)


def _as_its_own_pool(proxy: Proxy) -> Route:
    standing = Standing(proxy, assignment_id=0)
    return Route(proxy, Pool([standing]), standing)
