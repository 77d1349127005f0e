"""Keys that tell when a page asks for the same thing again, or for nearly the same. Pure."""

import re
from urllib.parse import urlsplit

from crawler.browser.interface import Subrequest

_NUMBER = re.compile(r"\d+")
_VALUE_WITH_A_DIGIT = re.compile(r"(?<![^=&])[^=&\d]*\d[^=&]*(?![^&])")
_TIME_OR_RANDOM = re.compile(r"(?<![\w.])(?:0\.\d{8,}|(\d{10})(?:\d{3})?(?:\.\d+)?)(?![\w.])")
_MINUTES = 600


def exact_key(request: Subrequest, now: float) -> str:
    """All that may change the reply. The time or a random number only defeats caches."""

    def masked(number: re.Match[str]) -> str:
        is_an_id = number[1] and abs(int(number[1]) - now) > _MINUTES
        return number[0] if is_an_id else ""

    address, _, query = request.url.partition("?")
    rest = hash((request.body, *sorted(request.headers)))
    return f"{request.method} {address}?{_TIME_OR_RANDOM.sub(masked, query)} {rest}"


def rough_key(request: Subrequest) -> str:
    """Without the numbers of the query and the body, which may be a counter or a cursor."""
    url = urlsplit(request.url)
    path = re.sub(r"(?<=/)\d+$", "", url.path)
    body = hash(_NUMBER.sub("", request.body.decode("latin-1")))
    return f"{request.method} {url.netloc}{path}?{_VALUE_WITH_A_DIGIT.sub('', url.query)} {body}"
