from __future__ import annotations

import re
from dataclasses import dataclass, make_dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Annotated, Any, Literal, NewType, NotRequired, Optional, TypedDict
from uuid import UUID

import attrs
import pydantic
import pytest
import scrapy

from crawler.errors import BadInput
from tests.db.samples import layout

if TYPE_CHECKING:
    from nowhere import Unknown


class Colour(Enum):
    RED = "red"


class Stars(IntEnum):
    ONE = 1


@dataclass
class Plain:
    isbn: str
    date: date | None = None


@attrs.define
class WithAttrs:
    isbn: str
    date: date | None = None


@attrs.define
class WithOldAttrs:
    isbn = attrs.field(type=str)
    date = attrs.field(type=date)


class Model(pydantic.BaseModel):
    isbn: pydantic.HttpUrl
    date: pydantic.PastDate | None = None


class Declared(scrapy.Item):
    date: date = scrapy.Field()
    isbn: str = scrapy.Field()


class Inherited(Declared):
    pass


class Typed(TypedDict):
    isbn: str
    date: NotRequired[date]


class Bare(scrapy.Item):
    isbn = scrapy.Field()
    title = scrapy.Field()


@dataclass
class Unreadable:
    isbn: str
    title: Unknown


def types_of(found):
    return {name: column.type.name for name, column in found.columns.items()}


def having(hint, name="value"):
    return make_dataclass("Book", [("isbn", str), (name, hint)])


@pytest.mark.parametrize(
    "kind", [Plain, WithAttrs, WithOldAttrs, Model, Declared, Inherited, Typed]
)
def test_every_kind_of_item_class_gives_its_types(kind):
    assert types_of(layout(kind)) == {"isbn": "text", "date": "date"}


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (bool, "bool"),
        (Optional[int], "int"),  # noqa: UP045
        (int | float, "float"),
        (int | Decimal | None, "decimal"),
        (int | str, "json"),
        (bool | int, "json"),
        (datetime, "datetime"),
        (Colour, "text"),
        (Stars | None, "int"),
        (Literal["a", "b"], "text"),
        (Annotated[Decimal, "euros"] | None, "decimal"),
        (NewType("Id", int), "int"),
        (UUID, "text"),
        (list[Plain], "json"),
        (Plain, "json"),
        (Any, "json"),
    ],
)
def test_an_annotation_gives_a_type(hint, expected):
    assert types_of(layout(having(hint)))["value"] == expected


@pytest.mark.parametrize("kind", [Bare, Unreadable])
def test_columns_stand_in_for_annotations(kind):
    with pytest.raises(BadInput, match=r"tables\.books: .*title.*columns: \{title: text\}"):
        layout(kind, columns={"isbn": "text"})
    assert types_of(layout(kind, columns={"isbn": "Str", "title": "skip"})) == {"isbn": "text"}


@pytest.mark.parametrize("name", ["ISBN", "Last_Seen", "xmin", "é" * 32, 'a"b', "a%b", "=1", ""])
def test_a_name_that_no_column_can_have_is_refused(name):
    with pytest.raises(BadInput, match=re.escape(repr(name))):
        layout(columns={"isbn": "text", name: "int"})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"key": ["isbm"]}, "isbm is not one of its columns, isbn, value"),
        ({"ignore": ["valeu"]}, "valeu is not one"),
        ({"key": ["value"]}, "the key value is float"),
        ({"columns": {"valeu": "int"}}, "valeu, which is no field of Book"),
    ],
)
def test_a_mistake_in_the_entry_is_named(options, words):
    with pytest.raises(BadInput, match=words):
        layout(having(float), **options)


def containing_itself():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        *((int, each) for each in (True, "10", 1.0, 2**63, -(2**63) - 1, None)),
        *((float, each) for each in (float("nan"), float("inf"), 2**53 + 1, False, "1.5")),
        *((Decimal, each) for each in (Decimal("NaN"), Decimal("1e999999"), "1.5", True)),
        *((str, each) for each in ("a\0", "\ud800", 5, ["a"], b"a")),
        *((list, each) for each in ("a", [float("nan")], [{"\0": 1}], [object()])),
        (list, containing_itself()),
        (bool, 1),
        (date, datetime.fromisoformat("2030-01-01T10:00Z")),
        (datetime, date(2030, 1, 1)),
        (datetime, datetime.fromisoformat("0001-01-01T00:00+02:00")),
        (Plain, "a"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_value_of_the_wrong_type_is_named(hint, value):
    with pytest.raises(ValueError, match=r"^field 'value' "):
        layout(having(hint)).row_of({"isbn": "1", "value": value})


@pytest.mark.parametrize("fields", [{}, {"isbn": None}, {"isbn": ""}, {"isbn": "é" * 1300}])
def test_a_row_needs_a_key(fields):
    with pytest.raises(ValueError, match="'isbn'"):
        layout(columns={"isbn": "text"}).row_of(fields)


def test_a_default_of_none_allows_none():
    sloppy = make_dataclass("Book", [("isbn", str), ("title", str, None)])
    assert layout(sloppy).row_of({"isbn": "1", "title": None}) == {"isbn": "1", "title": None}
