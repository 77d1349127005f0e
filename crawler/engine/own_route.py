"""The proxy or local address that a spider has set on a request.

What is fetched on that request's behalf, such as robots.txt or a script, goes the same way.
"""

from scrapy import Request

_META_KEYS = ("proxy", "bindaddress")
_LOGIN = b"Proxy-Authorization"


def has_own_route(request: Request) -> bool:
    return not request.meta.keys().isdisjoint(_META_KEYS)


def copy_own_route(source: Request, to: Request) -> None:
    to.meta.update({key: source.meta[key] for key in _META_KEYS if key in source.meta})
    if login := source.headers.get(_LOGIN):
        to.headers[_LOGIN] = login
