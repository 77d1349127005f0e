"""What is stored, for how long it is trusted, and how it is revalidated (RFC 9111)."""

from collections.abc import Sequence
from dataclasses import replace

from crawler.cache.entry import CacheEntry, hash_of
from crawler.times import parse_timestamp
from crawler.urls import without_credentials

# Section 3.1: fields that belong to one connection are not stored.
_HOP_BY_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
# Section 7.3: a stored cookie would be replayed, and a secret would rest on disk.
_SECRET = {"set-cookie", "set-cookie2", "cookie", "authorization", "authentication-info"}
# The body is stored decompressed, so these no longer describe it.
_OF_THE_TRANSFER = {"content-encoding", "content-length"}
_NEVER_STORED = frozenset(_HOP_BY_HOP | _SECRET | _OF_THE_TRANSFER)
_HOLDING_A_URL = ("location", "content-location")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_LONGEST_GUESS = 600
"""Seconds, for a reply that states no lifetime. A script may hold prices."""

HeaderLines = Sequence[tuple[str, str]]


def new_entry(
    url: str,
    status: int,
    headers: HeaderLines,
    body: bytes,
    now: float,
    *,
    proxy_id: int | None = None,
    personal: bool = False,
    is_new_visitors: bool = False,
    content_hash: str | None = None,
    variant: str | None = None,
) -> CacheEntry:
    stored = _storable(headers)
    return CacheEntry(
        url=without_credentials(url),
        status=status,
        headers=_last(stored),
        repeated=_repeated(stored),
        body=body,
        content_hash=content_hash or hash_of(body),
        fetch_time=now,
        checked_time=now,
        proxy_id=proxy_id,
        personal=personal,
        is_new_visitors=is_new_visitors,
        variant=variant,
    )


def is_fresh(entry: CacheEntry, ttl: float, now: float) -> bool:
    """Section 4.2, with the operator's `ttl` as the lifetime in place of the site's.

    A time in the future comes from a wrong clock, and says nothing about the age.
    """
    return 0 <= now - entry.checked_time < ttl


def own_lifetime(entry: CacheEntry) -> float:
    """Seconds for which the site lets it be reused, from when it came (sections 4.2.1 to 4.2.3)."""
    headers, directives = entry.headers, _directives(entry.header_lines)
    date = parse_timestamp(headers.get("date", "")) or entry.checked_time
    if "no-cache" in directives:
        return 0
    if "max-age" in directives:
        lifetime = _seconds(directives["max-age"])
    elif "expires" in headers:
        lifetime = (parse_timestamp(headers["expires"]) or date) - date
    else:
        unchanged_for = date - (parse_timestamp(headers.get("last-modified", "")) or date)
        lifetime = min(unchanged_for / 10, _LONGEST_GUESS)
    return lifetime - _seconds(headers.get("age"))


def may_be_shared(headers: HeaderLines) -> bool:
    """Whether one visit's copy may serve another, which has other cookies and another Referer."""
    varies_by = {name.strip() for name in vary(headers).lower().split(",")}
    is_personal = not varies_by.isdisjoint(("*", "cookie", "referer"))
    return not is_personal and _directives(headers).keys().isdisjoint(("no-store", "private"))


def vary(headers: HeaderLines) -> str:
    """The request's headers that selected this response, as a list with commas (section 4.1)."""
    return ",".join(value for name, value in headers if name.lower() == "vary")


def validators(entry: CacheEntry) -> dict[str, str]:
    """The headers of a conditional request (section 4.3.1)."""
    return {
        condition: value
        for name, condition in _VALIDATORS.items()
        if (value := entry.headers.get(name))
    }


def revalidated(
    entry: CacheEntry, headers_of_304: HeaderLines, now: float, proxy_id: int | None
) -> CacheEntry:
    """Section 4.3.4: a 304's fields replace the stored ones."""
    updates = _storable(headers_of_304)
    # Section 3.2 exempts fields that the stored body depends on. Servers put their default
    # Content-Type on a 304, which would change how the same bytes are decoded.
    updates.pop("content-type", None)
    stored = _storable(entry.header_lines) | updates
    return replace(
        entry,
        headers=_last(stored),
        repeated=_repeated(stored),
        checked_time=now,
        proxy_id=proxy_id,
    )


def _storable(headers: HeaderLines) -> dict[str, list[str]]:
    lowered = [(name.lower(), value) for name, value in headers]
    # Section 3.1: Connection names further hop-by-hop fields.
    listed = ",".join(value for name, value in lowered if name == "connection")
    named = {name.strip() for name in listed.lower().split(",")}
    stored: dict[str, list[str]] = {}
    for name, value in lowered:
        if name not in _NEVER_STORED and name not in named and not name.startswith("proxy-"):
            kept = without_credentials(value) if name in _HOLDING_A_URL else value
            stored.setdefault(name, []).append(kept)
    return stored


def _last(stored: dict[str, list[str]]) -> dict[str, str]:
    return {name: values[-1] for name, values in stored.items()}


def _repeated(stored: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: values for name, values in stored.items() if len(values) > 1}


def _directives(headers: HeaderLines) -> dict[str, str]:
    lines = (value for name, value in headers if name.lower() == "cache-control")
    parts = (each.partition("=") for each in ",".join(lines).lower().split(","))
    return {name.strip(): value.strip(' "') for name, _, value in parts}


def _seconds(text: str | None) -> float:
    return float(text) if text and text.isascii() and text.isdigit() else 0
