from collections.abc import Mapping

from crawler.robots.rules import ROBOTS_LIFETIME, Availability, Rules

_NOTE_PREFIX = "robots "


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
