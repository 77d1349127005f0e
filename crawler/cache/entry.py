"""What the cache keeps of a response, under which name, and the JSON kept beside its body."""

import hashlib
import json
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime

FORMAT = 1


@dataclass(frozen=True, slots=True)
class CacheEntry:
    """A cached response."""

    url: str
    status: int
    headers: dict[str, str]
    """The last value of each, under its name in lower case."""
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
    repeated: dict[str, list[str]] = field(default_factory=dict)
    """All the values of those headers that came more than once."""
    is_new_visitors: bool = False
    """It was asked for without the cookies of earlier pages. That matters if it is `personal`."""
    variant: str | None = None
    """A hash of the request's headers that may have selected it, for a user's spider."""
    is_rendered: bool = False
    """The body is the page as its scripts left it. The site's own has an entry beside it."""
    price_sources: tuple[str, ...] = ()
    """Of a rendered page: hashes that name the requests from which its price came."""

    @property
    def header_lines(self) -> list[tuple[str, str]]:
        return [
            (name, value)
            for name, last in self.headers.items()
            for value in self.repeated.get(name, [last])
        ]


def cache_key(url: str, method: str = "GET", body: bytes = b"", *, visitor: str = "") -> str:
    """`visitor` is a hash of the headers and cookies that the domain or the spider adds."""
    name = url.encode(errors="surrogatepass")
    if method.upper() != "GET":
        # The length keeps the end of a URL from passing for the start of a body.
        name = b"%s %d %s%s" % (method.upper().encode(), len(name), name, body)
    if visitor:
        name = b"%s\n%s" % (visitor.encode(), name)
    return hashlib.sha256(name).hexdigest()


def rendered_key(key: str) -> str:
    """Where the rendered page is kept, given the key of its document."""
    return hash_of(f"rendered {key}".encode())


def short_key(key: str) -> int:
    """For a `KeySet`."""
    return int(key[:15], 16)


def hash_of(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def metadata_of(key: str, entry: CacheEntry) -> bytes:
    fields = {
        "format": FORMAT,
        "key": key,
        "url": entry.url,
        "status": entry.status,
        "fetch_time": _iso(entry.fetch_time),
        "checked_time": _iso(entry.checked_time),
        "content_hash": entry.content_hash,
        "proxy_id": entry.proxy_id,
        "personal": entry.personal,
        "headers": entry.headers,
    }
    if entry.repeated:
        fields["repeated"] = entry.repeated
    if entry.is_new_visitors:
        fields["new_visitor"] = True
    if entry.variant:
        fields["variant"] = entry.variant
    if entry.is_rendered:
        fields["rendered"] = True
    if entry.price_sources:
        fields["price_sources"] = entry.price_sources
    if entry.reading:
        fields["reading"] = b64encode(entry.reading).decode()
    return json.dumps(fields).encode()


def entry_from(key: str, metadata: bytes, body: bytes) -> CacheEntry | None:
    """The entry, if the metadata is whole, of this format, and about this key and this body."""
    try:
        fields = json.loads(metadata)
        if fields["format"] != FORMAT or fields["key"] != key:
            return None
        entry = CacheEntry(
            url=fields["url"],
            status=fields["status"],
            headers=fields["headers"],
            body=body,
            content_hash=fields["content_hash"],
            fetch_time=datetime.fromisoformat(fields["fetch_time"]).timestamp(),
            checked_time=datetime.fromisoformat(fields["checked_time"]).timestamp(),
            proxy_id=fields["proxy_id"],
            personal=fields["personal"],
            reading=b64decode(fields["reading"]) if "reading" in fields else None,
            repeated=fields.get("repeated", {}),
            is_new_visitors=fields.get("new_visitor") is True,
            variant=fields.get("variant"),
            is_rendered=fields.get("rendered") is True,
            price_sources=tuple(map(str, fields.get("price_sources", ()))),
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return entry if _well_typed(entry) and entry.content_hash == hash_of(body) else None


def _well_typed(entry: CacheEntry) -> bool:
    return (
        isinstance(entry.url, str)
        and isinstance(entry.status, int)
        and isinstance(entry.proxy_id, int | None)
        and isinstance(entry.personal, bool)
        and isinstance(entry.headers, dict)
        and isinstance(entry.repeated, dict)
        and all(isinstance(values, list) for values in entry.repeated.values())
        and all(isinstance(value, str) for value in entry.headers.values())
        and all(isinstance(value, str) for _, value in entry.header_lines)
    )


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()
