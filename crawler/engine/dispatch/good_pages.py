"""Pages that have worked, for the check for a ban."""

from dataclasses import dataclass, field
from typing import Any, Self

from scrapy import Request
from scrapy.http import Headers
from scrapy.http.request import NO_CALLBACK

from crawler.politeness.gate import Gate

_OF_THE_ROUTE = ("proxy", "cookiejar", "dont_merge_cookies")


@dataclass(frozen=True, slots=True)
class GoodPage:
    """A GET as it was sent."""

    url: str
    headers: Headers | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request) -> Self:
        meta = {key: request.meta[key] for key in _OF_THE_ROUTE if key in request.meta}
        return cls(request.url, request.headers, meta)

    def request(self) -> Request:
        meta = self.meta | {"dont_redirect": True, "dont_cache": True}
        return Request(self.url, NO_CALLBACK, headers=self.headers, meta=meta, dont_filter=True)


class GoodPages:
    """Each domain's last two, in memory: they may hold secrets. The gate has plain ones' URLs."""

    def __init__(self) -> None:
        self._latest: dict[str, list[GoodPage]] = {}

    def add(self, domain: str, request: Request) -> None:
        others = [page for page in self._latest.get(domain, ()) if page.url != request.url]
        self._latest[domain] = [GoodPage.of(request), *others[:1]]

    def of(self, domain: str, gate: Gate) -> list[GoodPage]:
        """The best first. They take turns, since one may have been closed since it worked."""
        own = self._latest.get(domain, [])
        shared = filter(None, (gate.last_good_url, gate.earlier_good_url))
        others = [GoodPage(url) for url in shared if all(page.url != url for page in own)]
        pages = [*own, *others][:2]
        return pages[::-1] if gate.refusals_in_a_row % 2 else pages
