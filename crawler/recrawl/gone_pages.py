import logging
from collections.abc import Callable
from dataclasses import dataclass

from scrapy import Request
from scrapy.http import Response

from crawler.config.domains import Domains
from crawler.db.write.records import GoneRecord, Record, UnreadRecord
from crawler.engine.flight import Flight
from crawler.engine.job import Job
from crawler.engine.keys import IS_START, REVISIT, STEPS
from crawler.extraction.session_ids import without_added_session
from crawler.fetching import notices
from crawler.fetching.content import rules_hash
from crawler.monitoring.outcome import PASS_THE_WALL
from crawler.monitoring.tally import Count, Tallies
from crawler.politeness.verdict import Verdict
from crawler.recrawl.revisits import Revisits
from crawler.urls import normalised, without_credentials

logger = logging.getLogger(__name__)

_NOT_FOUND = 404
_GONE = (_NOT_FOUND, 410)
_TEMPORARY = (302, 303, 307)
_META_REFRESH_AS = 302


@dataclass
class GonePages:
    """Records the pages that a visit shows to be gone, moved or behind a wall.

    A watch asks for a seed again.
    """

    job: Job
    domains: Domains
    revisits: Revisits
    tallies: Tallies
    now: Callable[[], float]

    def redirected(self, parent: Flight, hop: Request) -> None:
        meta, cached = parent.request.meta, parent.cached
        at = parent.transfer.seen_at if parent.transfer else cached and cached.checked_time
        if at:
            hop.meta[STEPS] = {**meta.get(STEPS, {}), parent.request.url: at}
        # Only for now, as when a sold-out product leads to its category.
        is_temporary = (hop.meta.get("redirect_reasons") or [None])[-1] in _TEMPORARY
        is_start_url = IS_START in meta and not parent.ticket.hops
        parent.ask_again = self.job.watching and is_start_url and is_temporary

    def answered(self, flight: Flight, response: Response) -> bool:
        """Returns whether the response is content."""
        is_gone = bool(flight.judgement and flight.judgement.verdict is Verdict.GONE)
        is_gone = is_gone or response.status in _GONE
        is_content = response.status < 400 and not is_gone
        # A door that is shut for now, such as a login, says nothing of the pages behind it.
        if is_content or is_gone or not _has_temporary_step(flight.request):
            flight.records += self.ending_at(flight.request)
        if is_gone:
            status = response.status if response.status in _GONE else _NOT_FOUND
            gone = self._record(response.url, status, self.now())
            gone.proxy_id, gone.is_read_from_page = flight.route.proxy_id, response.status < 400
            flight.records.append(gone)
        if not is_content:
            flight.ask_again = self.job.watching and IS_START in response.meta
        return is_content

    def met_wall(self, flight: Flight, reason: str) -> None:
        request, meta = flight.request, flight.request.meta
        is_known = flight.cached or flight.recalled
        is_wanted = is_known or not {IS_START, REVISIT, STEPS}.isdisjoint(meta)
        if not is_wanted:  # A link to the shop's own choice of countries, say.
            self.tallies.count(flight.domain, Count.SKIPPED)
            url = without_credentials(request.url)
            self.tallies.warn(logger, "Skipped %s: it is %s. %s", url, reason, PASS_THE_WALL)
            return
        flight.records += self._unread([*meta.get("redirect_urls", ()), request.url], reason)
        flight.ask_again = self.job.watching and IS_START in meta and not flight.ticket.hops

    def ending_at(self, last: Request, unfollowed: int | None = None) -> list[Record]:
        """Only a chain's end can tell: a cookie step leads back to its start."""
        meta, now, records = last.meta, self.now(), list[Record]()
        steps = zip(meta.get("redirect_urls", ()), meta.get("redirect_reasons", ()), strict=False)
        stored_as = without_added_session(last.url, meta.get("redirect_urls", ()))
        for url, reason in dict(steps).items():
            if normalised(url) not in map(normalised, (last.url, stored_as)):
                status = reason if isinstance(reason, int) else _META_REFRESH_AS
                records.append(self._record(url, status, meta.get(STEPS, {}).get(url, now)))
        if unfollowed:
            records.append(self._record(last.url, unfollowed, now))
        return records

    def ending_unread_at(self, last: Request, unfollowed: int | None) -> list[Record]:
        """Its address may show a wall or a waiting room, behind which the pages are still there."""
        steps = last.meta.get("redirect_urls")
        if steps and (notice := notices.of_target(last.url)):
            return self._unread(steps, notice.reason, is_wall=notice.verdict is Verdict.WALL)
        return self.ending_at(last, unfollowed)

    def _unread(self, urls: list[str], reason: str, *, is_wall: bool = True) -> list[Record]:
        domain, problem = self.domains.of_url(urls[0]), f"it is behind {reason}"
        self.tallies.count(domain, Count.WALLED if is_wall else Count.FAILED)
        if is_wall:
            problem += ", and needs `cookies`"
            self.tallies.warn(logger, "%s has %s. %s", domain, reason, PASS_THE_WALL)
        return [UnreadRecord(url, problem, self.now()) for url in urls]

    def _record(self, url: str, status: int, at: float) -> GoneRecord:
        domain = self.domains.of_url(url)
        rules = rules_hash(self.domains.options(domain))
        return GoneRecord(url, status, at, self.revisits.bounds(domain), rules_hash=rules)


def _has_temporary_step(request: Request) -> bool:
    return any(reason in _TEMPORARY for reason in request.meta.get("redirect_reasons", ()))
