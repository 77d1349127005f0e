"""Turns what an operator names into rows, or raises BadInput."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from sqlalchemy import Connection, Engine, SQLColumnExpression, select

from crawler.db.models import DomainRow, ProxyRow
from crawler.db.sql.transactions import reading
from crawler.errors import BadInput
from crawler.urls import domain_name
from proxies.formats import ListError, parse_url
from proxies.standing import DEFAULT_POOL

MAX_PRIORITY = 1_000_000
NO_DEFAULT_POOL = "there is no default pool; `proxies import FILE --default` makes one"


def spelled(names: Iterable[str]) -> set[str]:
    try:
        return {domain_name(name) for name in names}
    except ValueError as error:
        raise BadInput(str(error)) from None


def pool_names(names: Iterable[str]) -> set[str]:
    """Like `spelled`, for names among which DEFAULT_POOL may be."""
    given = set(names)
    return spelled(given - {DEFAULT_POOL}) | (given & {DEFAULT_POOL})


def in_words(pool_name: str) -> str:
    return "the default pool" if pool_name == DEFAULT_POOL else f"the pool of {pool_name}"


def checked_priority(priority: int) -> int:
    if not 0 <= priority <= MAX_PRIORITY:
        raise BadInput(f"priority must be from 0 to {MAX_PRIORITY}")
    return priority


def known_domain_ids(connection: Connection, names: Iterable[str] | None) -> list[int]:
    """The ids of these domains. None stands for all of them."""
    ids = dict(connection.execute(select(DomainRow.domain_name, DomainRow.id)).all())
    wanted = ids.keys() if names is None else pool_names(names)
    if unknown := min(wanted - ids.keys(), default=None):
        if unknown == DEFAULT_POOL:
            raise BadInput(NO_DEFAULT_POOL)
        nearest = get_close_matches(unknown, ids, n=1, cutoff=0.8)
        advice = f"did you mean {nearest[0]}?" if nearest else "see `proxies list`"
        raise BadInput(f"{unknown} has no pool and has never been crawled; {advice}")
    return sorted(ids[name] for name in wanted)


def known_proxy_ids(
    connection: Connection, ids: Sequence[int] | None, *by_default: SQLColumnExpression[bool]
) -> list[int]:
    """These ids, checked. None stands for all proxies that meet the conditions."""
    if ids is None:
        return sorted(connection.scalars(select(ProxyRow.id).where(*by_default)))
    if unknown := set(ids).difference(connection.scalars(select(ProxyRow.id))):
        raise BadInput(f"there is no proxy {min(unknown)}; see `proxies list`")
    return sorted(set(ids))


def find_proxies(engine: Engine, names: Iterable[str]) -> list[int]:
    """Ids, from ids or `host:port`. An address stands for every entry on that gateway."""
    with reading(engine) as connection:
        at: dict[tuple[str, int], list[int]] = defaultdict(list)
        addresses = select(ProxyRow.id, ProxyRow.proxy_url, ProxyRow.proxy_port)
        for key, host, port in connection.execute(addresses):
            at[host, port].append(key)
        return known_proxy_ids(connection, [key for name in names for key in _named(name, at)])


def _named(name: str, at: dict[tuple[str, int], list[int]]) -> list[int]:
    if name.isdecimal() and len(name) < 20:
        return [int(name)]
    try:
        proxy = parse_url(name)
    except ListError:
        proxy = None
    if proxy is None or proxy.username is not None:
        # Not quoted: it may hold a password.
        raise BadInput("name a proxy by its id or as host:port; see `proxies list`")
    if (proxy.host, proxy.port) not in at:
        raise BadInput(f"there is no proxy at {name}; see `proxies list`")
    return at[proxy.host, proxy.port]
