"""Which alerts a process may fire and resolve, so that none flaps between two configs."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from crawler.config.digest import digest_of, settings_hash
from crawler.config.schema import AlertKind, Config
from crawler.db.control.configs import WorkerConfig, standing
from crawler.db.control.workers import is_live
from crawler.db.models import AlertRow, WorkerConfigRow, WorkerRow
from crawler.db.sql.statements import DATABASE_ID, IS_OPEN_ALERT
from crawler.monitoring.alerts.rules import Key


class CheckingWorker(NamedTuple):
    """The worker that checks, and its config's digest."""

    worker: str
    digest: str


@dataclass(frozen=True, slots=True)
class Remit:
    """A process's say in alerts. With no other config in use, it has all of it."""

    digest: str | None
    only: Set[str] | None = None
    """If so, these domains, and nothing of the installation as a whole."""
    foreign: Set[str] = frozenset()
    """Domains that only another config knows."""
    open_by_others: Set[Key] = frozenset()
    domain_of_open: Mapping[Key, str | None] = field(default_factory=dict)

    def may_fire(self, domain: str | None) -> bool:
        return domain not in self.foreign and (self.only is None or domain in self.only)

    def may_change(self, key: Key) -> bool:
        return key not in self.open_by_others and self.may_fire(self.domain_of_open.get(key))


def remit_of(
    connection: Connection, config: Config, checker: CheckingWorker | None, now: datetime
) -> Remit:
    """A config that comes and goes, as a command's does, yields to those that stay."""
    worker, digest = checker or (None, None)
    others = standing(connection, worker, now)
    if others and digest is None:
        database_id = connection.execute(DATABASE_ID).scalar_one()
        digest = digest_of(settings_hash(config), database_id)
    if not (differing := [each for each in others if each.digest != digest]):
        return Remit(digest)
    own = set(config.domains)
    listed = select(WorkerConfigRow.listed_domains).filter_by(digest=digest)
    configured = {domain for each in differing for domain in each.domains}
    own |= {domain for domains in connection.scalars(listed) for domain in domains} - configured
    theirs = configured | {domain for each in differing for domain in each.listed_domains}
    digests, kinds = {each.digest for each in differing}, set(AlertKind)
    query = select(AlertRow.kind, AlertRow.subject, AlertRow.domain, AlertRow.config_digest)
    rows = connection.execute(query.where(IS_OPEN_ALERT))
    opened = {Key(AlertKind(row.kind), row.subject): row for row in rows if row.kind in kinds}
    return Remit(
        digest,
        only=own - theirs if _yields(connection, differing, now) else None,
        foreign=theirs - own,
        open_by_others={key for key, row in opened.items() if row.config_digest in digests},
        domain_of_open={key: row.domain for key, row in opened.items()},
    )


def _yields(connection: Connection, differing: list[WorkerConfig], now: datetime) -> bool:
    """Whether all that stay longest have another config: the watches, or else the live workers."""
    query = select(WorkerRow.name, WorkerRow.is_watching).where(is_live(now))
    live = dict(connection.execute(query).all())
    staying = {name for name, is_watching in live.items() if is_watching} or set(live)
    return bool(staying) and staying <= {each.worker for each in differing}
