from dataclasses import dataclass

from crawler.politeness.reasons import Cause, Reason

FOR_THIS_RUN = 1e11
"""The end of a halt that only the next run lifts. Finite, so that it can be stored anywhere."""


@dataclass(frozen=True, slots=True)
class Limits:
    """What the config allows a domain's gate."""

    delay: float = 3
    jitter: float = 1
    concurrency: int = 1
    backoff: float = 30
    halt_for: float = FOR_THIS_RUN
    target_concurrency: float | None = None
    """AutoThrottle's aim; None turns its latency rule off."""
    start_delay: float = 0
    max_delay: float = 60


@dataclass(slots=True)
class Gate:
    """When a domain may be asked. The frontier applies `opens_at`, `limit` and `spacing`."""

    next_at: float = 0
    limit: int = 1
    """Requests in flight. One until the first response, since Crawl-delay is not known yet."""
    spacing: float = 0
    """The least time between two requests that overlap."""

    paused_until: float = 0
    rests_until: float = 0
    halted_until: float = 0
    reason: Reason | None = None
    """Why it is paused, resting or halted."""

    last_ended_at: float = 0
    crawl_delay: float = 0
    latency_delay: float | None = None
    learned_delay: float = 0
    refused_delay: float = 0
    """The interval between requests at which the site last refused."""
    interval: float = 0
    """The mean interval since the last refusal."""

    backed_off_at: float = 0
    refusals_in_a_row: int = 0
    paused_for: float = 0
    """In all, since the last success."""
    strikes: int = 0
    """Times that slowing down was followed by another refusal soon after."""
    streak: int = 0
    """Successes since the last refusal."""
    successes: int = 0
    errors_in_a_row: int = 0
    failed_urls_in_a_row: int = 0
    lowered_to: int | None = None
    """The concurrency after a refusal or repeated errors, until it has recovered."""

    forbidden_in_a_row: int = 0
    ban_checks_passed: int = 0
    """Since a page was last let in."""
    banned_at: float = 0
    """When a check for a ban was last refused."""
    last_good_url: str | None = None
    earlier_good_url: str | None = None
    """The last two pages that have worked, for that check."""

    @property
    def spaces_overlaps(self) -> bool:
        """Whether the next request must wait until `spacing` after this one has gone out."""
        return self.limit > 1 and bool(self.spacing)

    @property
    def cause(self) -> Cause | None:
        return self.reason.cause if self.reason else None

    def is_shut(self, now: float) -> bool:
        """By trouble, unlike a wait for its hours or a budget."""
        return max(self.halted_until, self.paused_until) > now

    @property
    def opens_at(self) -> float:
        return max(self.next_at, self.paused_until, self.rests_until, self.halted_until)
