"""A queued request as one bytes object, which sorts by priority and then by age.

It takes a third of the memory of a tuple of objects, and is the form that Redis holds too.
"""

import json
import struct
from dataclasses import fields

from crawler.frontier.interface import QueueEntry
from crawler.politeness.gate import Gate

_HEAD = struct.Struct(">IQq")
_RANK_OF_ZERO = 2**31
_DEFAULTS = {field.name: field.default for field in fields(Gate)}


def pack(entry_id: int, key: int, priority: int, payload: bytes) -> bytes:
    return _HEAD.pack(_RANK_OF_ZERO - priority, entry_id, key) + payload


def unpack(domain: str, packed: bytes) -> tuple[int, QueueEntry]:
    rank, entry_id, key = _HEAD.unpack_from(packed)
    return entry_id, QueueEntry(domain, key, packed[_HEAD.size :], _RANK_OF_ZERO - rank)


def key_and_payload(entry: QueueEntry) -> bytes:
    """What follows the id, which Redis gives."""
    return entry.key.to_bytes(8, signed=True) + entry.payload


def dump_gate(gate: Gate) -> str:
    values = ((name, getattr(gate, name)) for name in _DEFAULTS)
    return json.dumps({name: value for name, value in values if value != _DEFAULTS[name]})


def load_gate(text: str | bytes) -> Gate:
    return Gate(**{name: value for name, value in json.loads(text).items() if name in _DEFAULTS})
