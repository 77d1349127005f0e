from collections.abc import Callable
from dataclasses import dataclass

from scrapy import Request
from scrapy.http import Response

from crawler.config.domains import Domains
from crawler.db.write.records import GoneRecord, Record
from crawler.engine.flight import Flight
from crawler.engine.job import Job
from crawler.engine.keys import IS_START, STEPS
from crawler.recrawl.revisits import Revisits
from crawler.urls import normalised

_GONE = (404, 410)
_TEMPORARY = (302, 303, 307)
_META_REFRESH_AS = 302


@dataclass
class GonePages:
    """Records the pages that a visit shows to be gone or moved. A watch asks for a seed again."""

    job: Job
    domains: Domains
    revisits: Revisits
    now: Callable[[], float]

    def redirected(self, parent: Flight, hop: Request) -> None:
        meta, cached = parent.request.meta, parent.cached
        at = parent.transfer.ended_at if parent.transfer else cached and cached.checked_time
        if at:
            hop.meta[STEPS] = {**meta.get(STEPS, {}), parent.request.url: at}
        # Only for now, as when a sold-out product leads to its category.
        is_temporary = (hop.meta.get("redirect_reasons") or [None])[-1] in _TEMPORARY
        is_start_url = IS_START in meta and not parent.ticket.hops
        parent.ask_again = self.job.watching and is_start_url and is_temporary

    def answered(self, flight: Flight, response: Response) -> None:
        flight.records += self.ending_at(flight.request)
        if response.status in _GONE:
            gone = self._record(response.url, response.status, self.now(), flight.route.proxy_id)
            flight.records.append(gone)
        if response.status >= 400:
            flight.ask_again = self.job.watching and IS_START in response.meta

    def ending_at(self, last: Request, unfollowed: int | None = None) -> list[Record]:
        """Only a chain's end can tell: a cookie step leads back to its start."""
        meta, now, records = last.meta, self.now(), list[Record]()
        steps = zip(meta.get("redirect_urls", ()), meta.get("redirect_reasons", ()), strict=False)
        for url, reason in dict(steps).items():
            if normalised(url) != normalised(last.url):
                status = reason if isinstance(reason, int) else _META_REFRESH_AS
                records.append(self._record(url, status, meta.get(STEPS, {}).get(url, now)))
        if unfollowed:
            records.append(self._record(last.url, unfollowed, now))
        return records

    def _record(self, url: str, status: int, at: float, proxy_id: int | None = None) -> GoneRecord:
        return GoneRecord(url, status, at, self.revisits.bounds(self.domains.of_url(url)), proxy_id)
