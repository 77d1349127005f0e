"""Rewrites Request-rate and Visit-time lines into the one spelling that Protego does not ignore."""

import re

_FLAGS = re.I | re.M | re.A
_RATE = re.compile(
    r"^[ \t]*request[- ]rate[: \t]+(\d{1,9}) */ *(\d+(?:\.\d+)?)? *([smhd])?.*", _FLAGS
)
_VISIT_TIME = re.compile(
    r"^[ \t]*visit[- ]time[: \t]+(\d\d?):?(\d\d)[ -]+(\d\d?):?(\d\d).*", _FLAGS
)
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST = 1e15


def with_limits_tidied(text: str) -> str:
    return _VISIT_TIME.sub(_visit_time, _RATE.sub(_rate, text))


def _rate(line: re.Match[str]) -> str:
    """Protego takes whole numbers only."""
    if not (line[2] or line[3]):
        return line[0]
    seconds = min(float(line[2] or 1) * _SECONDS_IN[(line[3] or "s").lower()], _LONGEST)
    return f"request-rate: {int(line[1]) * 1000}/{round(seconds * 1000)}s"


def _visit_time(line: re.Match[str]) -> str:
    return f"visit-time: {int(line[1]) % 24:02}{line[2]}-{int(line[3]) % 24:02}{line[4]}"
