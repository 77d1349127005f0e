import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

from protego import Protego

MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, section 2.5
MAX_ROBOTS_REDIRECTS = 5  # section 2.3.1.2
ROBOTS_LIFETIME = 24 * 3600  # section 2.4
_CONTACT = re.compile(r"https?://[^\s;)]*|[\w.+-]+@[\w.-]+")
_NOTE_PREFIX = "robots "


class Availability(StrEnum):
    """Whether a robots.txt could be had."""

    FETCHED = "fetched"
    """Also when the site has none: a 4xx allows everything (section 2.3.1.3)."""
    WAIVED = "waived"
    """Unreachable, and the config says to go on."""
    UNREACHABLE = "unreachable"
    """Nothing may be fetched (section 2.3.1.4)."""


@dataclass(frozen=True)
class Rules:
    """What one origin's robots.txt says, and how that is passed between workers and runs."""

    text: str
    fetched_at: float
    availability: Availability = Availability.FETCHED
    unproven: int | None = None
    """The last proxy that was refused it, when none of its pool had ever worked."""

    @classmethod
    def from_body(cls, body: bytes, fetched_at: float) -> "Rules":
        if len(body) > MAX_ROBOTS_BYTES:
            # Half a line could allow more than the whole one does.
            body = body[: MAX_ROBOTS_BYTES + 1]
            body = body[: max(body.rfind(b"\n"), body.rfind(b"\r"), 0)]
        encoding = "utf-16" if body[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return cls(body.decode(encoding, errors="ignore"), fetched_at)

    @classmethod
    def from_note(cls, note: bytes) -> "Rules":
        text, fetched_at, availability, *unproven = json.loads(note)
        return cls(text, fetched_at, Availability(availability), *unproven)

    def to_note(self) -> bytes:
        rare = [self.unproven] if self.unproven else []
        return json.dumps([self.text, self.fetched_at, self.availability, *rare]).encode()

    def allows(self, url: str, user_agent: str) -> bool:
        if self.availability is not Availability.FETCHED:
            return self.availability is Availability.WAIVED
        return self._parsed.can_fetch(url, _identity(user_agent))

    def crawl_delay(self, user_agent: str) -> float:
        """At most the rules' lifetime: by then robots.txt is due, and may have been corrected."""
        return min(self._parsed.crawl_delay(_identity(user_agent)) or 0, ROBOTS_LIFETIME)

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)

    @cached_property
    def _parsed(self) -> Protego:
        return Protego.parse(self.text)


@cache
def _identity(user_agent: str) -> str:
    """Without contact details: a group for `bot` is not ours because of `+https://x.org/bot`."""
    return _CONTACT.sub(" ", user_agent)


def note_name(origin: str) -> str:
    return _NOTE_PREFIX + origin


class KnownRules:
    """The robots.txt rules that this worker knows, and whether they are still good."""

    def __init__(self, run_started_at: float, *, refresh: bool = False) -> None:
        self.run_started_at = run_started_at
        self._refresh = refresh
        self._by_domain: dict[str, dict[str, Rules]] = {}

    def read(self, domain: str, notes: Mapping[str, bytes]) -> None:
        for name, note in notes.items():
            if name.startswith(_NOTE_PREFIX):
                self.write(domain, name.removeprefix(_NOTE_PREFIX), Rules.from_note(note))

    def write(self, domain: str, origin: str, rules: Rules) -> None:
        self._by_domain.setdefault(domain, {})[origin] = rules

    def current(self, domain: str, origin: str, now: float, retry_after: float) -> Rules | None:
        """None when they must be fetched. A failure holds for `retry_after`, within one run."""
        rules = self._by_domain.get(domain, {}).get(origin)
        if rules is None:
            return None
        failed = rules.availability is not Availability.FETCHED
        if (failed or self._refresh) and rules.fetched_at < self.run_started_at:
            return None
        lifetime = min(retry_after, ROBOTS_LIFETIME) if failed else ROBOTS_LIFETIME
        return rules if now - rules.fetched_at < lifetime else None

    def crawl_delay(self, domain: str, user_agent: str, now: float, other_than: str = "") -> float:
        """A domain has one pace, so the longest of its origins' delays applies."""
        known = self.of_other_origins(domain, other_than, now)
        return max((rules.crawl_delay(user_agent) for rules in known), default=0)

    def of_other_origins(self, domain: str, origin: str, now: float) -> list[Rules]:
        return [
            rules
            for other, rules in self._by_domain.get(domain, {}).items()
            if other != origin
            and rules.availability is Availability.FETCHED
            and now - rules.fetched_at < ROBOTS_LIFETIME
        ]
