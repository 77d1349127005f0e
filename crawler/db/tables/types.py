"""The types of an item table's columns, and which values each takes."""

import json
import math
import reprlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import AnyUrl
from sqlalchemy.dialects.postgresql import JSONB

from crawler.db.sql.columns import ExactDecimal, UtcDateTime, as_json, storable

WRITTEN_AS_TEXT = (UUID, PurePath, AnyUrl, time)
_MOST_DIGITS = 1000
"""On either side of a decimal's point. `1e999999` would be written out in full."""


@dataclass(frozen=True, slots=True)
class ColumnType:
    """A type as `columns:` names it, as the database holds it, and as Python gives it."""

    name: str
    sql: sa.types.TypeEngine[Any]
    takes: tuple[type, ...]
    convert: Callable[[Any], object] = lambda value: value
    """Raises ValueError for a value that would not be read back as it is."""
    but: tuple[type, ...] = ()
    """To Python a bool is an int, and a datetime is a date."""

    def stored(self, field: str, value: object) -> object:
        """The value as it will be read back. Raises ValueError, naming the field."""
        if isinstance(value, Enum):
            value = value.value
        if value is None:
            return None
        try:
            if not isinstance(value, self.takes) or isinstance(value, self.but):
                wanted = self.takes[0].__name__
                raise ValueError(
                    f"should be {wanted}, not {type(value).__name__}: {reprlib.repr(value)}"
                )
            value = self.convert(value)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"field {field!r} {error}") from None
        except RecursionError:
            raise ValueError(f"field {field!r} contains itself, or is nested too deeply") from None
        return next(iter(as_json({field: value}).values())) if self.name == "json" else value


def _text(value: object) -> str:
    text = str(value)
    if storable(text) != text:
        raise ValueError("holds NUL or half a surrogate pair, which a database cannot store")
    return text


def _integer(value: int) -> int:
    if not -(2**63) <= value < 2**63:
        raise ValueError("holds a number of over 64 bits")
    return int(value)


def _float(value: float) -> float:
    if isinstance(value, int) and abs(value) > 2**53:
        raise ValueError("holds a whole number that a float would round")
    if not math.isfinite(value):
        raise ValueError(f"holds {value}, which is no finite number")
    return float(value)


def _decimal(value: Decimal | float) -> Decimal:
    """A float counts as the digits that it prints, so 19.99 from a site's JSON stays 19.99."""
    number = Decimal(repr(float(value)) if isinstance(value, float) else value)
    if not number.is_finite():
        raise ValueError(f"holds {number}, which is no finite number")
    if max(number.adjusted(), -int(number.as_tuple().exponent)) > _MOST_DIGITS:
        raise ValueError(f"holds a number of over {_MOST_DIGITS:,} digits")
    return number


def _in_utc(value: datetime) -> datetime:
    try:
        return value.replace(tzinfo=UTC) if value.utcoffset() is None else value.astimezone(UTC)
    except OverflowError:
        raise ValueError("holds a time outside the years 1 to 9999") from None


def _exact_in_json(value: object) -> object:
    """Refuses what `as_json` would quietly replace."""
    if isinstance(value, str):
        _text(value)
    elif isinstance(value, float):
        _float(value)
    elif isinstance(value, Collection) and not isinstance(value, bytes | bytearray):
        for member in value.items() if isinstance(value, Mapping) else value:
            _exact_in_json(member)
    return value


class _JsonText(sa.TypeDecorator[object]):
    """JSON on SQLite, where a column declared as JSON would turn a long number into a float."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: object, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> object:
        return None if value is None else json.loads(value)


TEXT = ColumnType("text", sa.Text(), (str, *WRITTEN_AS_TEXT), _text)
INT = ColumnType("int", sa.BigInteger(), (int,), _integer, but=(bool,))
FLOAT = ColumnType("float", sa.Double(), (float, int), _float, but=(bool,))
DECIMAL = ColumnType("decimal", ExactDecimal(), (Decimal, int, float), _decimal, but=(bool,))
BOOL = ColumnType("bool", sa.Boolean(), (bool,))
DATE = ColumnType("date", sa.Date(), (date,), but=(datetime,))
DATETIME = ColumnType("datetime", UtcDateTime(), (datetime,), _in_utc)
JSON = ColumnType(
    "json", JSONB(none_as_null=True).with_variant(_JsonText(), "sqlite"), (object,), _exact_in_json
)
JSON_ARRAY = replace(JSON, takes=(list, tuple, set, frozenset))
JSON_OBJECT = replace(JSON, takes=(Mapping,))

TYPES = {each.name: each for each in (TEXT, INT, FLOAT, DECIMAL, BOOL, DATE, DATETIME, JSON)}
