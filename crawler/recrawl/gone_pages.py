"""Which pages a visit shows to be gone or moved. The database knows which of them it had."""

from collections.abc import Iterator

from scrapy import Request

from crawler.engine.keys import STEPS
from crawler.urls import normalised

GONE_STATUSES = (404, 410)
_META_REFRESH_AS = 302


def redirected_away(last: Request, now: float) -> Iterator[tuple[str, int, float]]:
    """URL, status and time. Only a chain's end can tell: a cookie step leads back to its start."""
    meta = last.meta
    steps = zip(meta.get("redirect_urls", ()), meta.get("redirect_reasons", ()), strict=False)
    for url, reason in dict(steps).items():
        if normalised(url) != normalised(last.url):
            status = reason if isinstance(reason, int) else _META_REFRESH_AS
            yield url, status, meta.get(STEPS, {}).get(url, now)
