"""The back of a long local queue, which is only on disk until its turn comes near.

Requests of one priority go in the order of their ids, so a tail is no more than an id and a count.
Those that wait for a time or on a shelf are never in one.
"""

from dataclasses import dataclass

from crawler.frontier.formats import pack

MOST_TAILS = 32
"""Of one domain. A spider that gives each request its own priority would gain nothing."""
LONGEST_HEAD = 256
_SHORTEST_HEAD = 8
_IN_ALL_HEADS = 32_768


def head_size(domains: int) -> int:
    """How many requests a domain keeps in memory."""
    return max(_SHORTEST_HEAD, min(_IN_ALL_HEADS // domains, LONGEST_HEAD))


@dataclass(slots=True)
class Tail:
    """A domain's requests of one priority that are only on disk."""

    priority: int
    after_id: int
    length: int = 0

    def precedes(self, packed: bytes) -> bool:
        return pack(self.after_id + 1, 0, self.priority, b"") < packed


@dataclass(frozen=True, slots=True)
class TailRead:
    """The first requests of a tail, to be read from the journal."""

    queue_id: int
    priority: int
    after_id: int
    length: int
