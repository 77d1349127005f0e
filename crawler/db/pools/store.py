"""Domains and their proxy pools, as a crawl reads them and an import fills them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, Engine, select, update

from crawler.db import models
from crawler.db.pools import default, steps
from crawler.db.pools.names import checked_priority, pool_names, spelled
from crawler.db.pools.reader import PoolReader
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import writing_alone
from crawler.db.sql.transactions import read_rows, reading, writing
from crawler.errors import BadInput
from proxies.proxy import Proxy
from proxies.roster import Roster
from proxies.standing import DEFAULT_PRIORITY, HOUR, Standing, Usage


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


def load_pool(connection: Connection, domain_id: int) -> list[Standing]:
    """One domain's assignments, borrowed or not, read in the caller's transaction."""
    [(_, own)] = PoolReader(connection.engine).assignments(
        connection, [domain_id], with_copies=True
    )
    return list(Roster(own.members, own.records).standings())


def pools_revision(engine: Engine) -> int:
    """Changes when an operator changes a pool."""
    with reading(engine) as connection:
        return connection.execute(select(models.InstallationRow.pools_revision)).scalar_one()


def bump_pools_revision(connection: Connection) -> None:
    """Call it in the transaction of any operator's change to domains, proxies or assignments.

    A crawl then reads again the pools that `steps.mark_changed` has named.
    """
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
        steps.check_room(connection, domain_ids, saved.ids, replace=replace)
        default.drop_copies(connection, domain_ids if saved.ids else ())
        assigned = steps.add_assignments(connection, domain_ids, saved.ids, priority)
        unassigned = (
            steps.drop_other_assignments(connection, domain_ids, saved.ids) if replace else 0
        )
        newly_pooled = steps.mark_pooled(connection, domain_ids) if saved.ids or unassigned else 0
        if any(
            (saved.added, saved.updated, marked, new_domains, assigned, unassigned, newly_pooled)
        ):
            steps.mark_changed(
                connection,
                domain_ids if assigned or unassigned or newly_pooled else (),
                holding=saved.ids if saved.updated or marked else (),
            )
            bump_pools_revision(connection)
    return ImportResult(saved.added, len(saved.ids) - saved.added, assigned, unassigned, saved.ids)


def load_proxies(engine: Engine) -> dict[int, Proxy]:
    """Every proxy with its password, by id."""
    with reading(engine) as connection:
        return steps.stored_proxies(connection)


def recent_usage(
    engine: Engine, domains: Iterable[str], now: float, skew: float = 0
) -> dict[str, dict[int, Usage]]:
    """Each proxy's recent requests by domain and proxy id, so that budgets hold across runs.

    On a clock that shows `now`, and is `skew` ahead of the rows'. Those in the future do not count.
    """
    is_recent = models.AttemptRow.at.between(utc(now - skew - HOUR - 60), utc(now - skew + 60))
    found: dict[str, dict[int, Usage]] = {}
    recent = select(
        models.AttemptRow.proxy_id, models.AttemptRow.worker, models.AttemptRow.at
    ).where(is_recent, models.AttemptRow.proxy_id.is_not(None))
    with reading(engine) as connection:
        for domain in domains:
            usage = found[domain] = defaultdict(Usage)
            for proxy_id, worker, at in connection.execute(recent.filter_by(domain=domain)):
                usage[proxy_id or 0].add(worker, at.timestamp() + skew)
    return found
