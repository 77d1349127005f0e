"""Which pages a visit shows to be gone or moved. The database knows which of them it had."""

from collections.abc import Iterator

from scrapy import Request

from crawler.urls import normalised

GONE_STATUSES = (404, 410)
_META_REFRESH_AS = 302


def redirected_away(last: Request) -> Iterator[tuple[str, int]]:
    """URL and status. Only a chain's end can tell, since a cookie step leads back to its start."""
    meta = last.meta
    steps = zip(meta.get("redirect_urls", ()), meta.get("redirect_reasons", ()), strict=False)
    for url, reason in dict(steps).items():
        if normalised(url) != normalised(last.url):
            yield url, reason if isinstance(reason, int) else _META_REFRESH_AS
