"""The 64-bit keys by which a pass tells a new request from a duplicate."""

import hashlib

from scrapy import Request

from crawler.urls import normalised


def key_of(*parts: object) -> int:
    digest = hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def key_of_url(url: str) -> int:
    return key_of(normalised(url))


def key_of_request(url: str, request: Request) -> int:
    """`url` is the request's, in the form in which URLs are compared."""
    if request.method == "GET" and not request.body:
        return key_of(url)
    return key_of(url, request.method, request.body)


def fingerprint(request: Request) -> int:
    return key_of_request(normalised(request.url), request)
