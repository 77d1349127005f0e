"""The steps of a change to pools. Each runs in its caller's transaction and counts what it did."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, SQLColumnExpression, Update, delete, insert, select, update

from crawler.db.models import AssignmentRow, DomainRow, ProxyRow, table_of
from crawler.db.pools.passwords import Passwords
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import insert_into
from proxies.proxy import Proxy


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
    return {
        row.id: Proxy(
            host=row.proxy_url,
            port=row.proxy_port,
            protocol=row.proxy_protocol,
            username=row.proxy_username,
            password=passwords.read(row.proxy_password, row.encrypted_password),
            provider=row.provider,
            country_code=row.country_code,
            id=row.id,
            is_rotating=row.is_rotating,
        )
        for row in connection.execute(select(table_of(ProxyRow)).where(*conditions))
    }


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


def add_assignments(
    connection: Connection, domain_ids: Sequence[int], proxy_ids: Sequence[int], priority: int
) -> int:
    existing = assignment_ids(connection, domain_ids)
    rows = [
        {"domain_id": domain_id, "proxy_id": proxy_id, "priority": priority}
        for domain_id in domain_ids
        for proxy_id in proxy_ids
        if (domain_id, proxy_id) not in existing
    ]
    if rows:
        connection.execute(insert(table_of(AssignmentRow)), rows)
    return len(rows)


def drop_other_assignments(
    connection: Connection, domain_ids: Sequence[int], proxy_ids: Sequence[int]
) -> int:
    kept = set(proxy_ids)
    existing = assignment_ids(connection, domain_ids)
    others = [key for (_, proxy_id), key in existing.items() if proxy_id not in kept]
    return delete_assignments(connection, others)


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


def assignment_ids(connection: Connection, domain_ids: Sequence[int]) -> dict[tuple[int, int], int]:
    pairs = select(AssignmentRow.domain_id, AssignmentRow.proxy_id, AssignmentRow.id)
    return {
        (domain_id, proxy_id): key
        for ids in chunks(domain_ids)
        for domain_id, proxy_id, key in connection.execute(
            pairs.where(AssignmentRow.domain_id.in_(ids))
        )
    }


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
