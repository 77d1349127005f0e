"""What the rules are given. Times are Unix seconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.config.schema import AlertKind
from crawler.db.control.workers import WorkerRun


class Key(NamedTuple):
    """What identifies an alert."""

    kind: AlertKind
    subject: str


class Member(NamedTuple):
    """A proxy in a pool, unless an operator has disabled it."""

    id: int
    address: str
    is_active: bool
    average_ms: float | None


class Closure(NamedTuple):
    """A halt, or a pause that no operator ordered."""

    is_halt: bool
    reason: str
    seen_at: float
    until: float | None


class Sample(NamedTuple):
    """A number of requests, and how many of them failed."""

    requests: int = 0
    failures: int = 0


class PriceChange(NamedTuple):
    """A recorded change of a product's price."""

    id: int
    domain: str
    url: str
    name: str | None
    currency: str | None
    old: str | None
    new: str | None


@dataclass(slots=True)
class DomainFacts:
    """What the rules know of one domain."""

    name: str
    pool: list[Member] | None = None
    paused_at: float | None = None
    """By an operator."""
    closure: Closure | None = None
    has_recovered: bool = True
    """Since its open halt or pause alert fired."""
    queued: int = 0
    recent: Sample = field(default_factory=Sample)
    """Its requests in the window; under an open alert, older ones make up a short sample."""
    first_due_at: float | None = None
    broken: int = 0
    broken_reason: str | None = None


@dataclass(frozen=True, slots=True)
class Snapshot:
    """What the rules know of the whole installation at one moment."""

    now: float
    domains: Sequence[DomainFacts] = ()
    runs: Sequence[WorkerRun] = ()
    """The most recently seen first."""
    open: Mapping[Key, float] = field(default_factory=dict)
    """When each open alert fired."""
    price_changes: Sequence[PriceChange] = ()
