"""Which columns an item table has, and the row that an item makes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn, Self, is_typeddict

import sqlalchemy as sa
from itemadapter import ItemAdapter

from crawler.config.schema import TableOptions
from crawler.config.tables import LONGEST_NAME, SKIP
from crawler.db.sql.columns import UtcDateTime
from crawler.db.tables.annotations import annotated_type
from crawler.db.tables.types import TYPES, ColumnType
from crawler.errors import BadInput

OWN_COLUMNS: dict[str, sa.types.TypeEngine[Any]] = {
    "first_seen": UtcDateTime(),
    "last_seen": UtcDateTime(),
    "seen_url": sa.Text(),
    "seen_domain": sa.Text(),
}
_OF_POSTGRES = ("cmax", "cmin", "ctid", "tableoid", "xmax", "xmin")
_COLUMN_NAME = re.compile(r"\w[\w -]*")
_KEY_TYPES = ("text", "int", "bool", "date", "datetime")
"""Those in which equal values are stored alike, as 1.0 and 1.00 are not."""
_LONGEST_KEY = 2500
"""In bytes. An entry of a Postgres index takes up to 2,704."""


@dataclass(frozen=True, slots=True)
class Column:
    """A column that holds one of an item's fields."""

    type: ColumnType
    is_optional: bool = True
    added_at: float = 0
    """A row that was last seen before then has never had a value for it."""


@dataclass(frozen=True, eq=False)
class Layout:
    """An item table's name, key and columns."""

    name: str
    key: tuple[str, ...] = field(repr=False)
    columns: Mapping[str, Column] = field(repr=False)
    ignored: tuple[str, ...] = field(default=(), repr=False)
    """Columns whose new values are no changes."""

    @classmethod
    def of(cls, name: str, options: TableOptions, item_class: type) -> Self:
        """Raises BadInput if no table can have this layout."""
        layout = cls(name, options.key, _columns(name, options, item_class), options.ignore)
        layout._check_names()
        for each in (*layout.key, *layout.ignored):
            if each not in layout.columns:
                refuse(name, f"{each} is not one of its columns, {', '.join(layout.columns)}")
        for each in layout.key:
            if (found := layout.columns[each].type.name) not in _KEY_TYPES:
                refuse(name, f"the key {each} is {found}; it must be {', '.join(_KEY_TYPES)}")
        return layout

    @cached_property
    def table(self) -> sa.Table:
        types = {name: column.type.sql for name, column in self.columns.items()} | OWN_COLUMNS
        required = (*self.key, "first_seen", "last_seen")
        columns = (
            sa.Column(name, sql, nullable=name not in required, autoincrement=False, quote=True)
            for name, sql in types.items()
        )
        key = sa.PrimaryKeyConstraint(*self.key)
        return sa.Table(self.name, sa.MetaData(), *columns, key, quote=True)

    def row_of(self, fields: Mapping[str, object]) -> dict[str, Any]:
        """An item's values as they will be read back. Raises ValueError, naming the field."""
        row = {}
        for name, column in self.columns.items():
            row[name] = column.type.stored(name, fields.get(name))
            if row[name] is None and name in self.key:
                raise ValueError(f"field {name!r} is missing, and the key needs it")
            if row[name] is None and name in fields and not column.is_optional:
                raise ValueError(f"field {name!r} is None, which its annotation does not allow")
        size = sum(len(str(row[name]).encode()) for name in self.key)
        if not 0 < size <= _LONGEST_KEY:
            problem = f"is over {_LONGEST_KEY:,} bytes long" if size else "is empty"
            raise ValueError(f"the key {', '.join(map(repr, self.key))} {problem}")
        return row

    def key_of(self, row: Mapping[Any, Any]) -> tuple[Any, ...]:
        return tuple(row[name] for name in self.key)

    def _check_names(self) -> None:
        taken = [*OWN_COLUMNS, *_OF_POSTGRES]
        for name in self.columns:
            if not _COLUMN_NAME.fullmatch(name) or len(name.encode()) > LONGEST_NAME:
                problem = f"it takes up to {LONGEST_NAME} bytes of letters, digits, _, - and space"
            elif other := same_name(name, taken):
                problem = f"there is one called {other} already"
            else:
                taken.append(name)
                continue
            refuse(
                self.name,
                f"{name!r} cannot be a column's name: {problem}. "
                f"Rename the field, or give it the type {SKIP} under columns:",
            )


def same_name(name: str, others: Iterable[str]) -> str | None:
    """The one that is this name in any case, as SQLite compares them."""
    return next((other for other in others if other.lower() == name.lower()), None)


def refuse(table: str, problem: str) -> NoReturn:
    raise BadInput(f"tables.{table}: {problem}")


def _columns(table: str, options: TableOptions, item_class: type) -> dict[str, Column]:
    declared = item_class.__annotations__ if is_typeddict(item_class) else options.columns
    fields = ItemAdapter.get_field_names_from_class(item_class) or list(declared)
    for name in options.columns:
        if name not in fields:
            refuse(table, f"columns: names {name}, which is no field of {item_class.__name__}")
    columns = {}
    for name in fields:
        if name not in options.columns:
            try:
                columns[name] = Column(*annotated_type(item_class, name))
            except ValueError as error:
                advice = f"give its type, as in `columns: {{{name}: text}}`"
                refuse(table, f"{item_class.__name__}.{name} {error}: {advice}")
        elif options.columns[name] != SKIP:
            columns[name] = Column(TYPES[options.columns[name]])
    return columns
