"""Times as sites and users write them: moments, and daily windows such as `hours`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from difflib import get_close_matches
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo, available_timezones

_WINDOW = re.compile(r"(\d\d?):(\d\d)\s*[-–]\s*(\d\d?):(\d\d)(?:\s+(\S+))?", re.A)
_EXAMPLE = "write it like 22:00-06:00 Europe/Berlin"
_MINUTE = timedelta(minutes=1)

Span = tuple[float, float]


def in_utc(moment: datetime) -> datetime:
    """One without a zone is taken to be in UTC already."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_timestamp(text: str) -> float | None:
    """From ISO 8601, or a date as HTTP and RSS write it. No zone means UTC."""
    parse = datetime.fromisoformat if text[:4].isdigit() else parsedate_to_datetime
    try:
        moment = parse(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


@dataclass(frozen=True, slots=True)
class Window:
    """From `start` until `end`, which is on the next day unless it is later."""

    start: time
    end: time
    zone: tzinfo = UTC

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M} {self.zone}"

    def spans(self, around: float) -> Iterator[Span]:
        """When it opens and closes, over a few days. Daylight saving may skip one altogether."""
        today = datetime.fromtimestamp(around, self.zone).date()
        for day in (today + timedelta(days) for days in range(-2, 3)):
            last_day = day + timedelta(self.end <= self.start)
            opens, closes = self._first_at(day, self.start), self._first_at(last_day, self.end)
            if opens < closes:
                yield opens, closes

    def _first_at(self, day: date, clock: time) -> float:
        """When the clocks first show it, or jump past it."""
        moment = datetime.combine(day, clock, self.zone)
        while moment.timestamp() > moment.replace(fold=1).timestamp():
            moment += _MINUTE
        return moment.timestamp()


def parse_window(text: object) -> Window:
    """Raises ValueError. With no zone, it is UTC."""
    if isinstance(text, Window):
        return text
    if not (match := _WINDOW.fullmatch(str(text).strip())):
        raise ValueError(f"{text!r} is not a window of time: {_EXAMPLE}")
    start, end = match.group(1, 2), match.group(3, 4)
    if start == end:
        raise ValueError(f"{text!r} starts when it ends; for the whole day, leave hours out")
    return Window(_clock(*start), _clock(*end), _zone(match[5] or "UTC"))


def _clock(hours: str, minutes: str) -> time:
    if int(minutes) > 59 or (int(hours), int(minutes)) > (24, 0):
        raise ValueError(f"{hours}:{minutes} is not a time of day")
    return time(int(hours) % 24, int(minutes))


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        nearest = get_close_matches(name.title(), available_timezones(), n=1, cutoff=0.6)
        advice = f"did you mean {nearest[0]}?" if nearest else _EXAMPLE
        raise ValueError(f"{name!r} is not a time zone; {advice}") from None


def opens_at(windows: Sequence[Window], now: float) -> float:
    """The first moment from `now` on that lies in any of them. No windows means always."""
    starts = (start for window in windows for start, end in window.spans(now) if end > now)
    return max(now, min(starts, default=now))


def is_open(windows: Sequence[Window], moment: float) -> bool:
    return opens_at(windows, moment) == moment
