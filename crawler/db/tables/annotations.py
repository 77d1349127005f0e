"""The column that a field's annotation asks for."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import pydantic
from itemadapter import ItemAdapter

from crawler.db.tables import types
from crawler.db.tables.types import ColumnType

# A subclass comes before its base. pydantic's own classes stand for plain values.
_BY_CLASS: tuple[tuple[tuple[type, ...], ColumnType], ...] = (
    ((bool,), types.BOOL),
    ((int,), types.INT),
    ((float,), types.FLOAT),
    ((Decimal,), types.DECIMAL),
    ((str, pydantic.EmailStr, *types.WRITTEN_AS_TEXT), types.TEXT),
    ((datetime, pydantic.AwareDatetime, pydantic.NaiveDatetime), types.DATETIME),
    ((pydantic.PastDatetime, pydantic.FutureDatetime), types.DATETIME),
    ((date, pydantic.PastDate, pydantic.FutureDate), types.DATE),
    (types.JSON_ARRAY.takes, types.JSON_ARRAY),
    ((Mapping,), types.JSON_OBJECT),
)


def annotated_type(item_class: type, field: str) -> tuple[ColumnType, bool]:
    """The column's type, and whether the field may be None. Raises ValueError."""
    options = set(_options(_annotation(item_class, field)))
    found = {_type_of(option) for option in options - {NoneType}}
    is_optional = bool(options & {NoneType, Any, object}) or _defaults_to_none(item_class, field)
    if len(found) == 1:
        return found.pop(), is_optional
    if found and found <= {types.INT, types.FLOAT, types.DECIMAL}:
        return types.DECIMAL if types.DECIMAL in found else types.FLOAT, is_optional
    return types.JSON, is_optional


def _annotation(item_class: type, field: str) -> object:
    """Each is resolved by itself, so that one which cannot be spoils no other."""
    if issubclass(item_class, pydantic.BaseModel) and item_class.__pydantic_complete__:
        return ItemAdapter.get_field_meta_from_class(item_class, field)["annotation"]
    for base in item_class.__mro__:
        by_attrs = {a.name: a.type for a in vars(base).get("__attrs_attrs__", ()) if a.type}
        if field in (own := inspect.get_annotations(base) or by_attrs):
            alone = SimpleNamespace(__annotations__={field: own[field]})
            # The module's names first: a field `date: date` has a class attribute of that name.
            names = {**vars(base), **vars(sys.modules.get(base.__module__, base))}
            try:
                return get_type_hints(alone, names)[field]
            except Exception as error:  # An annotation in quotes is code.
                raise ValueError(f"has an annotation that cannot be read ({error})") from None
    raise ValueError("has no annotation")


def _options(hint: Any) -> Iterator[object]:
    """The classes that a value may have, without the wrappers that typing puts around them."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        for argument in arguments:
            yield from _options(argument)
    elif origin is Annotated:
        yield from _options(arguments[0])
    elif origin is Literal:
        for value in arguments:
            yield from _options(type(value))
    elif isinstance(hint, type) and issubclass(hint, Enum):
        yield from (type(member.value) for member in hint)
    elif inner := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        yield from _options(inner)  # A NewType, or a `type` statement.
    else:
        yield origin or hint


def _type_of(option: object) -> ColumnType:
    if not isinstance(option, type):
        return types.JSON
    other = types.JSON_OBJECT if ItemAdapter.is_item_class(option) else types.JSON
    return next((found for classes, found in _BY_CLASS if issubclass(option, classes)), other)


def _defaults_to_none(item_class: type, field: str) -> bool:
    if issubclass(item_class, Mapping):
        return False
    parameter = inspect.signature(item_class).parameters.get(field)
    return parameter is not None and parameter.default is None
