import logging
import time
from collections import deque
from importlib.resources import files
from typing import Any

import msgpack
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.redis.access import denied_access
from crawler.frontier.redis.advice import advice_for
from crawler.frontier.redis.sentinel import PrimaryPool

logger = logging.getLogger(__name__)

OLDEST_SERVER = (6, 2)
_SCRIPT_FILES = ("keys", "gates", "queues", "configs", "passes", "workers", "exchange")
_PASSING_ERRORS = (
    # It includes the LOADING reply of a server that is starting.
    redis.ConnectionError,
    redis.TimeoutError,
    redis.ReadOnlyError,
    redis.exceptions.MasterDownError,
    redis.exceptions.OutOfMemoryError,
    redis.exceptions.TryAgainError,
)
# Some have no class, and Redis 6 wraps any that a script meets in an error of its own.
_PASSING_REFUSALS = ("BUSY", "LOADING", "MASTERDOWN", "MISCONF", "NOREPLICAS", "OOM", "READONLY")
_CLOCK_SAMPLES = 32

ScriptResult = dict[bytes, Any]


class Away(Exception):
    """Redis cannot be used now, and may be later."""


class Server:
    """One Redis server: its script, its clock, and what to say when it is unfit or away.

    Every method blocks.
    """

    def __init__(self, client: redis.Redis) -> None:
        self._client = client
        client.set_retry(Retry(NoBackoff(), 0))  # Whether to try again is the frontier's decision.
        pool = client.connection_pool
        self.primary = pool if isinstance(pool, PrimaryPool) else None
        """Set when Sentinels say which server it is."""
        own = pool.connection_kwargs
        own["decode_responses"] = False
        direct = own.get("path") or f"{own.get('host')}:{own.get('port', 6379)}"
        self.address = str(self.primary or direct)
        folder = files(__package__).joinpath("lua")
        source = "\n".join(folder.joinpath(f"{name}.lua").read_text() for name in _SCRIPT_FILES)
        self._script = client.register_script(source)
        self._offsets: deque[float] = deque(maxlen=_CLOCK_SAMPLES)
        self._offset = time.time() - time.monotonic()
        self.skew = 0.0
        """How far `now` is ahead of Redis's wall clock."""

    def now(self) -> float:
        """Never behind the script's clock, so that a delay counted from it is never short."""
        return time.monotonic() + self._offset

    def run(self, asked: dict[str, Any]) -> ScriptResult:
        if self._offsets:
            asked = asked | {"now": self.now()}
        packed = msgpack.packb(asked, use_bin_type=False)  # Redis's msgpack knows no binary type.
        before = time.monotonic()
        try:
            reply: ScriptResult = msgpack.unpackb(self._script(args=[packed]), raw=True)
        except redis.RedisError as error:
            # The name or address may by now lead to another server than these connections do.
            self._client.connection_pool.disconnect(inuse_connections=False)
            raise self._explained(error) from None
        self._set_clock(reply[b"now"] - time.monotonic(), reply[b"now"] - before)
        self.skew = reply[b"skew"]
        return reply

    def inspect(self) -> list[str]:
        """Raises if the server cannot be used; returns what puts a crawl at risk."""
        try:
            info: Any = self._client.info()
        except redis.exceptions.NoPermissionError:
            return []
        except redis.RedisError as error:
            raise ServiceUnavailable(
                f"cannot reach Redis at {self.address} ({error}); {advice_for(error)}"
            ) from None
        version = str(info["redis_version"])
        if tuple(map(int, version.split(".")[:2])) < OLDEST_SERVER:
            raise BadInput(f"Redis at {self.address} is {version}; 6.2 or later is needed")
        if info.get("cluster_enabled"):
            raise BadInput(f"Redis at {self.address} runs in cluster mode; use a single server")
        risks = []
        if info.get("role") == "slave":
            risks.append("is a replica: name the primary in redis_url, or its Sentinels")
        if not info.get("aof_enabled"):
            risks.append("has no append-only file, so a restart loses work: set `appendonly yes`")
        if str(info.get("maxmemory_policy")).startswith("allkeys"):
            risks.append("may evict keys, which loses pages: set `maxmemory-policy noeviction`")
        return [f"Redis at {self.address} {risk}" for risk in risks]

    def require_writes(self) -> None:
        """Raises if it refuses them, as when full or short of replicas. Nothing is written."""
        try:
            # Redis refuses a command for its kind, before it finds that there is nothing to update.
            self._client.zadd("treadlight:probe", {"": 0}, xx=True)
        except redis.exceptions.NoPermissionError:
            return  # An operator's user may be meant only to read. `denied` judges the ACL.
        except redis.RedisError as error:
            reason = str(error).rstrip(".")
            raise ServiceUnavailable(
                f"Redis at {self.address} takes no writes ({reason}); {advice_for(error)}"
            ) from None

    def denied(self, *, feeds: dict[str, str], domains: list[str]) -> list[str]:
        """What its ACL keeps from crawls of these domains. `feeds` has each crawl's feed key."""
        source = str(self._script.script)
        try:
            denied = denied_access(self._client, source, feeds=feeds, domains=domains)
        except redis.RedisError as error:
            raise ServiceUnavailable(f"cannot read Redis at {self.address} ({error})") from None
        return [f"Redis at {self.address} does not let this user {each}" for each in denied]

    def peek(self, key: str, field: str) -> bytes | None:
        """A field of one of the frontier's hashes, read without joining the crawl."""
        try:
            value: Any = self._client.hget(f"treadlight:{key}", field)
        except redis.RedisError as error:
            raise ServiceUnavailable(f"cannot read Redis at {self.address} ({error})") from None
        return None if value is None else bytes(value)

    def close(self) -> None:
        self._client.close()

    def _set_clock(self, least: float, most: float) -> None:
        if least > self._offset:
            self._offsets.clear()  # Redis's clock was set forward.
        self._offsets.append(most)
        self._offset = min(self._offsets.copy())

    def _explained(self, error: redis.RedisError) -> Exception:
        if isinstance(error, _PASSING_ERRORS) or any(w in str(error) for w in _PASSING_REFUSALS):
            return Away(str(error).partition(" script: ")[0].rstrip("."))
        return ServiceUnavailable(f"Redis at {self.address} refused a command: {error}")
