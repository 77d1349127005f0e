"""One verdict per attempt: what happened, and whose fault it was."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import Enum, StrEnum, auto

LONGEST_RETRY_AFTER = 7 * 86400
_PROXY_SERVER = re.compile(r"tinyproxy|squid|privoxy|3proxy", re.IGNORECASE)


class Verdict(StrEnum):
    """What kind of outcome an attempt had. The values are stored and exported."""

    OK = "ok"
    NOT_MODIFIED = "not_modified"
    REDIRECT = "redirect"
    GONE = "gone"
    FORBIDDEN = "forbidden"
    RATE_LIMITED = "rate_limited"
    CHALLENGE = "challenge"
    SERVER_ERROR = "server_error"
    PROXY_ERROR = "proxy_error"


SUCCESSES = frozenset({Verdict.OK, Verdict.NOT_MODIFIED, Verdict.REDIRECT})
REFUSALS = frozenset({Verdict.RATE_LIMITED, Verdict.CHALLENGE})
ANSWERS = SUCCESSES | {Verdict.GONE, Verdict.FORBIDDEN}


class FailedAt(Enum):
    """Where a request failed, as far as the client can tell."""

    PROXY_UNREACHABLE = auto()
    PROXY = auto()
    SITE = auto()
    EITHER = auto()


@dataclass(frozen=True, slots=True)
class Judgement:
    """A verdict, with its grounds."""

    verdict: Verdict
    reason: str | None = None
    status: int | None = None
    retry_after: float | None = None
    doubtful: bool = False
    """It came through a proxy that may be the cause; only another proxy can tell."""
    reached_site: bool = True
    """False only when it is certain that the site saw nothing."""


def judge_response(
    status: int, headers: Mapping[str, str], challenge: str | None, *, proxied: bool, now: float
) -> Judgement:
    """`headers` has lower-case names, and `challenge` is the detector's reason, if any."""
    if proxied and status >= 400 and (own := _judge_proxys_own_reply(status, headers)):
        return own
    wait = parse_retry_after(headers, now) if status >= 400 or challenge else None
    if challenge:
        return Judgement(Verdict.CHALLENGE, challenge, status, wait)
    if 200 <= status < 300:
        return Judgement(Verdict.OK, status=status)
    if 300 <= status < 400:
        return Judgement(Verdict.NOT_MODIFIED if status == 304 else Verdict.REDIRECT, None, status)
    reason = f"HTTP {status}"
    if status == 429 or (status == 503 and wait is not None):
        return Judgement(Verdict.RATE_LIMITED, reason, status, wait)
    if status in (404, 410):
        return Judgement(Verdict.GONE, reason, status)
    if 400 <= status < 500 and status != 408:
        doubtful = proxied and status in (401, 402, 403)
        return Judgement(Verdict.FORBIDDEN, reason, status, doubtful=doubtful)
    doubtful = proxied and status in (502, 504)
    return Judgement(Verdict.SERVER_ERROR, reason, status, doubtful=doubtful)


def _judge_proxys_own_reply(status: int, headers: Mapping[str, str]) -> Judgement | None:
    server = headers.get("server", "")
    # tinyproxy answers 401 to bad credentials. Squid's name proves less: sites run it too.
    if status == 407 or (status in (401, 403) and server.startswith("tinyproxy")):
        what = "the request" if status == 403 else "the credentials"
        reason = f"the proxy refused {what}: HTTP {status}"
        return Judgement(Verdict.PROXY_ERROR, reason, status, reached_site=False)
    if status >= 500 and "retry-after" not in headers and _PROXY_SERVER.match(server):
        reason = f"the proxy could not reach the site: HTTP {status}"
        return Judgement(Verdict.SERVER_ERROR, reason, status, doubtful=True)
    return None


def judge_failure(where: FailedAt, reason: str) -> Judgement:
    if where in (FailedAt.SITE, FailedAt.EITHER):
        return Judgement(Verdict.SERVER_ERROR, reason, doubtful=where is FailedAt.EITHER)
    return Judgement(Verdict.PROXY_ERROR, reason, reached_site=where is FailedAt.PROXY)


def parse_retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait (RFC 9110, section 10.2.3). A date is read against the site's own clock."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value, re.ASCII):
        return min(float(value), LONGEST_RETRY_AFTER)
    if (until := _timestamp(value)) is None:
        return None
    sites_now = _timestamp(headers.get("date", "")) or now
    return min(max(0.0, until - sites_now), LONGEST_RETRY_AFTER)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
