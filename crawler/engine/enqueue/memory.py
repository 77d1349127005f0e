"""Requests that stay in a worker's memory, because a copy as data would not be the same."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy import Request

from crawler.engine.enqueue.serialise import cargo_of, load_ticket, state_of, with_ticket
from crawler.engine.keys import FLIGHT
from crawler.engine.scrapy_private.internals import duplicate
from crawler.frontier.interface import PASS_ONLY, Frontier
from crawler.politeness.ticket import Ticket

_PLACEHOLDER = PASS_ONLY + b'1,"held_by":'
_IMMUTABLE = (str, bytes, int, float, type(None))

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
    _given_up: set[int] = field(default_factory=set)

    def hold(self, request: Request, ticket: Ticket | None) -> bytes:
        """Returns its placeholder."""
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

    def give_up(self, payload: bytes) -> None:
        """It is kept until the pass is over, so that an interrupted one starts again."""
        if is_placeholder(payload):
            self._given_up.add(json.loads(payload)["number"])

    def forget_given_up(self) -> None:
        while self._given_up:
            self._drop(self._given_up.pop())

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
    unseen = cargo_of(request)
    found: dict[int, Any] = {}
    while unseen:
        value = unseen.pop()
        if isinstance(value, tuple | frozenset):
            unseen += value
        elif not isinstance(value, _IMMUTABLE) and id(value) not in found:
            if isinstance(value, list | set):
                found[id(value)] = value
                unseen += value
            elif ItemAdapter.is_item(value):
                if not getattr(getattr(value, "__dataclass_params__", None), "frozen", False):
                    found[id(value)] = value
                unseen += state_of(value).values()
    return frozenset(found)
