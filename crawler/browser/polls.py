"""Tells a page that polls from one that is still loading. Pure."""

import re
from collections import Counter
from urllib.parse import urlsplit

from crawler.browser.interface import Kind, Resource, Subrequest

_NUMBER = re.compile(r"\d+")
_TIME_OR_RANDOM = re.compile(r"(?<![\w.])(?:0\.\d{8,}|(\d{10})(?:\d{3})?(?:\.\d+)?)(?![\w.])")
_AN_HOUR = 3600
_A_CHAIN = 0.05
"""Seconds of the page's clock. A request that follows sooner has waited for no timer."""


class Polls:
    """Counts how often one page has come back for the same thing, and keeps the last replies.

    Asking for /price/1 and /price/2 together is no polling. Asking for /events?after=1 and,
    when a timer has run, for /events?after=2 is.
    """

    def __init__(self, now: float) -> None:
        self._now = now
        self._same: Counter[str] = Counter()
        self._alike: Counter[str] = Counter()
        self._last_asked: dict[str, float] = {}
        self._replies: dict[str, Resource | None] = {}

    def count(self, request: Subrequest, page_time: float) -> int:
        """Notes a request, and says which one of its series it is, from 1."""
        same, alike = self._exactly(request), _roughly(request)
        self._same[same] += 1
        if page_time - self._last_asked.get(alike, -1) >= _A_CHAIN:
            self._alike[alike] += 1
        self._last_asked[alike] = page_time
        return max(self._same[same], self._alike[alike])

    def keep(self, request: Subrequest, reply: Resource | None) -> None:
        self._replies[self._exactly(request)] = reply

    def has_reply(self, request: Subrequest) -> bool:
        return self._exactly(request) in self._replies

    def last_reply(self, request: Subrequest) -> Resource | None:
        return self._replies[self._exactly(request)]

    def _exactly(self, request: Subrequest) -> str:
        """All that may change the reply. The time or a random number only defeats caches."""

        def masked(number: re.Match[str]) -> str:
            is_an_id = number[1] and abs(int(number[1]) - self._now) > _AN_HOUR
            return number[0] if is_an_id else ""

        url = _TIME_OR_RANDOM.sub(masked, request.url)
        return f"{request.method} {url} {hash((request.body, *sorted(request.headers)))}"


def _roughly(request: Subrequest) -> str:
    """Without any number, or the values in the query. Each script is a thing of its own."""
    if request.kind is not Kind.DATA:
        return request.url
    url = urlsplit(request.url)
    query = re.sub(r"(?<![^=&])[^=&]*\d[^=&]*(?![^&])", "", url.query)
    body = hash(_NUMBER.sub("", request.body.decode("latin-1")))
    return f"{request.method} {url.netloc}{_NUMBER.sub('', url.path)}?{query} {body}"
