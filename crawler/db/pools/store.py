"""Domains and their proxy pools, as a crawl reads them and an import fills them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, Engine, select, update

from crawler.db import models
from crawler.db.pools import steps
from crawler.db.pools.names import checked_priority, spelled
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import MAY_BE_USED, AnyRow, writing_alone
from crawler.db.sql.transactions import read_rows, reading, writing
from crawler.errors import BadInput
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_PRIORITY, HOUR, Standing, Usage

_USABLE_ASSIGNMENTS = (
    select(models.table_of(models.AssignmentRow))
    .where(MAY_BE_USED)
    .order_by(models.AssignmentRow.id)
)
# An assignment made in plain SQL counts too, although nothing set `is_pooled` for it.
_POOLED_DOMAINS = select(models.DomainRow.id, models.DomainRow.domain_name).where(
    models.DomainRow.is_pooled
    | select(1).where(models.AssignmentRow.domain_id == models.DomainRow.id).exists()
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


def load_pools(engine: Engine) -> dict[str, list[Standing]]:
    """Every domain that has had a pool, with the proxies it may use now or after a trial."""
    with reading(engine) as connection:
        if engine.dialect.name == "postgresql":
            # Three queries, one snapshot, as on SQLite.
            connection.execution_options(isolation_level="REPEATABLE READ")
        names = dict(connection.execute(_POOLED_DOMAINS).all())
        proxies = steps.stored_proxies(connection, models.ProxyRow.is_active)
        rows = connection.execute(_USABLE_ASSIGNMENTS).all()
    pools: dict[str, list[Standing]] = {name: [] for name in names.values()}
    for row in rows:
        if proxy := proxies.get(row.proxy_id):
            pools[names[row.domain_id]].append(_standing(row, proxy))
    return pools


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
    following = models.InstallationRow.pools_revision + 1
    connection.execute(update(models.InstallationRow).values(pools_revision=following))


def domain_names(engine: Engine) -> list[str]:
    return sorted(name for (name,) in read_rows(engine, select(models.DomainRow.domain_name)))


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
    names, priority = spelled(domains), checked_priority(priority)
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
