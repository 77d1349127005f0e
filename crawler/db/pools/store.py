"""Domains and their proxy pools, as a crawl reads them and an import fills them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, Engine, select, update

from crawler.db import models
from crawler.db.pools import default, steps
from crawler.db.pools.names import checked_priority, pool_names, spelled
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import MAY_BE_USED, AnyRow, writing_alone
from crawler.db.sql.transactions import read_rows, reading, snapshot, writing
from crawler.errors import BadInput
from crawler.urls import host_and_parents
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL, DEFAULT_PRIORITY, HOUR, Standing, Usage

_USABLE_ASSIGNMENTS = (
    select(models.table_of(models.AssignmentRow))
    .where(MAY_BE_USED)
    .order_by(models.AssignmentRow.id)
)
_POOLED_DOMAINS = select(models.DomainRow.id, models.DomainRow.domain_name).where(
    default.HAS_A_POOL
)
_COPIES = (
    select(models.table_of(models.AssignmentRow), models.DomainRow.domain_name)
    .join_from(models.AssignmentRow, models.DomainRow)
    .where(models.AssignmentRow.is_borrowed)
)


@dataclass(frozen=True, slots=True)
class ImportResult:
    """What an import of proxies changed."""

    added: int
    """Proxies that are new to the database."""
    known: int
    """Proxies that it already had."""
    assigned: int
    """New pairs of domain and proxy."""
    unassigned: int
    """Pairs dropped by `replace`."""
    proxy_ids: Sequence[int] = field(default=(), compare=False)
    """Of the new and the known ones, in the order given."""


class Pools(dict[str, list[Standing]]):
    """The pools by name, each with the proxies that it may use now or after a trial."""

    def __init__(self, names: Iterable[str], direct: set[str]) -> None:
        super().__init__((name, []) for name in names)
        self.direct = direct
        """The domains that do without the default pool."""
        self.copies: dict[str, dict[int, Standing | None]] = {}
        """Borrowers' records, by proxy id. None for a proxy that is disabled there."""

    def owner(self, domain: str) -> str | None:
        """Whose pool it uses: its own, a parent's or the default one. None if it goes direct."""
        own = next((name for name in host_and_parents(domain) if name in self), None)
        return own or (DEFAULT_POOL if default.borrows(domain, self, self.direct) else None)

    def standings(self, owner: str, domain: str) -> list[Standing]:
        """That pool, as this domain has found it. They may be shared: change only a copy."""
        if owner != DEFAULT_POOL or domain not in self.copies:
            return self[owner]
        merged = {standing.proxy.id: standing for standing in self[owner]} | self.copies[domain]
        return list(filter(None, merged.values()))


def load_pools(engine: Engine) -> Pools:
    with snapshot(engine) as connection:
        names = dict(connection.execute(_POOLED_DOMAINS).all())
        pools = Pools(names.values(), default.direct_domains(connection))
        proxies = steps.stored_proxies(connection, models.ProxyRow.is_active)
        for row in connection.execute(_USABLE_ASSIGNMENTS.filter_by(is_borrowed=False)).all():
            if proxy := proxies.get(row.proxy_id):
                pools[names[row.domain_id]].append(_standing(row, proxy))
        if DEFAULT_POOL in pools:
            pools.copies = _load_copies(connection, proxies)
    return pools


def _load_copies(
    connection: Connection, proxies: dict[int, Proxy]
) -> dict[str, dict[int, Standing | None]]:
    """Each under its original's id, which every worker knows before there is a copy."""
    originals = select(models.AssignmentRow.proxy_id, models.AssignmentRow.id).join(
        models.DomainRow
    )
    ids = dict(connection.execute(originals.filter_by(domain_name=DEFAULT_POOL)).all())
    copies: dict[str, dict[int, Standing | None]] = {}
    for row in connection.execute(_COPIES).all():
        if row.proxy_id in ids and (proxy := proxies.get(row.proxy_id)):
            standing = _standing(row, proxy)
            standing.assignment_id = ids[proxy.id]
            may_be_used = row.is_active or row.trial_at
            copies.setdefault(row.domain_name, {})[proxy.id] = standing if may_be_used else None
    return copies


def load_pool(connection: Connection, domain_id: int) -> list[Standing]:
    """One domain's pool, read in the caller's transaction."""
    assigned = select(models.AssignmentRow.proxy_id).filter_by(domain_id=domain_id)
    proxies = steps.stored_proxies(
        connection, models.ProxyRow.is_active, models.ProxyRow.id.in_(assigned)
    )
    rows = connection.execute(_USABLE_ASSIGNMENTS.filter_by(domain_id=domain_id))
    return [_standing(row, proxies[row.proxy_id]) for row in rows if row.proxy_id in proxies]


def _standing(row: AnyRow, proxy: Proxy) -> Standing:
    awaits_trial = row.trial_at and not row.is_active
    return Standing(
        proxy=proxy,
        assignment_id=row.id,
        priority=row.priority,
        last_used_at=row.last_used_at and row.last_used_at.timestamp(),
        successes=row.success_count,
        failures=row.failure_count,
        failures_in_a_row=row.consecutive_failures,
        average_ms=row.avg_response_time_ms,
        trial_at=row.trial_at.timestamp() if awaits_trial else None,
        failed_trials=row.failed_trials,
        revision=row.revision,
    )


def pools_revision(engine: Engine) -> int:
    """Changes when an operator changes a pool. Read it before `load_pools`, to miss nothing."""
    with reading(engine) as connection:
        return connection.execute(select(models.InstallationRow.pools_revision)).scalar_one()


def bump_pools_revision(connection: Connection) -> None:
    """Call it in the transaction of any operator's change to domains, proxies or assignments."""
    default.align_copies(connection)
    following = models.InstallationRow.pools_revision + 1
    connection.execute(update(models.InstallationRow).values(pools_revision=following))


def domain_names(engine: Engine) -> list[str]:
    names = select(models.DomainRow.domain_name).where(models.IS_A_DOMAIN)
    return sorted(name for (name,) in read_rows(engine, names))


def register_domains(engine: Engine, names: Iterable[str]) -> int:
    """Add the missing ones, and count them. No pool changes, so the revision stays."""
    if missing := spelled(names).difference(domain_names(engine)):
        with writing(engine) as connection:
            return steps.add_domains(connection, missing)
    return 0


def import_proxies(
    engine: Engine,
    proxies: Sequence[Proxy],
    domains: Sequence[str],
    *,
    replace: bool = False,
    priority: int = DEFAULT_PRIORITY,
    price_per_gb: float | None = None,
    rotating: bool | None = None,
) -> ImportResult:
    """Store proxies and assign them to domains. Pairs that exist are left as they are."""
    names, priority = pool_names(domains), checked_priority(priority)
    if replace and not (proxies and names):
        raise BadInput("to replace a pool, give a domain and at least one proxy")
    if price_per_gb is not None and not 0 <= price_per_gb < math.inf:
        raise BadInput("the price per GB must be a number, 0 or more")
    # One import at a time, or two could both find a proxy missing and add it.
    with writing_alone(engine) as connection:
        saved = steps.save_proxies(connection, proxies)
        if price_per_gb is not None:
            steps.set_price(connection, saved.ids, price_per_gb)
        marked = 0 if rotating is None else steps.set_rotating(connection, saved.ids, rotating)
        new_domains = steps.add_domains(connection, names)
        every_domain = connection.execute(select(models.DomainRow.id, models.DomainRow.domain_name))
        domain_ids = sorted(key for key, name in every_domain if name in names)
        default.drop_copies(connection, domain_ids if saved.ids else ())
        assigned = steps.add_assignments(connection, domain_ids, saved.ids, priority)
        unassigned = (
            steps.drop_other_assignments(connection, domain_ids, saved.ids) if replace else 0
        )
        newly_pooled = steps.mark_pooled(connection, domain_ids) if saved.ids or unassigned else 0
        if any(
            (saved.added, saved.updated, marked, new_domains, assigned, unassigned, newly_pooled)
        ):
            bump_pools_revision(connection)
    return ImportResult(saved.added, len(saved.ids) - saved.added, assigned, unassigned, saved.ids)


def load_proxies(engine: Engine) -> dict[int, Proxy]:
    """Every proxy with its password, by id."""
    with reading(engine) as connection:
        return steps.stored_proxies(connection)


def recent_usage(engine: Engine, domains: Iterable[str], now: float) -> dict[str, dict[int, Usage]]:
    """Each proxy's recent requests by domain and proxy id, so that budgets hold across runs."""
    found: dict[str, dict[int, Usage]] = {}
    recent = select(
        models.AttemptRow.proxy_id, models.AttemptRow.worker, models.AttemptRow.at
    ).where(models.AttemptRow.at > utc(now - HOUR - 60), models.AttemptRow.proxy_id.is_not(None))
    with reading(engine) as connection:
        for domain in domains:
            usage = found[domain] = defaultdict(Usage)
            for proxy_id, worker, at in connection.execute(recent.filter_by(domain=domain)):
                usage[proxy_id or 0].add(worker, at.timestamp())
    return found
