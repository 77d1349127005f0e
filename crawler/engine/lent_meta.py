"""The `meta` keys that Scrapy fills in for a download, and that spiders and middlewares read.

A hop or a child may copy them. They are only lent, so that the copy does not override the config.
"""

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from crawler.engine.keys import LENT


def lend_timeout(request: Request, timeout: float) -> None:
    _lend(request, "download_timeout", timeout)


def lend_slot(request: Request) -> None:
    _lend(request, "download_slot", urlparse_cached(request).hostname or "")


def take_back(request: Request) -> None:
    """A value that the spider has changed since is its own, and stays."""
    meta = request.meta
    for key, value in meta.pop(LENT, {}).items():
        if meta.get(key) == value:
            del meta[key]


def _lend(request: Request, key: str, value: object) -> None:
    meta = request.meta
    if key not in meta:
        meta[key] = value
        meta[LENT] = meta.get(LENT, {}) | {key: value}  # Copies of `meta` share the old one.
