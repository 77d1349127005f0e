"""The validators that stand for stored pages, by the keys of their requests in the cache."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Engine, bindparam, select

from crawler.db.models import PageRow, ValidatorRow, table_of
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import read_rows, reading
from crawler.db.write.history.page import FIRST_GONE_STATUS
from crawler.db.write.records import Validators

_LISTED_AT_ONCE = 5000
_PAGE, _KEPT = table_of(PageRow).c, table_of(ValidatorRow).c
_OF_GOOD_READINGS = select(
    _PAGE.fetched_at,
    _PAGE.checked_at,
    _PAGE.proxy_id,
    *(_KEPT[name] for name in Validators._fields),
).where(
    _KEPT.cache_key.in_(bindparam("keys", expanding=True)),
    _PAGE.url_key == _KEPT.url_key,
    _PAGE.content_hash == _KEPT.content_hash,
    _PAGE.status < FIRST_GONE_STATUS,
    _PAGE.broken.is_(None),
)


class LastVisit(NamedTuple):
    """The visit that a page's stored reading came from."""

    validators: Validators
    fetched_at: float
    checked_at: float
    proxy_id: int | None


def last_visits(engine: Engine, cache_keys: Collection[str]) -> dict[str, LastVisit]:
    """Leaves out a page that has since gone, broken, or been read from another body."""
    found = {}
    with reading(engine) as connection:
        for keys in chunks(sorted(cache_keys)):
            rows = connection.execute(_OF_GOOD_READINGS, {"keys": keys})
            for fetched_at, checked_at, proxy_id, *kept in rows:
                validators = Validators(*kept)
                found[validators.cache_key] = LastVisit(
                    validators=validators,
                    fetched_at=fetched_at.timestamp(),
                    checked_at=checked_at.timestamp(),
                    proxy_id=proxy_id,
                )
    return found


def keys_with_validators(engine: Engine) -> Iterator[str]:
    key, last = _KEPT.cache_key, ""
    following = select(key).order_by(key).limit(_LISTED_AT_ONCE)
    while rows := read_rows(engine, following.where(key > last)):
        yield from (row.cache_key for row in rows)
        last = rows[-1].cache_key
