"""Requests and gates as both frontiers store them."""

import json
import struct
from dataclasses import fields

from crawler.frontier.interface import QueueEntry
from crawler.politeness.gate import Gate
from crawler.politeness.reasons import Cause, Reason

_HEAD = struct.Struct(">IQq")
_RANK_OF_ZERO = 2**31
_DEFAULTS = {field.name: field.default for field in fields(Gate) if field.name != "reason"}


def pack(entry_id: int, key: int, priority: int, payload: bytes) -> bytes:
    """One bytes object, which sorts by priority and then age, in a third of a tuple's memory."""
    return _HEAD.pack(_RANK_OF_ZERO - priority, entry_id, key) + payload


def unpack(domain: str, packed: bytes) -> tuple[int, QueueEntry]:
    rank, entry_id, key = _HEAD.unpack_from(packed)
    return entry_id, QueueEntry(domain, key, packed[_HEAD.size :], _RANK_OF_ZERO - rank)


def key_and_payload(entry: QueueEntry) -> bytes:
    """What follows the id, which Redis gives."""
    return entry.key.to_bytes(8, signed=True) + entry.payload


def dump_gate(gate: Gate) -> str:
    """JSON without the fields at their defaults, so that adding one needs no migration."""
    values = ((name, getattr(gate, name)) for name in _DEFAULTS)
    stored = {name: value for name, value in values if value != _DEFAULTS[name]}
    if gate.reason:
        stored |= {"cause": gate.cause, "facts": gate.reason.facts}
    return json.dumps(stored)


def load_gate(text: str | bytes) -> Gate:
    stored = json.loads(text)
    gate = Gate(**{name: value for name, value in stored.items() if name in _DEFAULTS})
    if "cause" in stored:
        gate.reason = Reason(Cause(stored["cause"]), tuple(stored["facts"]))
    elif "reason" in stored:
        gate.reason = Reason.from_message(stored["reason"])
    return gate
