"""The steps of a change to pools. Each runs in its caller's transaction and counts what it did."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from sqlalchemy import (
    Connection,
    SQLColumnExpression,
    Update,
    delete,
    func,
    insert,
    literal,
    select,
    true,
    update,
)

from crawler.db.models import AssignmentRow, DomainRow, ProxyRow, table_of
from crawler.db.pools.passwords import Passwords
from crawler.db.sql.statements import chunks, json_array_of
from crawler.db.sql.transactions import insert_into
from crawler.errors import BadInput
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL

MAX_ASSIGNMENTS = 2_000_000
"""Over all domains' own pools."""
_FEW_PROXIES = 100
_PROXY = table_of(ProxyRow).c[
    "id",
    "proxy_url",
    "proxy_port",
    "proxy_protocol",
    "proxy_username",
    "proxy_password",
    "encrypted_password",
    "provider",
    "country_code",
    "is_rotating",
]


@dataclass(frozen=True, slots=True)
class SavedProxies:
    """What `save_proxies` did."""

    ids: list[int]
    """In the order given, without repeats."""
    added: int
    updated: int


def stored_proxies(
    connection: Connection, *conditions: SQLColumnExpression[bool]
) -> dict[int, Proxy]:
    """By id. Raises BadInput when a password cannot be decrypted."""
    passwords = Passwords(connection)
    query = select(*(json_array_of(connection, each) for each in _PROXY)).where(*conditions)
    rows = zip(*(json.loads(each or "[]") for each in connection.execute(query).one()), strict=True)
    return {
        key: Proxy(
            host=host,
            port=port,
            protocol=protocol,
            username=user,
            password=passwords.read(plain, encrypted),
            provider=provider,
            country_code=country,
            id=key,
            is_rotating=bool(rotates),
        )
        for key, host, port, protocol, user, plain, encrypted, provider, country, rotates in rows
    }


def check_secret_key(connection: Connection) -> None:
    """Raises BadInput now, and not when the first pool is needed."""
    is_encrypted = ProxyRow.proxy_password.is_(None) & ProxyRow.encrypted_password.is_not(None)
    first = select(ProxyRow.encrypted_password).where(ProxyRow.is_active, is_encrypted).limit(1)
    Passwords(connection).read(None, connection.scalar(first))


def save_proxies(connection: Connection, proxies: Sequence[Proxy]) -> SavedProxies:
    """Add the unknown ones, and record any provider or country that is given."""
    details: dict[Proxy, dict[str, str]] = {}
    for proxy in proxies:
        details.setdefault(proxy, {}).update(_details(proxy))
    stored = {proxy: proxy for proxy in stored_proxies(connection).values()}
    passwords = Passwords(connection)
    new_rows = [
        _row(proxy) | passwords.columns(proxy.password) | given
        for proxy, given in details.items()
        if proxy not in stored
    ]
    if new_rows:
        connection.execute(insert(table_of(ProxyRow)), new_rows)
        stored = {proxy: proxy for proxy in stored_proxies(connection).values()}
    updated = 0
    for proxy, given in details.items():
        if not given.items() <= _details(stored[proxy]).items():
            connection.execute(update(ProxyRow).filter_by(id=stored[proxy].id).values(given))
            updated += 1
    return SavedProxies([stored[proxy].id for proxy in details], len(new_rows), updated)


def add_domains(connection: Connection, names: Collection[str]) -> int:
    known: set[str] = set()
    for some in chunks(list(names)):
        named = select(DomainRow.domain_name).where(DomainRow.domain_name.in_(some))
        known.update(connection.scalars(named))
    if missing := sorted(set(names) - known):
        statement = insert_into(table_of(DomainRow), connection.dialect.name)
        connection.execute(
            statement.on_conflict_do_nothing(), [{"domain_name": name} for name in missing]
        )
    return len(missing)


def mark_pooled(connection: Connection, domain_ids: Sequence[int]) -> int:
    mark = update(DomainRow).where(~DomainRow.is_pooled)
    return update_by_id(
        connection, mark.values(is_pooled=True, skips_default_pool=False), domain_ids
    )


def check_room(
    connection: Connection, domain_ids: Sequence[int], proxy_ids: Sequence[int], *, replace: bool
) -> None:
    """Raises BadInput if these pairs would make the pools grow past the limit."""
    default_id = connection.scalar(select(DomainRow.id).filter_by(domain_name=DEFAULT_POOL))
    domain_ids = [key for key in domain_ids if key != default_id]
    pairs = len(domain_ids) * len(proxy_ids)
    own = select(func.count()).select_from(AssignmentRow).where(~AssignmentRow.is_borrowed)
    total = connection.scalar(own.where(AssignmentRow.domain_id != (default_id or 0))) or 0
    if total + pairs <= MAX_ASSIGNMENTS:
        return
    overlaps = _among(domain_ids, None if replace else proxy_ids)
    growth = pairs - sum(connection.scalar(own.where(each)) or 0 for each in overlaps)
    if growth > 0 and total + growth > MAX_ASSIGNMENTS:
        raise BadInput(
            f"that would make {total + growth:,} pairs of domain and proxy, and the limit is "
            f"{MAX_ASSIGNMENTS:,}; nothing was changed. Put proxies that many domains share in "
            "the default pool, which holds each once: `proxies import FILE --default`"
        )


def add_assignments(
    connection: Connection, domain_ids: Sequence[int], proxy_ids: Sequence[int], priority: int
) -> int:
    exists = select(1).where(
        AssignmentRow.domain_id == DomainRow.id, AssignmentRow.proxy_id == ProxyRow.id
    )
    pairs = (
        select(DomainRow.id, ProxyRow.id, literal(priority))
        .join_from(DomainRow, ProxyRow, true())
        .where(~exists.exists())
        .order_by(DomainRow.id, ProxyRow.id)
    )
    added = 0
    for domains, proxies in product(chunks(domain_ids), chunks(proxy_ids)):
        rows = pairs.where(DomainRow.id.in_(domains), ProxyRow.id.in_(proxies))
        add = insert(table_of(AssignmentRow)).from_select(
            ["domain_id", "proxy_id", "priority"], rows
        )
        added += connection.execute(add.execution_options(preserve_rowcount=True)).rowcount
    return added


def drop_other_assignments(
    connection: Connection, domain_ids: Sequence[int], proxy_ids: Sequence[int]
) -> int:
    others = sorted(set(connection.scalars(select(ProxyRow.id))).difference(proxy_ids))
    return delete_assignments(connection, assignment_ids(connection, domain_ids, others))


def delete_assignments(connection: Connection, ids: Sequence[int]) -> int:
    for chosen in _lock_assignments(connection, ids):
        connection.execute(delete(AssignmentRow).where(chosen))
    return len(ids)


def _lock_assignments(
    connection: Connection, ids: Sequence[int]
) -> Iterator[SQLColumnExpression[bool]]:
    """Yields conditions that together select them."""
    for some in chunks(sorted(ids)):
        # Locked in the order that writers use, so that a running crawl cannot deadlock with this.
        chosen = AssignmentRow.id.in_(some)
        rows = select(AssignmentRow.id).where(chosen).order_by(AssignmentRow.id)
        connection.execute(rows.with_for_update()).all()
        yield chosen


def set_price(connection: Connection, proxy_ids: Sequence[int], price_per_gb: float) -> int:
    change = update(ProxyRow).where(ProxyRow.price_per_gb.is_distinct_from(price_per_gb))
    return update_by_id(connection, change.values(price_per_gb=price_per_gb), proxy_ids)


def set_rotating(connection: Connection, proxy_ids: Sequence[int], is_rotating: bool) -> int:
    change = update(ProxyRow).where(ProxyRow.is_rotating != is_rotating)
    return update_by_id(connection, change.values(is_rotating=is_rotating), proxy_ids)


def update_by_id(connection: Connection, change: Update, ids: Sequence[int]) -> int:
    chosen = (change.where(change.table.c.id.in_(some)) for some in chunks(ids))
    return sum(connection.execute(statement).rowcount for statement in chosen)


def update_assignments(connection: Connection, change: Update, ids: Sequence[int]) -> int:
    locked = _lock_assignments(connection, ids)
    return sum(connection.execute(change.where(chosen)).rowcount for chosen in locked)


def assignment_ids(
    connection: Connection, domain_ids: Sequence[int], proxy_ids: Sequence[int] | None
) -> list[int]:
    """None stands for all proxies."""
    queries = (select(AssignmentRow.id).where(each) for each in _among(domain_ids, proxy_ids))
    return [key for query in queries for key in connection.scalars(query)]


def mark_changed(
    connection: Connection, domain_ids: Sequence[int] = (), *, holding: Sequence[int] = ()
) -> None:
    """Have crawls read these domains' pools again, and all pools that hold these proxies."""
    changed = set(domain_ids)
    for some in chunks(holding):
        holders = select(AssignmentRow.domain_id).where(AssignmentRow.proxy_id.in_(some))
        changed.update(connection.scalars(holders.distinct()))
    mark = update(DomainRow).values(pool_revision=DomainRow.pool_revision + 1)
    update_by_id(connection, mark, sorted(changed))


def _among(
    domain_ids: Sequence[int], proxy_ids: Sequence[int] | None
) -> Iterator[SQLColumnExpression[bool]]:
    """Yields conditions that together select the assignments of these proxies to these domains."""
    for domains in chunks(domain_ids):
        if proxy_ids is None:
            yield AssignmentRow.domain_id.in_(domains)
        for proxies in chunks(proxy_ids or ()):
            # With `+ 0` SQLite reads these domains' rows, and does not look up every pair.
            is_many = len(proxies) > _FEW_PROXIES
            by_proxy = AssignmentRow.proxy_id + 0 if is_many else AssignmentRow.proxy_id
            yield AssignmentRow.domain_id.in_(domains) & by_proxy.in_(proxies)


def _details(proxy: Proxy) -> dict[str, str]:
    details = {"provider": proxy.provider, "country_code": proxy.country_code}
    return {name: value for name, value in details.items() if value}


def _row(proxy: Proxy) -> dict[str, object]:
    return {
        "proxy_url": proxy.host,
        "proxy_port": proxy.port,
        "proxy_protocol": proxy.protocol,
        "proxy_username": proxy.username,
        "provider": None,
        "country_code": None,
    }
