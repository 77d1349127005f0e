"""Who spoke: tells a proxy's own reply from the site's, by gateways.toml, and what it means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from crawler.package_data import read_toml

_LONGEST_VALUE = 1000
_LONGEST_QUOTE = 160
_PROXY_AUTHENTICATION_REQUIRED = 407


class Via(Enum):
    """How a reply came, which decides who can have written it."""

    DIRECT = auto()
    TUNNEL = auto()
    """Through SOCKS, or under TLS that the system trusts, which may still be a provider's."""
    OPEN = auto()
    """Through a proxy that may have read it: plain HTTP, or TLS under the user's own trust."""
    CONNECT = auto()
    """The proxy's answer to a request for a tunnel."""


class Trouble(Enum):
    """What a gateway's reply means. The values are how that is put."""

    QUOTA = "the proxy's quota is spent"
    CREDENTIALS = "the proxy refused the credentials"
    BUSY = "the proxy is busy"
    REFUSED = "the proxy refused the request"
    UNREACHED = "the proxy could not reach the site"


@dataclass(frozen=True, slots=True)
class GatewayReply:
    """A proxy's own reply."""

    trouble: Trouble
    status: int
    said: str = ""
    may_be_sites: bool = False

    def __str__(self) -> str:
        return f"{self.trouble.value}: HTTP {self.status}" + (f", {self.said}" if self.said else "")


@dataclass(frozen=True, slots=True)
class _Signature:
    vendor: str
    header: str = ""
    pattern: str = "(.*)"
    words_in: Sequence[str] = ()
    body: str = ""
    unless_header: str = ""
    from_status: int = 400
    statuses: Sequence[int] = ()
    sites_too: bool = False

    def words(self, status: int, headers: Mapping[str, str], body: bytes) -> str | None:
        """What the gateway said, or None if the reply does not fit."""
        has_status = status in self.statuses if self.statuses else status >= self.from_status
        if not has_status or self.unless_header in headers:
            return None
        if self.body:
            return self.body if self.body.encode() in body[:_LONGEST_VALUE].lower() else None
        value = headers.get(self.header)
        if not value or not (match := re.search(self.pattern, value[:_LONGEST_VALUE], re.I)):
            return None
        return " ".join([match[1], *(headers[name] for name in self.words_in if name in headers)])


_DATA = read_toml(__package__, "gateways.toml")
_SIGNATURES = [_Signature(**row) for row in _DATA["signature"]]
_QUOTA, _BUSY = (re.compile(_DATA["words"][kind], re.I) for kind in ("quota", "busy"))


def recognise(
    status: int, headers: Mapping[str, str], body: bytes, via: Via, secrets: Sequence[str] = ()
) -> GatewayReply | None:
    """None if it is the site's, as far as can be told. `secrets` are kept out of what was said."""
    if via is Via.DIRECT:
        return None
    for signature in _SIGNATURES:
        if signature.sites_too and (via is Via.TUNNEL or status == 401):
            continue
        if (words := signature.words(status, headers, body)) is not None:
            said = f'{signature.vendor} says "{_quoted(words, secrets)}"' if words else ""
            may_be_sites = signature.sites_too and via is not Via.CONNECT
            may_be_sites &= status != _PROXY_AUTHENTICATION_REQUIRED
            return GatewayReply(_trouble(status, headers, words), status, said, may_be_sites)
    if via is Via.CONNECT or status == _PROXY_AUTHENTICATION_REQUIRED:
        words = body.decode("latin-1") if len(body) < _LONGEST_VALUE else ""
        return GatewayReply(_trouble(status, headers, words), status)
    return None


def _trouble(status: int, headers: Mapping[str, str], words: str) -> Trouble:
    if status == 402 or _QUOTA.search(words):
        return Trouble.QUOTA
    if status in (401, _PROXY_AUTHENTICATION_REQUIRED):
        return Trouble.CREDENTIALS
    if status == 429 or "retry-after" in headers or _BUSY.search(words):
        return Trouble.BUSY
    return Trouble.REFUSED if 300 <= status < 500 else Trouble.UNREACHED


def _quoted(words: str, secrets: Sequence[str]) -> str:
    for secret in filter(None, secrets):
        words = words.replace(secret.encode().decode("latin-1"), "***")
    return "".join(filter(str.isprintable, words))[:_LONGEST_QUOTE].strip()
