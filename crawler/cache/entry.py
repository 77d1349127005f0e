"""What the cache keeps of a response, and under which name."""

import hashlib
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class CacheEntry:
    url: str
    status: int
    headers: dict[str, str]
    """With lower-case names."""
    body: bytes = field(repr=False)
    content_hash: str
    fetch_time: float
    """When the body was downloaded."""
    checked_time: float
    """When the site last sent or confirmed it."""
    proxy_id: int | None = None
    personal: bool = False
    """Cookies were involved, so another visitor might be shown something else."""
    reading: bytes | None = field(default=None, repr=False)
    """What the `site` spider took from the body, packed."""


def cache_key(url: str, method: str = "GET", body: bytes = b"") -> str:
    name = url.encode(errors="surrogatepass")
    if method.upper() != "GET":
        # The length keeps the end of a URL from passing for the start of a body.
        name = b"%s %d %s%s" % (method.upper().encode(), len(name), name, body)
    return hashlib.sha256(name).hexdigest()


def hash_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()
