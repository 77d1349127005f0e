"""How long a reply's headers ask the client to wait."""

import re
from collections.abc import Iterator, Mapping

from crawler.times import parse_timestamp

LONGEST_RETRY_AFTER = 7 * 86400
LONGEST_RESET = 3600
"""Of a `RateLimit` header. If the site needs longer, it will refuse, and say so."""
UNSTATED_RESET = 10

_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_PARAMETER = re.compile(r"\b(r|t|remaining|reset)\s*=\s*([^\s;,]*)")
_QUOTED = re.compile(r'"[^"]*"')
_PREFIXES = ("x-ratelimit", "x-rate-limit", "ratelimit")
_UNIX_TIME = 10**9
"""A larger reset is a moment, in seconds or milliseconds, and not a duration."""


def parse_retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds to wait (RFC 9110, section 10.2.3). A date is read against the site's own clock."""
    value = headers.get("retry-after", "").strip()
    wait = (
        float(value) if _NUMBER.fullmatch(value) else _until(parse_timestamp(value), headers, now)
    )
    return None if wait is None else min(wait, LONGEST_RETRY_AFTER)


def parse_rate_limit(headers: Mapping[str, str], now: float) -> float | None:
    """Seconds until the site takes requests again, if it says that none are left."""
    waits = [
        _until_reset(reset.strip(), headers, now)
        for remaining, reset in _quotas(headers)
        if _NUMBER.fullmatch(remaining.strip()) and float(remaining) < 1
    ]
    return min(max(waits), LONGEST_RESET) if waits else None


def _quotas(headers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """What remains of each and when it is reset, in the forms that the IETF's drafts have had."""
    for prefix in _PREFIXES:
        if remaining := headers.get(f"{prefix}-remaining"):
            yield remaining, headers.get(f"{prefix}-reset", "")
    if stated := _QUOTED.sub("", headers.get("ratelimit", "")):
        for policy in [stated] if "remaining" in stated else stated.split(","):
            said = dict(_PARAMETER.findall(policy))
            yield said.get("r", said.get("remaining", "")), said.get("t", said.get("reset", ""))


def _until_reset(reset: str, headers: Mapping[str, str], now: float) -> float:
    if not _NUMBER.fullmatch(reset):
        wait = _until(parse_timestamp(reset), headers, now)
        return UNSTATED_RESET if wait is None else wait
    number = float(reset)
    if number >= _UNIX_TIME:
        return _until(number / 1000 if number >= 1000 * _UNIX_TIME else number, headers, now) or 0
    age = headers.get("age", "").strip()  # A cache repeats the header with the page.
    return max(0, number - float(age)) if _NUMBER.fullmatch(age) else number


def _until(moment: float | None, headers: Mapping[str, str], now: float) -> float | None:
    if moment is None:
        return None
    return max(0.0, moment - (parse_timestamp(headers.get("date", "")) or now))
