"""Column types and values that mean the same on SQLite and Postgres."""

import dataclasses
import math
import re
from base64 import b64encode
from collections import deque
from collections.abc import Mapping, Set
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import AnyUrl
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Numeric, Text, TypeDecorator
from sqlalchemy.types import TypeEngine

# SQLite numbers rows by itself only when the key is declared INTEGER, which is 64 bits there.
BIG_ID = BigInteger().with_variant(Integer(), "sqlite")
_REPLACEMENT = "\ufffd"
_SURROGATE = re.compile("[\ud800-\udfff]")
# Python refuses to print or parse integers of more than 4,300 digits.
_MAX_INTEGER_BITS = 14_000


class UtcDateTime(TypeDecorator[datetime]):
    """Takes aware datetimes and returns them in UTC, although SQLite stores no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None or value.tzinfo is UTC:
            return value
        if value.tzinfo is None:
            raise ValueError("a stored time needs a time zone")
        return value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class ExactDecimal(TypeDecorator[Decimal]):
    """A decimal column. It is text on SQLite, whose only fractions are floats."""

    impl = Numeric
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return dialect.type_descriptor(Text() if dialect.name == "sqlite" else Numeric())

    def process_bind_param(self, value: Decimal | None, dialect: Dialect) -> str | None:
        return None if value is None else f"{value:f}"

    def process_result_value(self, value: str | Decimal | None, dialect: Dialect) -> Decimal | None:
        return None if value is None else Decimal(value)


def utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def utc_now() -> datetime:
    return datetime.now(UTC)


def storable(text: str) -> str:
    """Replace NUL, which Postgres refuses, and lone surrogates, which UTF-8 cannot hold."""
    if not text.isascii():
        try:
            text.encode()  # several times faster than searching
        except UnicodeEncodeError:
            text = _SURROGATE.sub(_REPLACEMENT, text)
    return text.replace("\0", _REPLACEMENT) if "\0" in text else text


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
        case Decimal() | UUID() | PurePath() | AnyUrl():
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
