"""What every HTTP client is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from crawler.config.schema import DomainOptions
from crawler.extraction.decoding import is_text_type, media_type
from crawler.politeness.verdict import FailedAt
from proxies.proxy import Proxy


@dataclass(slots=True)
class HttpRequest:
    """One request. `options` gives its timeout, its size limit and the certificates to trust."""

    url: str
    headers: Sequence[tuple[str, str]]
    proxy: Proxy | None
    options: DomainOptions
    method: str = "GET"
    body: bytes = b""
    needs_whole_body: bool = True
    """If so, a 2xx body over the limit is skipped. Otherwise its beginning will do."""
    text_only: bool = False


@dataclass(slots=True)
class Reply:
    """An HTTP reply, with its body decompressed."""

    status: int
    raw_headers: Sequence[tuple[bytes, bytes]]
    body: bytes = b""
    address: str | None = None
    protocol: str | None = None
    url: str | None = None
    """Where it came from, which differs if a third party's handler follows redirects."""
    headers: dict[str, str] = field(init=False)
    """The last value of each, under its name in lower case."""

    def __post_init__(self) -> None:
        self.headers = {
            name.decode("latin-1").lower(): value.decode("latin-1")
            for name, value in self.raw_headers
        }


class FailureKind(Enum):
    """How a request failed, as far as a spider's errback can tell."""

    DNS = auto()
    CONNECTING = auto()
    TIMEOUT = auto()
    CUT_BODY = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class TransportFailure:
    """Why there is no reply, in our own words: a client's may quote a password."""

    where: FailedAt
    reason: str
    kind: FailureKind = FailureKind.OTHER


@dataclass(slots=True)
class Transfer:
    """One request on the wire: its times, and its reply or failure."""

    started_at: float
    sent_at: float | None = None
    """After connecting and tunnelling. None if it never left, or the client cannot tell."""
    ended_at: float = 0
    latency: float | None = None
    bytes: int = 0
    reply: Reply | None = None
    failure: TransportFailure | None = None
    skipped: str | None = None
    """Why the body was not read."""

    @property
    def left_at(self) -> float:
        return self.sent_at or self.started_at


class Listener:
    """Hears of a transfer while it is under way. This one lets it run."""

    def sent(self) -> None: ...

    def wants_body(self, reply: Reply, length: int | None, latency: float | None) -> bool:
        return True

    def wants_more(self, chunk: bytes) -> bool:
        return True


NOBODY = Listener()


class Transport(Protocol):
    """Sends a request exactly once, by its proxy, and follows no redirect.

    The one behind `Fetcher` has the same methods, but they block.
    """

    async def send(self, request: HttpRequest, listener: Listener = NOBODY) -> Transfer: ...

    async def close(self) -> None: ...


class BodyBuffer:
    """Gathers a body within the request's limits. It counts decompressed bytes."""

    def __init__(self, request: HttpRequest, reply: Reply, length: int | None) -> None:
        self.skipped: str | None = None
        self._limit = request.options.max_body_size
        self._chunks: list[bytes] = []
        self._size = 0
        is_page = 200 <= reply.status < 300 and request.method != "HEAD"
        self._must_be_whole = is_page and request.needs_whole_body
        content_type = reply.headers.get("content-type")
        if self._must_be_whole and request.text_only and not is_text_type(content_type):
            self.skipped = f"it is not text ({media_type(content_type)})"
        else:
            self._check_size(length or 0)

    @property
    def has_room(self) -> bool:
        return not self.skipped and self._size <= self._limit

    @property
    def body(self) -> bytes:
        return b"" if self.skipped else b"".join(self._chunks)

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._size += len(chunk)
        self._check_size(self._size)

    def _check_size(self, size: int) -> None:
        if self._must_be_whole and size > self._limit:
            self.skipped = f"its body is larger than max_body_size ({self._limit} bytes)"
