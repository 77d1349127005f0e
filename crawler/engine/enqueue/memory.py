"""Requests that stay in a worker's memory, because a copy as data would not be the same."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from itemadapter import ItemAdapter
from scrapy import Request

from crawler.engine.enqueue.serialise import cargo_of, load_ticket, state_of, with_ticket
from crawler.engine.keys import FLIGHT
from crawler.engine.scrapy_private.internals import duplicate
from crawler.frontier.interface import PASS_ONLY, Frontier
from crawler.politeness.ticket import Ticket

_PLACEHOLDER = PASS_ONLY + b'1,"held_by":'
_IMMUTABLE = (str, bytes, int, float, type(None))
_SEQUENCES = (list, set, tuple, frozenset)

Objects = frozenset[int]
"""The ids of objects that can be changed. They hold while their request is kept."""


class HeldElsewhere(Exception):
    """A placeholder's request is not in this worker's memory."""

    def __init__(self, holder: str) -> None:
        self.holder = holder


class _Held(NamedTuple):
    request: Request
    objects: Objects


@dataclass
class HeldRequests:
    """Keeps the requests. A placeholder stands for each in the queue, so it is paced like any."""

    frontier: Frontier
    _held: dict[int, _Held] = field(default_factory=dict)
    _objects: Counter[int] = field(default_factory=Counter)
    _numbers: Iterator[int] = field(default_factory=count)

    def __bool__(self) -> bool:
        return bool(self._held)

    def hold(self, request: Request, ticket: Ticket | None) -> bytes:
        """Returns its placeholder."""
        self.frontier.tie_passes()  # So that a new round never leaves a placeholder behind.
        if not self._held:
            self.frontier.rely_on_memory(relies=True)
        number, kept = next(self._numbers), duplicate(request)
        kept.meta.pop(FLIGHT, None)
        held = self._held[number] = _Held(kept, objects_in(request))
        self._objects.update(held.objects)
        placeholder = json.dumps(
            {"pass_only": 1, "held_by": self.frontier.worker_id, "number": number}
        ).encode()
        return with_ticket(placeholder, ticket or Ticket())

    def load(self, placeholder: bytes) -> tuple[Request, Ticket]:
        """A copy with the same objects, so that a retry is not as middlewares left it."""
        data = json.loads(placeholder)
        if data["held_by"] != self.frontier.worker_id or data["number"] not in self._held:
            raise HeldElsewhere(data["held_by"])
        return duplicate(self._held[data["number"]].request), load_ticket(data.get("ticket", {}))

    def has_any_of(self, objects: Objects) -> bool:
        return any(each in self._objects for each in objects)

    def forget(self, payload: bytes) -> None:
        """Its request is finished. Any other payload than a placeholder is ignored."""
        if (
            is_placeholder(payload)
            and (data := json.loads(payload))["held_by"] == self.frontier.worker_id
        ):
            self._drop(data["number"])

    def clear(self) -> None:
        for number in list(self._held):
            self._drop(number)

    def _drop(self, number: int) -> None:
        if held := self._held.pop(number, None):
            for each in held.objects:
                self._objects[each] -= 1
                if not self._objects[each]:
                    del self._objects[each]
            if not self._held:
                self.frontier.rely_on_memory(relies=False)


def is_placeholder(payload: bytes) -> bool:
    return payload.startswith(_PLACEHOLDER)


def objects_in(request: Request) -> Objects:
    """The items, lists and other containers in its `meta` and `cb_kwargs`, at any depth."""
    return frozenset(_references(request))


def refers_twice(request: Request) -> bool:
    """To one object, as to an item and to a list inside it. Its copy would have two."""
    return any(times > 1 for times in _references(request).values())


def _references(request: Request) -> Counter[int]:
    unseen, found = cargo_of(request), Counter[int]()
    while unseen:
        value = unseen.pop()
        if isinstance(value, _IMMUTABLE):
            continue
        if id(value) in found:
            found[id(value)] += 1
        elif isinstance(value, _SEQUENCES) or ItemAdapter.is_item(value):
            is_frozen = getattr(getattr(value, "__dataclass_params__", None), "frozen", False)
            if not (is_frozen or isinstance(value, tuple | frozenset)):
                found[id(value)] = 1
            unseen += value if isinstance(value, _SEQUENCES) else state_of(value).values()
    return found
