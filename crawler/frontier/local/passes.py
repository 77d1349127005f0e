"""What becomes of each domain's pass when a run begins. Pure; passes.lua has the same rules."""

from collections.abc import Sequence
from enum import Enum, auto

from crawler.frontier.local.queue import DomainQueue


class Opening(Enum):
    """How a domain's pass opens."""

    RESUME = auto()
    NEXT = auto()
    """A new pass, which takes over the requests that have failed."""
    RESTART = auto()
    """From the top under the same number, so that its items replace those of the first try."""
    AFRESH = auto()
    """A new pass that takes over nothing."""


def openings(
    queues: Sequence[DomainQueue], now: float, *, crashed: bool, is_tied: bool, lost_memory: bool
) -> list[Opening]:
    unfinished = [queue for queue in queues if queue.queued or (crashed and not queue.seeded)]
    if lost_memory or (is_tied and any(queue.has_session for queue in unfinished)):
        return [Opening.RESTART if unfinished else Opening.AFRESH] * len(queues)
    if is_tied and any(not queue.shared.gate.is_shut(now) for queue in unfinished):
        return [Opening.RESUME] * len(queues)
    resumable = set() if is_tied else set(unfinished)
    return [_alone(queue, now, is_unfinished=queue in resumable) for queue in queues]


def _alone(queue: DomainQueue, now: float, *, is_unfinished: bool) -> Opening:
    if queue.has_session:  # Without their login its requests would fetch the wrong pages.
        return Opening.RESTART if is_unfinished else Opening.AFRESH
    is_stuck = queue.shared.gate.halted_until > now and queue.has_only_retries
    return Opening.RESUME if is_unfinished and not is_stuck else Opening.NEXT
