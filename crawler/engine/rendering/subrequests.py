import asyncio
import socket
from contextlib import suppress
from dataclasses import dataclass, field, replace

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.browser.interface import Headers, Kind, Resource, Subrequest
from crawler.browser.unwanted import why_unwanted
from crawler.config.domains import Domains
from crawler.config.headers import cookie_header
from crawler.engine.exceptions import Disallowed, DomainUnavailable
from crawler.engine.flight import Flight
from crawler.engine.http.headers import header_lines
from crawler.engine.keys import ANY_TYPE, FLIGHT, SUBREQUEST, WITHDRAWN
from crawler.engine.own_route import copy_own_route
from crawler.engine.rendering.assets import Assets
from crawler.engine.scrapy_private import internals
from crawler.extraction.links import redirect_target
from crawler.fetching.page_loads import Miss, MissCause, PageLoads, is_whole_html
from crawler.politeness.ticket import SubrequestTicket
from crawler.politeness.verdict import REFUSALS, Verdict
from crawler.urls import (
    host_of,
    is_address,
    is_private_host,
    matches,
    origin_of,
    without_credentials,
)

MOST_REDIRECTS = 5
_KEEPING_THE_METHOD = (307, 308)
_OF_ONE_ORIGIN = ("authorization", "cookie")
_OF_ONE_URL = ("if-none-match", "if-modified-since")
_FOR_ANY_VISITOR = (401, 404, 410)


@dataclass
class Subrequests:
    """Fetches what one page asks for: each thing as an ordinary request, by the page's own way."""

    page: Flight
    engine: ExecutionEngine
    domains: Domains
    assets: Assets
    loads: PageLoads = field(default_factory=PageLoads)

    async def fetch(self, asked: Subrequest) -> Resource | None:
        if self._is_unwanted(asked.url):
            return None
        result = await self._barred(asked.url) or await self._get(asked)
        if isinstance(result, Miss):
            self._note(asked, result)
            return None
        if result.status >= 400:
            self._note(asked, Miss(cause=MissCause.ABSENT, problem=f"HTTP {result.status}"))
        elif asked.kind is Kind.DATA:
            self.loads.data.append((asked, result))
        elif asked.kind is Kind.SCRIPT:
            self.loads.scripts.append(asked.url)
        return result

    def _is_unwanted(self, url: str) -> bool:
        page = self.page
        return bool(why_unwanted(url, page.request.url)) or matches(page.options.render_deny, url)

    def _is_own(self, url: str) -> bool:
        return self.domains.of_url(url) == self.page.domain

    def _note(self, asked: Subrequest, miss: Miss) -> None:
        url, is_own = without_credentials(asked.url), self._is_own(asked.url)
        self.loads.misses.append(replace(miss, kind=asked.kind, url=url, is_own=is_own))

    async def _get(self, asked: Subrequest) -> Resource | Miss:
        if asked.kind is Kind.DATA:
            return await self._follow(asked)
        return await self.assets.get(asked, self.page.options, self._follow)

    async def _barred(self, url: str) -> Miss | None:
        host = host_of(url)
        if host == host_of(self.page.request.url):
            return None
        # A proxy looks names up itself, and asking here would tell our resolver what is crawled.
        is_ours_to_resolve = self.page.route.proxy is None and not is_address(host)
        if is_private_host(host) or (is_ours_to_resolve and await _resolves_to_private(host)):
            return Miss(cause=MissCause.BARRED, problem=f"{host} is a private address")
        return None

    async def _follow(self, asked: Subrequest) -> Resource | Miss:
        """The browser would fetch the target of a redirect unseen, so it is shown only the end."""
        cookies: Headers = []
        origin = origin_of(asked.url)
        for _ in range(MOST_REDIRECTS + 1):
            reply = await self._send(asked)
            if isinstance(reply, Miss):
                return reply
            if origin_of(asked.url) == origin:
                cookies += [line for line in reply.headers if line[0] == "set-cookie"]
            if reply.status == 304 or not 300 <= reply.status < 400:
                others = [line for line in reply.headers if line[0] != "set-cookie"]
                return replace(reply, headers=[*others, *cookies])
            target = redirect_target(asked.url, dict(reply.headers))
            if target is None or self._is_unwanted(target):
                return Miss(cause=MissCause.BARRED, problem="its redirect is not to be followed")
            if barred := await self._barred(target):
                return barred
            asked = _redirected(asked, reply, target)
        return Miss(cause=MissCause.BARRED, problem=f"it redirects over {MOST_REDIRECTS} times")

    async def _send(self, asked: Subrequest) -> Resource | Miss:
        request = self._request(asked)
        # Shielded, since a request that has left must get its verdict and its record.
        download = asyncio.create_task(self._download(asked, request))
        try:
            return await asyncio.shield(download)
        except asyncio.CancelledError:
            request.meta[WITHDRAWN] = True
            raise

    def _request(self, asked: Subrequest) -> Request:
        page, history = self.page.request, self.page.ticket
        is_first_visit = not (history.server_errors or history.refusals)
        ticket = SubrequestTicket(
            page_host=host_of(page.url),
            keep_proxy=self.page.route.proxy_id,
            is_asset=asked.kind is not Kind.DATA,
            is_dispensable=is_first_visit and not self._is_own(asked.url),
        )
        meta = {
            **dict.fromkeys(("dont_cache", "dont_redirect", "dont_merge_cookies"), True),
            "dont_retry": asked.method not in ("GET", "HEAD"),
            "allow_offsite": True,
            ANY_TYPE: True,
            SUBREQUEST: ticket,
        }
        if "cookiejar" in page.meta:
            meta["cookiejar"] = page.meta["cookiejar"]
        request = Request(asked.url, NO_CALLBACK, asked.method, body=asked.body, meta=meta)
        for name, value in asked.headers:
            request.headers.appendlist(name, value)
        copy_own_route(page, to=request)
        return request

    async def _download(self, asked: Subrequest, request: Request) -> Resource | Miss:
        try:
            if internals.is_closing(self.engine):
                raise DomainUnavailable("the crawl is stopping")
            response = await self.engine.download_async(request)
        except Disallowed:
            return Miss(cause=MissCause.BARRED, problem="robots.txt forbids it")
        except DomainUnavailable as error:
            is_pages_gate = origin_of(asked.url) == origin_of(self.page.request.url)
            is_stopped = is_pages_gate or internals.is_closing(self.engine)
            cause = MissCause.STOPPED if is_stopped else MissCause.FAILED
            return Miss(cause=cause, problem=str(error))
        except Exception as error:
            return _failure(request.meta.get(FLIGHT), str(error))
        finally:
            # Request and flight refer to each other, and would wait for the cycle collector.
            flight: Flight | None = request.meta.pop(FLIGHT, None)
        if (flight and flight.has_failed) or not _is_for_any_visitor(response):
            return _failure(flight, f"HTTP {response.status}")
        if asked.kind is not Kind.DATA and response.status < 300 and is_whole_html(response.body):
            return Miss(cause=MissCause.ABSENT, problem="a page of HTML came in its place")
        headers = header_lines(response)
        return Resource(url=asked.url, status=response.status, headers=headers, body=response.body)


def _is_for_any_visitor(response: Response) -> bool:
    return response.status < 400 or response.status in _FOR_ANY_VISITOR


def _failure(flight: Flight | None, otherwise: str) -> Miss:
    judgement = flight.judgement if flight else None
    problem = (flight and flight.decision and flight.decision.reason) or otherwise
    if judgement and judgement.verdict in REFUSALS:
        return Miss(cause=MissCause.REFUSED, problem=problem, refusal=judgement)
    is_too_large = flight and flight.transfer and flight.transfer.skipped
    is_final = is_too_large or (judgement and judgement.verdict is Verdict.WALL)
    return Miss(cause=MissCause.BARRED if is_final else MissCause.FAILED, problem=problem)


def _redirected(asked: Subrequest, reply: Resource, target: str) -> Subrequest:
    is_same_origin = origin_of(target) == origin_of(asked.url)
    left_out = _OF_ONE_URL if is_same_origin else (*_OF_ONE_URL, *_OF_ONE_ORIGIN)
    headers = [line for line in asked.headers if line[0].lower() not in left_out]
    if is_same_origin:
        headers = _with_cookies_of(reply, headers)
    if reply.status in _KEEPING_THE_METHOD or asked.method in ("GET", "HEAD"):
        return replace(asked, url=target, headers=headers)
    headers = [line for line in headers if not line[0].startswith("content-")]
    return replace(asked, url=target, headers=headers, method="GET", body=b"")


def _with_cookies_of(reply: Resource, headers: Headers) -> Headers:
    new = [value.partition(";")[0] for name, value in reply.headers if name == "set-cookie"]
    if not new:
        return headers
    cookies = cookie_header("; ".join(new), dict(headers).get("cookie", ""))
    return [*(line for line in headers if line[0] != "cookie"), ("cookie", cookies)]


async def _resolves_to_private(host: str) -> bool:
    with suppress(OSError, UnicodeError):  # Then the request fails in the usual way.
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return any(is_private_host(str(each[4][0])) for each in found)
    return False
