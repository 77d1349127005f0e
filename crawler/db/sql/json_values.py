"""An item's fields as values that any JSON reader, Postgres included, accepts."""

import dataclasses
import math
from base64 import b64encode
from collections import deque
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

from crawler.db.sql.columns import storable

# Python refuses to print or parse integers of more than 4,300 digits.
_MAX_INTEGER_BITS = 14_000


def as_json(fields: Mapping[str, object]) -> dict[str, object]:
    """Raises ValueError, naming the field, for a value that has no JSON form."""
    converted = {}
    for name, value in fields.items():
        try:
            converted[_key(name)] = _value(value)
        except ValueError as error:
            raise ValueError(f"field {name!r} {error}") from None
        except RecursionError:
            raise ValueError(f"field {name!r} contains itself, or is nested too deeply") from None
    return converted


def _value(value: object) -> object:
    match value:
        case Enum():
            return _value(value.value)
        case str():
            return storable(value)
        case int() if value.bit_length() > _MAX_INTEGER_BITS:
            raise ValueError("holds a number too long for JSON")
        case None | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {_key(key): _value(member) for key, member in value.items()}
        case list() | tuple() | deque():
            return [_value(member) for member in value]
        case Set():
            return _in_stable_order(value)
        case Decimal() | UUID() | PurePath():
            return storable(str(value))
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes() | bytearray():
            return _text_or_base64(value)
    if dataclasses.is_dataclass(value):
        return {f.name: _value(getattr(value, f.name)) for f in dataclasses.fields(value)}
    raise ValueError(f"holds a value of type {type(value).__name__}, which has no JSON form")


def _key(key: object) -> str:
    return str(_value(key))


def _in_stable_order(members: Set[object]) -> list[object]:
    values = [_value(member) for member in members]
    return sorted(values, key=lambda v: (0, v) if isinstance(v, int | float) else (1, str(v)))


def _text_or_base64(data: bytes | bytearray) -> str:
    try:
        if b"\0" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    return "base64:" + b64encode(data).decode()
