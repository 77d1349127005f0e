"""Tries proxies or reads robots.txt, one request at a time and at the domain's pace."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from urllib.parse import urljoin

from yarl import URL

from crawler.config.schema import DomainOptions
from crawler.errors import BadInput
from crawler.fetching.conclude import judge_reply
from crawler.politeness.verdict import (
    ANSWERS,
    REFUSALS,
    Judgement,
    Verdict,
    judge_failure,
)
from crawler.robots.rules import MAX_ROBOTS_BYTES, MAX_ROBOTS_REDIRECTS, Rules
from crawler.transport.aiohttp_client import (
    Sessions,
    is_relayed,
    on_request_written,
    route,
    tls_context,
)
from crawler.transport.aiohttp_errors import CLIENT_ERRORS, diagnose
from crawler.urls import host_and_parents, host_of, origin_of, why_unfetchable
from proxies.proxy import Proxy


@dataclass(frozen=True, slots=True)
class ProxyCheck:
    proxy: Proxy
    ok: bool | None
    """None when it was not tried."""
    status: int | None = None
    ms: int | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class _Reply:
    judgement: Judgement
    ms: int
    body: bytes = b""
    location: str = ""


class Probe:
    def __init__(self, url: str, domain: str, options: DomainOptions) -> None:
        self._url = url
        self._robots_url = f"{origin_of(url)}/robots.txt"
        self._domain = domain
        self._options = options
        self._rules: Rules | None = None
        self._answered_at: float | None = None

    async def findings(self, proxies: Sequence[Proxy]) -> AsyncIterator[ProxyCheck]:
        """Raises BadInput when robots.txt disallows the URL."""
        refusal = None
        for proxy in proxies:
            if refusal:
                yield ProxyCheck(
                    proxy, None, error=f"the site refused an earlier request: {refusal}"
                )
                continue
            reply = await self._try(proxy)
            judgement = reply.judgement
            if judgement.verdict in REFUSALS:
                refusal = judgement.reason
            ok = judgement.verdict in ANSWERS and not judgement.doubtful
            yield ProxyCheck(
                proxy, ok, judgement.status, reply.ms, None if ok else judgement.reason
            )

    async def robots_of(self, origin: str, proxy: Proxy | None) -> tuple[Judgement, Rules | None]:
        """One request, to any origin of the domain. A redirect is not followed."""
        reply = await self._fetch(proxy, f"{origin}/robots.txt")
        if reply.judgement.verdict is not Verdict.OK:
            return reply.judgement, None
        self._rules = Rules.from_body(reply.body, time.time())
        return reply.judgement, self._rules

    async def _try(self, proxy: Proxy) -> _Reply:
        is_page = self._url != self._robots_url
        if self._rules is None:
            reply = await self._read_robots(proxy)
            if self._rules is None or not is_page:
                return reply
        if is_page and not self._rules.allows(self._url, self._options.user_agent):
            raise BadInput(f"robots.txt disallows {self._url}; test with another URL")
        return await self._fetch(proxy, self._url, is_page=is_page)

    async def _read_robots(self, proxy: Proxy) -> _Reply:
        """Leaves the rules unknown unless the site itself gave an answer."""
        url = self._robots_url
        for _ in range(MAX_ROBOTS_REDIRECTS + 1):
            reply = await self._fetch(proxy, url)
            verdict = reply.judgement.verdict
            if verdict is not Verdict.REDIRECT:
                if verdict in ANSWERS and not reply.judgement.doubtful:
                    body = reply.body if verdict is Verdict.OK else b""
                    self._rules = Rules.from_body(body, time.time())
                return reply
            if not (url := self._within_domain(url, reply.location)):
                break
        if self._url == self._robots_url:
            return reply
        raise BadInput(f"{self._robots_url} redirects elsewhere; test with that URL itself")

    def _within_domain(self, url: str, location: str) -> str:
        try:
            target = urljoin(url, location)
        except ValueError:
            return ""
        is_ours = not why_unfetchable(target) and self._domain in host_and_parents(host_of(target))
        return target if is_ours else ""

    async def _fetch(self, proxy: Proxy | None, url: str, *, is_page: bool = False) -> _Reply:
        await self._wait_for_turn()
        markers = self._options if is_page else None
        limit = self._options.max_body_size if is_page else MAX_ROBOTS_BYTES
        sessions, written, started = Sessions(), list[object](), time.monotonic()
        on_request_written.set(written.append)
        body, location = b"", ""
        try:
            async with asyncio.timeout(self._options.timeout):
                status, headers, body = await self._exchange(sessions, proxy, URL(url), limit)
            judgement = judge_reply(
                url, status, headers, body, markers, proxied=proxy is not None, now=time.time()
            )
            location = headers.get("location", "")
        except CLIENT_ERRORS as error:
            in_tunnel = bool(written) and not is_relayed(proxy, URL(url))
            diagnosis = diagnose(error, proxy, in_tunnel=in_tunnel)
            judgement = judge_failure(diagnosis.where, diagnosis.reason)
        finally:
            await sessions.close()
        ended = time.monotonic()
        if judgement.reached_site:
            self._answered_at = ended
        return _Reply(judgement, round((ended - started) * 1000), body, location)

    async def _wait_for_turn(self) -> None:
        if self._answered_at is not None:
            options = self._options
            asked = self._rules.crawl_delay(options.user_agent) if self._rules else 0
            delay = max(options.request_delay, asked) + random.uniform(0, options.request_jitter)
            await asyncio.sleep(self._answered_at + delay - time.monotonic())

    async def _exchange(
        self, sessions: Sessions, proxy: Proxy | None, url: URL, limit: int
    ) -> tuple[int, dict[str, str], bytes]:
        options = self._options
        async with sessions.through(proxy).get(
            url,
            allow_redirects=False,
            ssl=tls_context(options.verify_certificates, options.ca_file),
            **route(proxy, url, [("User-Agent", options.user_agent), ("Accept", "*/*")]),
        ) as reply:
            body = bytearray()
            while len(body) <= limit and (chunk := await reply.content.readany()):
                body += chunk
            return reply.status, {k.lower(): v for k, v in reply.headers.items()}, bytes(body)
