from collections.abc import Iterable

from crawler.engine.flight import Flight
from crawler.urls import normalised

_MOST_KEPT = 50


class InsistedCookies:
    """Cookies that a site gives every visitor, by a redirect that leads back to the page.

    They are kept, for each proxy, so that the redirect is not paid for at every page. It takes two
    pages to show that the whole site insists: one page's cookie could be a voucher.
    """

    def __init__(self) -> None:
        self._first_page: dict[tuple[str, str], str] = {}
        self._kept: dict[tuple[str, int | None], dict[str, list[str]]] = {}

    def of(self, flight: Flight) -> Iterable[list[str]]:
        """As a ticket holds cookies."""
        return self._kept.get((flight.domain, flight.route.proxy_id), {}).values()

    def note_end_of_chain(self, flight: Flight) -> None:
        page = normalised(flight.request.url)
        steps = list(map(normalised, flight.request.meta.get("redirect_urls", ())))
        if page not in steps:
            return
        way_back = steps[steps.index(page) :]
        kept = self._kept.setdefault((flight.domain, flight.route.proxy_id), {})
        for url, line in flight.chain_cookies:
            name = name_of(line)
            if normalised(url) not in way_back or not (name in kept or len(kept) < _MOST_KEPT):
                continue
            if self._first_page.setdefault((flight.domain, name), page) != page:
                kept[name] = [url, line]


def name_of(set_cookie: str) -> str:
    return set_cookie.partition("=")[0].strip()
