"""A client of whichever server the Sentinels name as the primary."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, SentinelConnectionPool

SCHEMES = ("redis+sentinel://", "rediss+sentinel://")
_PORT = 26379
_TIMEOUT = 1

Address = tuple[str, int]


class Sentinels:
    """Stands in for redis-py's `Sentinel`, whose errors may quote a password.

    That one also believes the first to answer, which may be cut off with the old primary.
    """

    def __init__(self, addresses: Sequence[Address], **options: Any) -> None:
        once = Retry(NoBackoff(), 0)
        self._clients = {
            f"{host}:{port}": redis.Redis(host, port, retry=once, **options)
            for host, port in addresses
        }

    def __str__(self) -> str:
        return ",".join(self._clients)

    def discover_master(self, name: str) -> Address:
        """The answer of the one that knows of the latest failover."""
        answers, failures, cause = [], [], None
        for where, client in self._clients.items():
            try:
                answers.append(_epoch_and_primary(client, name))
            except redis.RedisError as error:
                failures.append(f"{where}: {str(error).rstrip('.')}")
                cause = error
        if not answers:
            reasons = "; ".join(failures)
            raise MasterNotFoundError(f"no Sentinel names the primary; {reasons}") from cause
        return max(answers)[1]

    def close(self) -> None:
        for client in self._clients.values():
            client.close()


class PrimaryPool(SentinelConnectionPool):
    """Connections to the primary. Each asks the Sentinels for its address as it opens."""

    def __str__(self) -> str:
        return f"{self.service_name} via {self.sentinel_manager}"

    def follow(self) -> None:
        """Gives up the connections to a server that is no longer the primary."""
        with suppress(MasterNotFoundError):  # The primary may well outlive its Sentinels.
            self.get_master_address()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        super().close()
        self.sentinel_manager.close()


def sentinel_client(url: str, defaults: dict[str, Any]) -> redis.Redis:
    """For `redis+sentinel://[user:password@]host[:port],…/name[/db][?options]`."""
    scheme, _, rest = url.partition("://")
    authority, _, tail = rest.partition("/")
    credentials, at, hosts = authority.rpartition("@")
    path, _, query = tail.partition("?")
    name, _, db = path.partition("/")
    if not name or "?" in authority:
        raise ValueError("no name of a primary")
    given = parse_url(f"redis://{credentials}{at}/{int(db or 0)}?{query}")  # type: ignore[no-untyped-call]
    options = defaults | given | {"ssl": scheme.startswith("rediss")}
    sentinels = Sentinels(
        [_address(host) for host in hosts.split(",")],
        username=options.pop("sentinel_username", None),
        password=options.pop("sentinel_password", None),
        socket_timeout=_TIMEOUT,
        socket_connect_timeout=_TIMEOUT,
        **{key: value for key, value in options.items() if key.startswith("ssl")},
    )
    return redis.Redis.from_pool(PrimaryPool(unquote(name), sentinels, **options))  # type: ignore[no-untyped-call]


def _address(text: str) -> Address:
    parts = urlsplit(f"//{text.strip()}")
    if not parts.hostname:
        raise ValueError("no host")
    return parts.hostname, parts.port or _PORT


def _epoch_and_primary(sentinel: Any, name: str) -> tuple[int, Address]:
    epoch = sentinel.execute_command("SENTINEL MASTER", name)["config-epoch"]
    # The address in that reply stays the old one until every replica has followed.
    address = sentinel.execute_command("SENTINEL GET-MASTER-ADDR-BY-NAME", name)
    if not address:
        raise MasterNotFoundError("it has just stopped monitoring that name")
    host, port = address
    return int(epoch), (host.decode() if isinstance(host, bytes) else host, int(port))
