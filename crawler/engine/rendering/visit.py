from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NoReturn

from scrapy import Request
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Response

from crawler.browser.interface import BrowserFailed, Rendered
from crawler.cache import policy
from crawler.cache.entry import CacheEntry, rendered_key
from crawler.cache.storage import Put
from crawler.engine.dispatch.gates import Gates
from crawler.engine.exceptions import Skipped, TryAgain
from crawler.engine.flight import Flight
from crawler.engine.http.headers import header_lines
from crawler.engine.rendering.failed_visits import FailedVisits
from crawler.engine.rendering.pages import Rendering
from crawler.errors import BadInput
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.extraction.shells import has_become_a_list, leads_elsewhere
from crawler.fetching.content import (
    PageContent,
    has_current_reading,
    read_page,
    read_reply,
)
from crawler.fetching.page_loads import Miss, MissCause, needed_miss, price_sources, prices_of
from crawler.fetching.readers.processes import ReaderLost
from crawler.monitoring.challenges import ChallengeKeeper, KeptChallenge
from crawler.monitoring.tally import Count, Tallies
from crawler.politeness.pace import PaceEvent
from crawler.politeness.verdict import Judgement, NoContent, Verdict
from crawler.transport.interface import Reply
from crawler.urls import is_web, normalised, without_credentials

_HTML = "text/html; charset=utf-8"
_LINKS_OF_A_LIST = 3
"""A banner that a script adds to every page has fewer."""


@dataclass(kw_only=True)
class RenderedVisit:
    """Takes one document through the browser, and judges the outcome as it would any reply."""

    flight: Flight
    document: Response
    rendering: Rendering
    failed: FailedVisits
    gates: Gates
    tallies: Tallies
    challenges: ChallengeKeeper
    fail_crawl: Callable[[Exception], None]
    _read: PageContent | None = field(default=None, init=False)

    async def result(self) -> Response | Request:
        """The page, or a redirect. A visit that has failed raises as the verdict would."""
        try:
            return await self._visit()
        except ReaderLost as lost:
            judgement = Judgement(Verdict.SERVER_ERROR, str(lost))
            self.failed.retry(self.flight, judgement, is_sites_doing=False, least_retries=2)

    async def _visit(self) -> Response | Request:
        flight, document = self.flight, self.document
        if not await self.rendering.wants(flight, document.body, self._read_document):
            self.failed.note_success(flight.domain)
            return document
        if flight.judgement and flight.judgement.verdict is Verdict.NOT_MODIFIED:
            self._recount(Count.UNCHANGED, Count.FETCHED)  # That says nothing of its data.
        rendered, last = await self._render(), await self._last_rendered()
        await self._read_document()
        body = rendered.html.encode(errors="replace")
        reply = Reply(200, [(b"content-type", _HTML.encode())], body)
        read = partial(read_reply, document.url, reply, flight.options, last, as_page=True)
        content = await self.rendering.readers.run(read, flight.domain, len(body))
        if content.challenge:
            self._back_off(content.challenge, rendered.html)
        page = content.page or read_page(document.url, body, _HTML, flight.options)
        await self._check_misses(rendered, page.reading, last)
        if hop := self._redirect(rendered, page.reading):
            self.tallies.count(flight.domain, Count.FETCHED, -1)
            return hop
        is_site_page = self.rendering.job.hooks.is_page(flight.request)
        if content.no_content and is_site_page:
            self._act_on_notice(content.no_content)
        elif flight.render == "auto" and not self._has_paid_off(page.reading):
            return await self._delivered(document, self._before, last)
        self.failed.note_success(flight.domain)
        headers = document.headers.copy()
        headers["Content-Type"] = _HTML
        headers.pop("Content-Length", None)
        flags = [*(flag for flag in document.flags if flag != "cached"), "rendered"]
        response = document.replace(body=body, headers=headers, flags=flags, encoding="utf-8")
        return await self._delivered(response, page, last)

    async def _read_document(self) -> PageContent:
        """The verdict has read it already, unless a user's spider has asked for it."""
        flight, body = self.flight, self.document.body
        self._read = self._read or flight.content_of(body)
        if self._read is None:
            content_type = dict(header_lines(self.document)).get("content-type")
            read = partial(read_page, self.document.url, body, content_type, flight.options)
            self._read = await self.rendering.readers.run(read, flight.domain, len(body))
        return self._read

    @property
    def _before(self) -> PageContent:
        assert self._read
        return self._read

    async def _render(self) -> Rendered:
        try:
            return await self.rendering.render(self.flight, self.document)
        except BrowserFailed as error:
            judgement = Judgement(Verdict.SERVER_ERROR, f"it could not be rendered: {error}")
            self.failed.retry(self.flight, judgement, is_sites_doing=False, least_retries=2)
        except BadInput as error:
            self.fail_crawl(error)
            self.failed.put_back(self.flight)
        except TryAgain:
            self.failed.put_back(self.flight)

    async def _last_rendered(self) -> CacheEntry | None:
        flight = self.flight
        if flight.cache == "off":
            return None
        return await self.rendering.caches.get(flight.options, rendered_key(flight.cache_key))

    def _back_off(self, challenge: str, html: str) -> NoReturn:
        """Its scripts have drawn a challenge, which the document did not give away."""
        flight, now = self.flight, self.gates.frontier.now()
        judgement = Judgement(Verdict.CHALLENGE, challenge, 200)
        url, at = without_credentials(self.document.url), self.rendering.now()
        self.challenges.keep(KeptChallenge(flight.domain, url, at, 200, challenge, html))
        self.tallies.count_verdict(flight.domain, Verdict.CHALLENGE)
        self.gates.settle(flight, PaceEvent(judgement, granted_at=now, sent_at=now, ended_at=now))
        self.failed.retry(flight, judgement, is_sites_doing=True)

    async def _check_misses(
        self, rendered: Rendered, after: Reading, last: CacheEntry | None
    ) -> None:
        flight, loads = self.flight, self.flight.rendering
        assert loads
        loads.misses += self._misses_in_browser(rendered)
        if any(miss.cause is MissCause.STOPPED for miss in loads.misses):
            self.failed.put_back(flight)
        if not loads.misses:
            return
        before, url = self._before.reading, self.document.url
        expects_price = not prices_of(after) and await self._expects_price(rendered, after)
        old_sources: tuple[str, ...] = ()
        if last:
            earlier = await self.rendering.read_cached(flight, url, last)
            old_sources = (
                () if prices_of(earlier.reading) == prices_of(after) else last.price_sources
            )
        if miss := needed_miss(
            loads,
            page_url=url,
            before=before,
            after=after,
            expects_price=expects_price,
            old_sources=old_sources,
        ):
            self.failed.after_miss(flight, miss)

    async def _expects_price(self, rendered: Rendered, after: Reading) -> bool:
        """A category's shell is also a product's, so one that has become a list is judged so."""
        if after.products:
            return True
        body, reading = self.document.body, self._before.reading
        drawn = Document(rendered.html.encode(errors="replace"), _HTML)
        if after.hrefs != reading.hrefs and has_become_a_list(drawn, self.document.url):
            body, reading = drawn.body, after
        return await self.rendering.choice.expects_price(self.flight, body, reading)

    def _misses_in_browser(self, rendered: Rendered) -> list[Miss]:
        barred = MissCause.BARRED
        misses = [
            Miss(cause=barred, problem="streams are not opened", url=url, is_own=False)
            for url in rendered.unanswered
        ]
        if rendered.cut_short:
            misses.append(Miss(cause=barred, problem=f"it was cut short: {rendered.cut_short}"))
        if rendered.moved_to and not self._may_follow(rendered.moved_to):
            problem = f"its script leads to {rendered.moved_to[:200]}, which is not followed"
            misses.append(Miss(cause=barred, problem=problem, is_own=False))
        return misses

    def _may_follow(self, target: str) -> bool:
        """Not a reload, which is how a challenge ends, and not out of the domain and its pool."""
        is_own = is_web(target) and self.rendering.domains.of_url(target) == self.flight.domain
        return is_own and normalised(target) != normalised(self.document.url)

    def _redirect(self, rendered: Rendered, after: Reading) -> Request | None:
        """Also where a router shows another product, whose price is not this page's."""
        url, routed_to = self.document.url, rendered.routed_to
        target = None if prices_of(after) else rendered.moved_to
        if not target and routed_to and after.products and leads_elsewhere(url, routed_to):
            target = routed_to
        middleware = self.rendering.crawler.get_downloader_middleware(RedirectMiddleware)
        if not (middleware and target and self._may_follow(target)):
            return None
        as_if = Response(url, status=302, headers={"Location": target})
        hop = middleware.process_response(self.flight.request, as_if)
        return hop if isinstance(hop, Request) else None

    def _act_on_notice(self, notice: NoContent) -> None:
        judgement = Judgement(notice.verdict, notice.reason, 200)
        if notice.verdict is Verdict.SERVER_ERROR:
            self.failed.retry(self.flight, judgement, is_sites_doing=True)
        self.flight.judgement = judgement
        if notice.verdict is Verdict.WALL:
            self.tallies.count(self.flight.domain, Count.FETCHED, -1)
            raise Skipped(notice.reason)
        self._recount(Count.FETCHED, Count.GONE)

    def _has_paid_off(self, after: Reading) -> bool:
        """Under `auto`. Other pages are stored unrendered, so that their text does not flip."""
        before = self._before.reading
        new_links = len(set(after.hrefs) - set(before.hrefs))
        leads_on = new_links >= (_LINKS_OF_A_LIST if before.hrefs else 1)
        says_more = bool(after.products) and after.products != before.products
        has_paid_off = says_more or (leads_on and self.flight.options.follow != ())
        self.rendering.choice.note(self.flight, paid_off=has_paid_off)
        return has_paid_off

    async def _delivered(
        self, response: Response, page: PageContent, last: CacheEntry | None
    ) -> Response:
        flight, options = self.flight, self.flight.options
        assert flight.transfer and flight.rendering
        at = flight.transfer.seen_at  # The document's, by which the cache pairs the two.
        entry = policy.new_entry(
            url=response.url,
            status=response.status,
            headers=header_lines(response),
            body=response.body,
            now=at,
            proxy_id=flight.route.proxy_id,
            content_hash=page.body_hash,
        )
        sources = price_sources(flight.rendering, before=self._before.reading, after=page.reading)
        if last and not prices_of(page.reading):
            sources = last.price_sources  # The stored price is still the one that came from them.
        entry = replace(entry, reading=page.packed, is_rendered=True, price_sources=sources)
        is_gone = flight.judgement and flight.judgement.verdict is Verdict.GONE
        # As for its document: what a user's spider sees with cookies may be one person's.
        is_kept = flight.cached and (self.rendering.job.anonymous or not flight.cached.personal)
        if is_kept and not is_gone:
            self.rendering.caches.submit(options, Put(rendered_key(flight.cache_key), entry))
        flight.cached, flight.page, flight.earlier_page = entry, (response.body, page), None
        if last and not has_current_reading(last, options):
            flight.earlier_page = await self.rendering.read_cached(flight, response.url, last)
        return response

    def _recount(self, was: Count, is_now: Count) -> None:
        self.tallies.count(self.flight.domain, was, -1)
        self.tallies.count(self.flight.domain, is_now)
