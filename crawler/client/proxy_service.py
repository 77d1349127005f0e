import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from sqlalchemy import Connection, select, update
from sqlalchemy.orm import Session

from crawler.client.errors import NoProxyAvailableError
from crawler.config.domains import Domains
from crawler.config.load import load_config
from crawler.config.schema import Config
from crawler.db.models import AssignmentRow, DomainRow
from crawler.db.pools import default
from crawler.db.pools.store import load_pool
from crawler.db.sql.columns import utc
from crawler.db.write.batch import store_batch
from crawler.db.write.records import ProxyUseRecord, Record
from crawler.fetching.proxy_health import count_failure, count_success
from proxies.pool import Pool, PoolRules
from proxies.standing import Standing
from proxies.strategies import health_score

_TICK = 2e-6


class ProxyDetails(TypedDict):
    """What `get_proxy_for_domain` returns."""

    proxy_id: int
    proxy_url: str
    proxy_port: int
    proxy_protocol: str
    proxy_username: str | None
    proxy_password: str | None


class ProxyService:
    """A domain's pool, for programs that send their own requests. Each call commits the session."""

    def __init__(self, db_session: Session, config: Config | None = None) -> None:
        """`config` gives each domain's strategy and country; by default it is treadlight.yaml."""
        self._session = db_session
        self._domains = Domains(config or load_config())

    def get_proxy_for_domain(self, domain_id: int) -> ProxyDetails:
        with self._locked(domain_id) as (connection, domain, standings):
            # Later than every stamp, so that the order holds when machines' clocks differ.
            now = max([time.time(), *((each.last_used_at or 0) + _TICK for each in standings)])
            for each in standings:
                # Turns are not stored. Rest times score favours the same proxies without them.
                each.turn = -(now - (each.last_used_at or 0)) * health_score(each, now)
            options = self._domains.options(domain)
            standing = Pool(standings, PoolRules(options.strategy, options.country), now).pick(now)
            if standing is None:
                raise NoProxyAvailableError(f"domain {domain or domain_id} has no active proxy")
            store_batch(connection, [ProxyUseRecord(standing.assignment_id, now)])
            if standing.trial_at is not None:
                _keep_trial_from_others(connection, standing, now)
        proxy = standing.proxy
        return {
            "proxy_id": proxy.id,
            "proxy_url": proxy.host,
            "proxy_port": proxy.port,
            "proxy_protocol": proxy.protocol,
            "proxy_username": proxy.username,
            "proxy_password": proxy.password,
        }

    def mark_proxy_used(
        self, domain_id: int, proxy_id: int, success: bool, response_time_ms: float | None = None
    ) -> None:
        with self._locked(domain_id) as (connection, domain, standings):
            pool, now = Pool(standings), time.time()
            if standing := pool.standings.get(proxy_id):
                records: list[Record] = [ProxyUseRecord(standing.assignment_id, requests=1)]
                if standing.last_used_at is None:  # Else it was stamped when it was picked.
                    records.append(ProxyUseRecord(standing.assignment_id, now))
                if success:
                    records += count_success(pool, standing, now, response_time_ms)
                else:
                    records += count_failure(pool, standing, now, domain, "reported by a client")
                store_batch(connection, records)
            elif assignment_id := connection.scalar(
                select(AssignmentRow.id).filter_by(domain_id=domain_id, proxy_id=proxy_id)
            ):
                # An operator disabled it while its request was out.
                ms = response_time_ms if success else None
                use = ProxyUseRecord(assignment_id, success=success, response_ms=ms, requests=1)
                store_batch(connection, [use])

    @contextmanager
    def _locked(self, domain_id: int) -> Iterator[tuple[Connection, str, list[Standing]]]:
        """One process at a time per domain. An UPDATE takes the lock on either database."""
        self._session.commit()  # SQLite cannot turn an older read into a write.
        try:
            connection = self._session.connection()
            touch = update(DomainRow).filter_by(id=domain_id).values(is_pooled=DomainRow.is_pooled)
            connection.execute(touch)
            name = connection.scalar(select(DomainRow.domain_name).filter_by(id=domain_id))
            default.lend(connection, [name] if name else [], None)
            yield connection, name or "", load_pool(connection, domain_id)
        except BaseException:
            self._session.rollback()
            raise
        self._session.commit()


def _keep_trial_from_others(connection: Connection, standing: Standing, now: float) -> None:
    """It counts as failed until a success is reported."""
    standing.fail(now)
    trial = update(AssignmentRow).filter_by(id=standing.assignment_id)
    next_at = utc(standing.trial_at or now)
    connection.execute(trial.values(trial_at=next_at, failed_trials=standing.failed_trials))
