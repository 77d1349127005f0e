"""The pools that a state folder has seen, so that a database without them sends nothing direct."""

import json
import logging
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Engine, select

from crawler.config.schema import Config
from crawler.db.connection import open_database, sqlite_file
from crawler.db.models import AttemptRow, InstallationRow
from crawler.db.pools.default import pooled_domains
from crawler.db.pools.names import in_words
from crawler.db.sql.failures import location_of
from crawler.db.sql.transactions import read_value, snapshot
from crawler.errors import BadInput, ServiceUnavailable

logger = logging.getLogger(__name__)

_FILE = "pools.json"
_POOLED_IN_ANY_RELEASE = (
    "SELECT domain_name FROM domains"
    " WHERE is_pooled OR id IN (SELECT domain_id FROM domain_proxies)"
)
_IDENTITY_IN_ANY_RELEASE = "SELECT database_id, pools_revision FROM installation"
_LOG_TAIL = 2**20


@dataclass(frozen=True, slots=True)
class KnownPools:
    """The names of a database's pools at one time."""

    names: list[str]
    location: str | None = None
    database_id: str | None = None
    revision: int = 0

    def missing_from(self, present: "KnownPools") -> list[str]:
        """What has since left the same database was dropped on purpose. A backup may be older."""
        if self.database_id == present.database_id and self.revision <= present.revision:
            return []
        return sorted(set(self.names) - set(present.names))


_STORED = TypeAdapter(KnownPools)


def open_for_requests(config: Config) -> Engine:
    """`open_database`, which raises BadInput if that lacks a pool that the state folder knows."""
    if (file := sqlite_file(config.database)) and not os.path.exists(file):  # noqa: PTH110
        # Before it is opened, lest a mistyped path become a database.
        known = _read(config) or _left_by_older_release(config, has_pools=False)
        if known.names:
            raise BadInput(_complaint(config, known, known.names, f"{file} does not exist"))
    engine = open_database(config.database)
    try:
        if complaint := review_pools(config, engine, even_if_none=True):
            raise BadInput(complaint)
    except BaseException:
        engine.dispose()
        raise
    return engine


def review_pools(config: Config, engine: Engine, *, even_if_none: bool = False) -> str | None:
    """Notes the database's pools in the state folder, or else says which ones it lacks."""
    noted = _read(config)  # First, so that it cannot be newer than what it is compared with.
    present = _in_database(engine)
    known = noted or KnownPools([])
    if noted is None and read_value(engine, select(AttemptRow.id).limit(1)) is None:
        known = _left_by_older_release(config, has_pools=bool(present.names))
    if missing := known.missing_from(present):
        return _complaint(config, known, missing, f"{present.location} has no such pool")
    if present != noted and (noted or present.names or even_if_none):
        try:
            _write(config, present)
        except OSError as error:
            logger.warning("Cannot note the pools in %s: %s", config.state_dir, error.strerror)
    return None


def note_pools(config: Config, engine: Engine) -> None:
    """After work that may have changed them. That work is done, so this only warns."""
    with suppress(ServiceUnavailable):
        if complaint := review_pools(config, engine):
            logger.warning("%s", complaint)


def accept_database(config: Config, engine: Engine) -> list[str]:
    """Takes its pools for all that there are. Returns those that are forgotten. Raises OSError."""
    present = _in_database(engine)
    known = _read(config) or _left_by_older_release(config, has_pools=bool(present.names))
    _write(config, present)
    return known.missing_from(present)


def pools_in_words(names: list[str]) -> str:
    more = len(names) - 1
    return in_words(names[0]) + (f" and {more:,} more" if more else "")


def _complaint(config: Config, known: KnownPools, missing: list[str], fault: str) -> str:
    origin = f" from {known.location}" if known.location else ""
    return (
        f"{config.state_dir} knows {pools_in_words(missing)}{origin}, but {fault}. So that nothing "
        "goes direct, no request is sent. Check database_url. To move the data, run `treadlight db "
        "copy --from OLD_URL --to NEW_URL`; or run `treadlight proxies import` again; or, if the "
        "pools are meant to go, `treadlight db accept`"
    )


def _in_database(engine: Engine) -> KnownPools:
    with snapshot(engine) as connection:
        identity = select(InstallationRow.database_id, InstallationRow.pools_revision)
        database_id, revision = connection.execute(identity).one()
        names = sorted(pooled_domains(connection))
    return KnownPools(
        names=names, location=location_of(engine.url), database_id=database_id, revision=revision
    )


def _read(config: Config) -> KnownPools | None:
    # Without a readable file, the caller goes by what else the state folder shows.
    with suppress(OSError, ValidationError):
        return _STORED.validate_json((config.state_dir / _FILE).read_bytes())
    return None


def _write(config: Config, pools: KnownPools) -> None:
    config.state_dir.mkdir(0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=config.state_dir, prefix=f".{_FILE}", delete=False) as draft:
        json.dump(asdict(pools), draft)
    Path(draft.name).replace(config.state_dir / _FILE)


def _left_by_older_release(config: Config, *, has_pools: bool) -> KnownPools:
    """It noted no pools, but the folder may hold its database, or a log that names proxies."""
    own = config.own_database.absolute()
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{own.as_uri()}?mode=rw", uri=True)) as database,
    ):
        if names := sorted(name for (name,) in database.execute(_POOLED_IN_ANY_RELEASE)):
            its_id, revision = database.execute(_IDENTITY_IN_ANY_RELEASE).fetchone()
            return KnownPools(names=names, location=str(own), database_id=its_id, revision=revision)
    # The log does not say whose pool a domain used, so any pool may be the one.
    return KnownPools([] if has_pools else _last_asked_by_proxy(config.request_log))


def _last_asked_by_proxy(log: Path) -> list[str]:
    by_proxy: dict[str, bool] = {}
    with suppress(OSError), log.open("rb") as lines:
        lines.seek(max(0, log.stat().st_size - _LOG_TAIL))
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                # A line without a duration is of a request that was not sent.
                if (request := json.loads(line))["ms"] is not None:
                    by_proxy[request["domain"]] = bool(request["proxy"])
    return sorted(domain for domain, is_so in by_proxy.items() if is_so)
