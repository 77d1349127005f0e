"""What every HTTP client is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from crawler.config.schema import DomainOptions
from crawler.politeness.verdict import FailedAt
from proxies.proxy import Proxy

_LISTS = ("proxy-status", "ratelimit")


@dataclass(slots=True)
class HttpRequest:
    """One request. `options` gives its timeout, its size limit and the certificates to trust."""

    url: str
    headers: Sequence[tuple[str, str]]
    """In Latin-1, so that each character stands for one byte."""
    proxy: Proxy | None
    options: DomainOptions
    method: str = "GET"
    body: bytes = b""
    needs_whole_body: bool = True
    """If so, a 2xx body over the limit is skipped. Otherwise its beginning will do."""
    text_only: bool = False
    takes_cut_body: bool = False
    """Even a page whose body breaks off is a reply."""
    bind_address: tuple[str, int] | None = None
    is_public_only: bool = False
    """It is not sent if its host's name has led straight to a private address."""

    @property
    def if_unclear(self) -> FailedAt:
        """Where it failed, when the failure itself does not tell."""
        return FailedAt.EITHER if self.proxy else FailedAt.SITE

    @property
    def is_relayed(self) -> bool:
        return self.proxy is not None and self.proxy.relays(self.url)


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
    is_cut: bool = False
    """Its body broke off. For a page that is a failure, unless it `takes_cut_body`."""
    was_compressed: bool = False
    fields: list[tuple[str, str]] = field(init=False)
    """Each header line, with its name in lower case."""
    headers: dict[str, str] = field(init=False)
    """The last value of each, or all of them for a list that is acted on."""

    @property
    def is_framed(self) -> bool:
        """In HTTP/1: its body ends by a length or a last chunk, and not with the connection."""
        return "content-length" in self.headers or "transfer-encoding" in self.headers

    def __post_init__(self) -> None:
        self.fields = decoded_lines(self.raw_headers)
        self.headers = dict(self.fields)
        for name in _LISTS:
            if name in self.headers:
                self.headers[name] = ", ".join(v for n, v in self.fields if n == name)


def decoded_lines(raw: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    """Header lines as Latin-1 text, with each name in lower case."""
    return [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in raw]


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
    tunnel_reply: Reply | None = None
    """What the proxy answered, if it refused to open a tunnel."""


@dataclass(slots=True)
class Transfer:
    """One request on the wire: its times, and its reply or failure."""

    started_at: float
    sent_at: float | None = None
    """After connecting and tunnelling. None if it never left, or the client cannot tell."""
    left_by: float | None = None
    """If the client cannot tell: the latest that it can have left."""
    ended_at: float = 0
    latency: float | None = None
    bytes: int = 0
    reply: Reply | None = None
    failure: TransportFailure | None = None
    skipped: str | None = None
    """Why the body was not read."""
    local_port: int | None = None
    """Tells one connection from another."""
    has_left_exit: bool = False
    """It went through a rotating gateway under `sticky`, and the next will take another exit."""
    skew: float = 0
    """How far these times, which are steady, are ahead of the wall clock. Set when it is judged."""

    @property
    def seen_at(self) -> float:
        """When it ended, by the wall clock."""
        return self.ended_at - self.skew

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

    It raises `Shortage` if this machine has no descriptor or port for the request. The one behind
    `Fetcher` has the same methods, but they block.
    """

    async def send(self, request: HttpRequest, listener: Listener = NOBODY) -> Transfer: ...

    async def close(self) -> None: ...
