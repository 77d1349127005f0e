"""An operator's changes to pools. Each is one transaction, and raises BadInput or does it all.

`proxy_ids=None` stands for every proxy that the change can apply to. DEFAULT_POOL may stand
among the domains.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, Engine, delete, select, update

from crawler.db.models import AssignmentRow, DomainRow, ProxyRow
from crawler.db.pools import default, steps
from crawler.db.pools.names import (
    NO_DEFAULT_POOL,
    checked_priority,
    in_words,
    known_domain_ids,
    known_proxy_ids,
    pool_names,
)
from crawler.db.pools.store import bump_pools_revision
from crawler.db.sql.statements import MAY_BE_USED, chunks, writing_alone
from crawler.errors import BadInput
from proxies.standing import DEFAULT_POOL, DEFAULT_PRIORITY

_ENABLED = {
    "is_active": True,
    "disabled_reason": None,
    "trial_at": None,
    "failed_trials": 0,
    "consecutive_failures": 0,
}
_DISABLED = {"is_active": False, "disabled_reason": "disabled by an operator", "trial_at": None}
_HAS_A_RECORD = ~AssignmentRow.is_active | (AssignmentRow.consecutive_failures > 0)

ProxyIds = Sequence[int] | None


def assign(
    engine: Engine, proxy_ids: ProxyIds, domains: Sequence[str], priority: int = DEFAULT_PRIORITY
) -> int:
    """Add proxies to pools. Returns the number of new pairs; those that exist stay as they are."""
    with writing_alone(engine) as connection:
        ids = known_proxy_ids(connection, proxy_ids, ProxyRow.is_active)
        if not ids:
            raise BadInput("there are no active proxies to assign; see `proxies import --help`")
        steps.add_domains(connection, pool_names(domains))
        domain_ids = known_domain_ids(connection, domains)
        steps.check_room(connection, domain_ids, ids, replace=False)
        default.drop_copies(connection, domain_ids)
        added = steps.add_assignments(connection, domain_ids, ids, checked_priority(priority))
        _announce(connection, added + steps.mark_pooled(connection, domain_ids), domains)
        return added


def set_priority(engine: Engine, proxy_ids: ProxyIds, domains: Sequence[str], priority: int) -> int:
    with writing_alone(engine) as connection:
        _refuse_borrowers(connection, domains)
        change = update(AssignmentRow).where(AssignmentRow.priority != checked_priority(priority))
        pairs = _pairs(connection, proxy_ids, domains)
        changed = steps.update_assignments(connection, change.values(priority=priority), pairs)
        return _announce(connection, changed, domains or None, proxy_ids)


def unassign(engine: Engine, proxy_ids: ProxyIds, domains: Sequence[str]) -> int:
    """Take proxies out of pools. An emptied pool remains, so its domain does not go direct."""
    with writing_alone(engine) as connection:
        _refuse_borrowers(connection, domains)
        pairs = _pairs(connection, proxy_ids, domains)
        _keep_pooled(connection)
        return _announce(connection, steps.delete_assignments(connection, pairs), domains or None)


def delete_proxies(engine: Engine, proxy_ids: ProxyIds) -> int:
    with writing_alone(engine) as connection:
        ids = known_proxy_ids(connection, proxy_ids)
        _keep_pooled(connection)
        steps.mark_changed(connection, holding=ids)
        steps.delete_assignments(connection, _pairs(connection, ids, None))
        for some in chunks(ids):
            connection.execute(delete(ProxyRow).where(ProxyRow.id.in_(some)))
        return _announce(connection, len(ids), ())


def go_direct(engine: Engine, domains: Sequence[str]) -> int:
    """Drops their pools, and keeps them from the default one. Returns the pairs that went."""
    with writing_alone(engine) as connection:
        names = pool_names(domains)
        default_remains = default.exists(connection) and DEFAULT_POOL not in names
        if default_remains:
            steps.add_domains(connection, names)
        elif DEFAULT_POOL in names:
            skipping = update(DomainRow).where(DomainRow.skips_default_pool)
            connection.execute(skipping.values(skips_default_pool=False))
        return _drop_pools(connection, domains, skips_default_pool=default_remains)


def use_default(engine: Engine, domains: Sequence[str]) -> int:
    """Drops their pools, for the default one. Returns the number of pairs that went."""
    with writing_alone(engine) as connection:
        if not default.exists(connection):
            raise BadInput(NO_DEFAULT_POOL)
        return _drop_pools(connection, domains, skips_default_pool=False)


def _drop_pools(connection: Connection, domains: Sequence[str], *, skips_default_pool: bool) -> int:
    ids = known_domain_ids(connection, domains)
    default.drop_copies(connection, ids)
    removed = steps.delete_assignments(connection, _pairs(connection, None, domains))
    differs = DomainRow.is_pooled | (DomainRow.skips_default_pool != skips_default_pool)
    unpool = update(DomainRow).values(is_pooled=False, skips_default_pool=skips_default_pool)
    unpooled = steps.update_by_id(connection, unpool.where(differs), ids)
    _announce(connection, removed + unpooled, domains or None)
    return removed


def enable(engine: Engine, proxy_ids: ProxyIds, domains: Sequence[str] | None = None) -> int:
    """Clears streaks and trials, on those domains or everywhere. Returns the rows changed."""
    with writing_alone(engine) as connection:
        changed = 0 if domains else _switch_proxies(connection, proxy_ids, on=True)
        for key in known_proxy_ids(connection, None, ~ProxyRow.is_active):
            if key in (proxy_ids or ()):
                raise BadInput(f"proxy {key} is disabled everywhere; enable it without a domain")
        change = update(AssignmentRow).values(_ENABLED | {"revision": AssignmentRow.revision + 1})
        pairs = _pairs_to_switch(connection, proxy_ids, domains)
        changed += steps.update_assignments(connection, change.where(_HAS_A_RECORD), pairs)
        return _announce(connection, changed, domains or None, proxy_ids)


def disable(engine: Engine, proxy_ids: ProxyIds, domains: Sequence[str] | None = None) -> int:
    """On those domains or everywhere, with no trial to come. Returns the rows changed."""
    with writing_alone(engine) as connection:
        if not domains:
            return _announce(
                connection, _switch_proxies(connection, proxy_ids, on=False), None, proxy_ids
            )
        change = update(AssignmentRow).values(_DISABLED | {"revision": AssignmentRow.revision + 1})
        pairs = _pairs_to_switch(connection, proxy_ids, domains)
        changed = steps.update_assignments(connection, change.where(MAY_BE_USED), pairs)
        return _announce(connection, changed, domains or None, proxy_ids)


def set_rotating(engine: Engine, proxy_ids: ProxyIds, is_rotating: bool) -> int:
    with writing_alone(engine) as connection:
        ids = known_proxy_ids(connection, proxy_ids)
        return _announce(
            connection, steps.set_rotating(connection, ids, is_rotating), None, proxy_ids
        )


def _pairs(connection: Connection, proxy_ids: ProxyIds, domains: Sequence[str] | None) -> list[int]:
    """Assignment ids. No domains stands for all of them."""
    wanted = None if proxy_ids is None else known_proxy_ids(connection, proxy_ids)
    pairs = steps.assignment_ids(connection, known_domain_ids(connection, domains or None), wanted)
    if proxy_ids and domains and not pairs:
        pools = " or ".join(map(in_words, domains))
        raise BadInput(f"no such proxy is in {pools}; see `proxies list`")
    return pairs


def _pairs_to_switch(
    connection: Connection, proxy_ids: ProxyIds, domains: Sequence[str] | None
) -> list[int]:
    """`_pairs`, where a borrower has the default pool's, and that stands for all its copies."""
    names = pool_names(domains or ())
    default.lend(connection, names, proxy_ids)
    pairs = _pairs(connection, proxy_ids, domains)
    if DEFAULT_POOL in names:
        copies = select(AssignmentRow.id, AssignmentRow.proxy_id).where(AssignmentRow.is_borrowed)
        wanted = set(known_proxy_ids(connection, proxy_ids))
        pairs += [key for key, proxy_id in connection.execute(copies) if proxy_id in wanted]
    return sorted(set(pairs))


def _refuse_borrowers(connection: Connection, domains: Sequence[str]) -> None:
    if name := min(default.borrowers(connection, pool_names(domains)), default=None):
        raise BadInput(
            f"{name} has no pool of its own, and uses the default one: change that pool, "
            "disable the proxy for this domain, or assign it proxies of its own"
        )


def _switch_proxies(connection: Connection, proxy_ids: ProxyIds, *, on: bool) -> int:
    change = update(ProxyRow).where(ProxyRow.is_active != on).values(is_active=on)
    return steps.update_by_id(connection, change, known_proxy_ids(connection, proxy_ids))


def _keep_pooled(connection: Connection) -> None:
    """A pool made in plain SQL has no mark, and would go direct once emptied."""
    pooled = select(DomainRow.id).where(default.HAS_A_POOL)
    steps.mark_pooled(connection, connection.scalars(pooled).all())


def _announce(
    connection: Connection, changes: int, domains: Sequence[str] | None, proxy_ids: ProxyIds = None
) -> int:
    """They are to those domains' pools. With None, to all that hold those proxies."""
    if changes:
        if domains is None and proxy_ids is not None:
            steps.mark_changed(connection, holding=proxy_ids)
        else:
            steps.mark_changed(connection, known_domain_ids(connection, domains))
        bump_pools_revision(connection)
    return changes
