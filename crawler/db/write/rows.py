"""Item tables: one row for each key, holding its latest observation."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, insert, select

from crawler.clocks import is_misdated
from crawler.db.models import ChangeRow, table_of
from crawler.db.sql.columns import as_json, storable, utc
from crawler.db.sql.statements import chunks, hash_of_key, lock_name
from crawler.db.sql.transactions import upsert_into
from crawler.db.write.history.comparing import as_text
from crawler.db.write.items import set_aside_once
from crawler.db.write.records import RejectRecord, RowRecord

if TYPE_CHECKING:  # It loads Scrapy, which the client does without.
    from crawler.db.tables.layout import Layout

Row = dict[str, Any]
_Key = tuple[Any, ...]
_KEYS_PER_STATEMENT = 200
_INSERT_CHANGE = insert(table_of(ChangeRow))


def store(connection: Connection, records: list[RowRecord]) -> list[RejectRecord]:
    # Of one key's observations at one time, such as two on a page, only the last counts.
    seen: defaultdict[Layout, dict[tuple[_Key, float], Row]] = defaultdict(dict)
    set_aside = []
    for record in records:
        layout, request = record.layout, record.request
        try:
            row = layout.row_of(record.fields)
        except Exception as error:  # the values are the spider's, and may raise anything
            set_aside += set_aside_once(f"row of {layout.name}", request, record.fields, error)
        else:
            seen[layout][layout.key_of(row), request.at] = row | {
                "last_seen": utc(request.at),
                "seen_url": request.url and storable(request.url),
                "seen_domain": request.domain or None,
            }
    for layout in sorted(seen, key=lambda each: each.name):
        _observe(connection, layout, [row for _, row in sorted(seen[layout].items())])
    return set_aside


def _observe(connection: Connection, layout: Layout, observations: Sequence[Row]) -> None:
    """They come in order of key, and then of time."""
    lock_name(connection, f"rows {layout.name}")
    stored = _load(connection, layout, observations)
    revised: dict[_Key, Row] = {}
    changes: list[Row] = []
    for new in observations:
        key, at = layout.key_of(new), new["last_seen"]
        old = revised.get(key) or stored.get(key)
        is_late = old and at < old["last_seen"] and not is_misdated(old["last_seen"], at)
        if old and at != old["last_seen"] and not is_late:
            changes += _changes(layout, old, new)
        # At the same time it is a redelivery or a cache hit: only our reading can have changed.
        latest = old if old and is_late else new
        revised[key] = latest | {"first_seen": min(at, old["first_seen"]) if old else at}
    connection.execute(upsert_into(layout.table, connection.dialect.name), [*revised.values()])
    if changes:
        connection.execute(_INSERT_CHANGE, changes)


def _load(connection: Connection, layout: Layout, wanted: Sequence[Row]) -> dict[_Key, Row]:
    table, found = layout.table, {}
    for some in chunks(wanted, _KEYS_PER_STATEMENT):
        # Column by column, since SQLite reads the whole table for an IN of pairs.
        matches = (table.c[name].in_({row[name] for row in some}) for name in layout.key)
        for row in connection.execute(select(table).where(*matches)).mappings():
            found[layout.key_of(row)] = dict(row)
    return found


def _changes(layout: Layout, old: Row, new: Row) -> Iterator[Row]:
    for name, column in layout.columns.items():
        was, now = old[name], new[name]
        is_first_value = was is None and old["last_seen"] <= utc(column.added_at)
        if _comparable(was) == _comparable(now) or is_first_value or name in layout.ignored:
            continue
        key = as_json({each: new[each] for each in sorted(layout.key)})
        label = ", ".join(f"{each}={key[each]}" for each in layout.key)
        is_price = name == "price" and column.type.name in ("decimal", "float", "int")
        currency = new.get("currency")
        is_comparable = currency == old.get("currency")
        yield {
            "url_key": hash_of_key(layout.name, key),
            "url": new["seen_url"] or "",
            "domain": new["seen_domain"] or "",
            "at": new["last_seen"],
            "table_name": layout.name,
            "row_key": key,
            "name": f"{layout.name}: {label}",
            "currency": currency if isinstance(currency, str) else None,
            "price_source": "item" if is_price and is_comparable else None,
            "field": name,
            "old": _text(column.type.name, was),
            "new": _text(column.type.name, now),
        }


def _comparable(value: object) -> object:
    """In JSON, true is not 1, and Postgres gives 1e30 back as a whole number."""
    if isinstance(value, Mapping):
        return {name: _comparable(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_comparable(member) for member in value]
    if isinstance(value, float):
        return Decimal(repr(value))
    return (value,) if isinstance(value, bool) else value


def _text(type_name: str, value: object) -> str | None:
    if isinstance(value, date):
        return value.isoformat()
    if type_name == "json" and value is not None:
        return json.dumps(value, ensure_ascii=False, sort_keys=True)
    return as_text(value)
