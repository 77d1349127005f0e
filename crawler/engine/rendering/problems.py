"""Notes what went wrong with a rendered visit, for `why`."""

from crawler.db.write.records import RenderProblemRecord
from crawler.engine.flight import Flight
from crawler.fetching.page_loads import PageLoads
from crawler.politeness.retry import Fate
from crawler.urls import without_credentials

_MOST_MISSES = 20


def problems_of(flight: Flight, loads: PageLoads, now: float) -> list[RenderProblemRecord]:
    """Also under the URL that has redirected to it, since no stored page may tie the two."""
    request, decision = flight.request, flight.decision
    failure = decision.reason if decision and decision.fate is not Fate.DONE else None
    if not failure and decision and decision.fate is not Fate.DONE:
        return []  # It was only put back, as at shutdown.
    return [
        RenderProblemRecord(
            url=without_credentials(url),
            domain=flight.domain,
            at=now,
            failure=failure,
            misses=loads.misses_in_words()[:_MOST_MISSES],
        )
        for url in (request.url, *request.meta.get("redirect_urls", ())[:1])
    ]
