"""One verdict per attempt: what happened, and whose fault it was."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from crawler.politeness.gateways import GatewayReply, Trouble
from crawler.politeness.stated_waits import parse_rate_limit, parse_retry_after

_SLOW_DOWN = (429, 430)
_PAYMENT_HEADERS = ("crawler-price", "payment-required")


class Verdict(StrEnum):
    """What kind of outcome an attempt had. The values are stored and exported."""

    OK = "ok"
    NOT_MODIFIED = "not_modified"
    REDIRECT = "redirect"
    GONE = "gone"
    FORBIDDEN = "forbidden"
    WALL = "wall"
    RATE_LIMITED = "rate_limited"
    CHALLENGE = "challenge"
    BANNED = "banned"
    SERVER_ERROR = "server_error"
    PROXY_ERROR = "proxy_error"


SUCCESSES = frozenset({Verdict.OK, Verdict.NOT_MODIFIED, Verdict.REDIRECT})
REFUSALS = frozenset({Verdict.RATE_LIMITED, Verdict.CHALLENGE, Verdict.BANNED})
GONE_STATUSES = (404, 410)
ANSWERS = SUCCESSES | {Verdict.GONE, Verdict.FORBIDDEN, Verdict.WALL}


class NoContent(NamedTuple):
    """What a 200 or a redirect turns out to be, when it is no way to the page."""

    verdict: Verdict
    reason: str


class FailedAt(Enum):
    """Where a request failed, as far as the client can tell."""

    PROXY_UNREACHABLE = auto()
    PROXY = auto()
    SITE = auto()
    EITHER = auto()
    CONNECTION = auto()
    """An HTTP/2 connection ended under it, as servers routinely have them do."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A verdict, with its grounds."""

    verdict: Verdict
    reason: str | None = None
    status: int | None = None
    retry_after: float | None = None
    """The wait that was asked for: by the site, even with a page, or else by the gateway."""
    doubtful: bool = False
    """It came through a proxy that may be the cause; only another proxy can tell."""
    reached_site: bool = True
    """False only when it is certain that the site saw nothing."""
    gateway: Trouble | None = None
    """Set when the reply was the proxy's own."""
    is_routine: bool = False
    """A failure that says nothing of the site, the proxy or the URL, unless it recurs."""

    @property
    def is_busy_gateway(self) -> bool:
        return self.gateway is not None and self.retry_after is not None


def judge_response(
    status: int, headers: Mapping[str, str], challenge: str | None, *, proxied: bool, now: float
) -> Judgement:
    """Of the site's reply. `headers` has lower-case names; `challenge` is the detector's reason."""
    asked = parse_retry_after(headers, now) if status >= 400 or challenge else None
    wait = parse_rate_limit(headers, now) if asked is None else asked
    if status == 402 and (header := next(filter(headers.get, _PAYMENT_HEADERS), None)):
        price = f" ({headers[header][:40]})" if header == "crawler-price" else ""
        reason = f"HTTP 402: the site asks for payment{price}"
        return Judgement(Verdict.FORBIDDEN, reason, status, wait)
    if challenge:
        return Judgement(Verdict.CHALLENGE, challenge, status, wait)
    if 200 <= status < 300:
        return Judgement(Verdict.OK, None, status, wait)
    if 300 <= status < 400:
        verdict = Verdict.NOT_MODIFIED if status == 304 else Verdict.REDIRECT
        return Judgement(verdict, None, status, wait)
    reason = f"HTTP {status}"
    # CDNs put `Retry-After: 0` on every error page of their own making.
    asks_to_wait = (status < 500 and asked) or (status == 403 and wait)
    if status in _SLOW_DOWN or asks_to_wait or (status == 503 and asked is not None):
        return Judgement(Verdict.RATE_LIMITED, reason, status, wait)
    if status in GONE_STATUSES:
        return Judgement(Verdict.GONE, reason, status, wait)
    if status < 500 and status != 408:
        doubtful = proxied and status in (401, 402, 403)
        return Judgement(Verdict.FORBIDDEN, reason, status, wait, doubtful=doubtful)
    doubtful = proxied and status in (502, 504)
    return Judgement(Verdict.SERVER_ERROR, reason, status, doubtful=doubtful)


def judge_gateway(reply: GatewayReply, headers: Mapping[str, str], now: float) -> Judgement:
    is_unreached = reply.trouble is Trouble.UNREACHED  # Which may be the site's fault.
    wait = parse_retry_after(headers, now)
    if reply.trouble is Trouble.BUSY or reply.status == 429:
        wait = wait or 0
    return Judgement(
        Verdict.SERVER_ERROR if is_unreached else Verdict.PROXY_ERROR,
        str(reply),
        reply.status,
        wait,
        doubtful=is_unreached,
        reached_site=is_unreached or reply.may_be_sites,
        gateway=reply.trouble,
    )


def judge_failure(where: FailedAt, reason: str) -> Judgement:
    if where is FailedAt.CONNECTION:
        return Judgement(Verdict.SERVER_ERROR, reason, is_routine=True)
    if where in (FailedAt.SITE, FailedAt.EITHER):
        return Judgement(Verdict.SERVER_ERROR, reason, doubtful=where is FailedAt.EITHER)
    return Judgement(Verdict.PROXY_ERROR, reason, reached_site=where is FailedAt.PROXY)
