import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from protego import Protego

from crawler.robots import octets
from crawler.robots.groups import OURS, product_token, with_groups_renamed
from crawler.robots.limits import with_limits_tidied
from crawler.times import Window

MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, section 2.5
MAX_ROBOTS_REDIRECTS = 5  # section 2.3.1.2
ROBOTS_LIFETIME = 24 * 3600  # section 2.4
_NOTE_PREFIX = "robots "


class Availability(StrEnum):
    """Whether a robots.txt could be had."""

    FETCHED = "fetched"
    """Also when the site has none: a 4xx allows everything (section 2.3.1.3)."""
    WAIVED = "waived"
    """Unreachable, and the config says to go on."""
    UNREACHABLE = "unreachable"
    """Nothing may be fetched (section 2.3.1.4)."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """A 4xx for robots.txt that may have been a gateway's, or a ban's."""

    status: int
    proxy_id: int | None
    """The way that it came; None is direct."""
    page_came: bool = False
    """Since then, the same way."""

    @property
    def says_absent(self) -> bool:
        return self.status in (404, 410)


@dataclass(frozen=True)
class Rules:
    """What one origin's robots.txt says, and how that is passed between workers and runs."""

    text: str
    fetched_at: float
    availability: Availability = Availability.FETCHED
    unproven: int | None = None
    """The last proxy that was refused it, when none of its pool had ever worked."""
    doubt: Doubt | None = None
    """Set after a 4xx, when `text` is that of the last good rules, if any."""
    _groups: dict[str, Protego] = field(default_factory=dict, init=False, compare=False, repr=False)

    @classmethod
    def from_body(cls, body: bytes, fetched_at: float) -> "Rules":
        if len(body) > MAX_ROBOTS_BYTES:
            # Half a line could allow more than the whole one does.
            body = body[: MAX_ROBOTS_BYTES + 1]
            body = body[: max(body.rfind(b"\n"), body.rfind(b"\r"), 0)]
        return cls(octets.as_text(body), fetched_at)

    @classmethod
    def from_note(cls, note: bytes) -> "Rules":
        text, fetched_at, availability, *rare = json.loads(note)
        unproven, doubt = [*rare, None, None][:2]
        return cls(text, fetched_at, Availability(availability), unproven, doubt and Doubt(*doubt))

    def to_note(self) -> bytes:
        doubt = self.doubt and [self.doubt.status, self.doubt.proxy_id, self.doubt.page_came]
        rare = [self.unproven, doubt] if self.unproven or doubt else []
        return json.dumps([self.text, self.fetched_at, self.availability, *rare]).encode()

    @property
    def was_denied(self) -> bool:
        """robots.txt answered a 4xx other than 404 or 410."""
        return self.doubt is not None and not self.doubt.says_absent

    @property
    def is_provisional(self) -> bool:
        """A 4xx has yet to be borne out, so these rules are not kept for a later run."""
        return self.doubt is not None and (bool(self.text) or not self.doubt.page_came)

    def expired(self) -> "Rules":
        """A copy that has robots.txt asked for again, and keeps the text until then."""
        return replace(self, fetched_at=0)

    def allows(self, url: str, user_agent: str) -> bool:
        if self.availability is not Availability.FETCHED:
            return self.availability is Availability.WAIVED
        return self._for(user_agent).can_fetch(octets.comparable(url), OURS)

    def crawl_delay(self, user_agent: str) -> float:
        """By Crawl-delay or Request-rate, whichever is slower.

        At most the rules' lifetime: by then robots.txt is due, and may have been corrected.
        """
        group = self._for(user_agent)
        rate = group.request_rate(OURS)
        by_rate = rate.seconds / rate.requests if rate else 0
        return min(max(group.crawl_delay(OURS) or 0, by_rate), ROBOTS_LIFETIME)

    def visit_time(self, user_agent: str) -> Window | None:
        stated = self._for(user_agent).visit_time(OURS)
        return Window(stated.start_time, stated.end_time) if stated else None

    @cached_property
    def sitemaps(self) -> list[str]:
        return list(Protego.parse(self.text).sitemaps)

    def _for(self, user_agent: str) -> Protego:
        if (token := product_token(user_agent)) not in self._groups:
            renamed = with_groups_renamed(self.text, token)
            self._groups[token] = Protego.parse(with_limits_tidied(octets.comparable(renamed)))
        return self._groups[token]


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

    def latest(self, domain: str, origin: str) -> Rules | None:
        """However old."""
        return self._by_domain.get(domain, {}).get(origin)

    def current(self, domain: str, origin: str, now: float, retry_after: float) -> Rules | None:
        """None when they must be fetched. A failure holds for `retry_after`, within one run."""
        if (rules := self.latest(domain, origin)) is None:
            return None
        failed = rules.availability is not Availability.FETCHED
        is_for_one_run = failed or rules.is_provisional or self._refresh
        if is_for_one_run and rules.fetched_at < self.run_started_at:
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
