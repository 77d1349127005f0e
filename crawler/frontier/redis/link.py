import asyncio
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from uuid import uuid4

from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.interface import Membership
from crawler.frontier.redis.sentinel import PrimaryPool
from crawler.frontier.redis.server import Away, ScriptResult, Server

logger = logging.getLogger(__name__)

FORMAT_VERSION = "1"
_HEARTBEATS_PER_TIMEOUT = 4
_LONGEST_HEARTBEAT = 0.5
_ASK_SENTINELS_EVERY = 0.5


class Link:
    """One worker's line to Redis: numbered calls, a heartbeat, and patience with an outage."""

    def __init__(self, server: Server, member: Membership) -> None:
        # Hosts and pids repeat in containers.
        self.worker_id = f"{member.worker}:{uuid4().hex[:8]}"
        self._server = server
        self._member = member
        self._identity = {
            "worker": self.worker_id,
            "crawl": member.crawl,
            "lease_timeout": member.lease_timeout,
        }
        self._calls = 0
        self._away_since: float | None = None
        self._thread = ThreadPoolExecutor(1, "redis")
        self._closed = threading.Event()

    def join(self) -> None:
        """Blocks."""
        try:
            self._check_owner(self._server.run(self._numbered(self._joining())))
        except Away as error:
            raise ServiceUnavailable(
                f"cannot use Redis at {self._server.address}: {error}"
            ) from None
        # A thread, so that a worker stays alive through a callback that takes long.
        threading.Thread(target=self._beat, name="redis-heartbeat", daemon=True).start()
        if primary := self._server.primary:
            threading.Thread(
                target=self._follow, args=[primary], name="redis-sentinels", daemon=True
            ).start()

    async def rejoin(self, held_permits: dict[str, str], *, has_begun: bool) -> ScriptResult | None:
        standing = {"held": held_permits, "has_begun": has_begun}
        if reply := await self.call(self._joining() | standing):
            self._check_owner(reply)
        return reply

    async def call(self, asked: dict[str, Any]) -> ScriptResult | None:
        """None while Redis is away. Raises once that has lasted for max_wait."""
        loop = asyncio.get_running_loop()
        try:
            reply = await loop.run_in_executor(
                self._thread, self._server.run, self._numbered(asked)
            )
        except Away as error:
            self._calls -= 1  # If it did arrive, Redis will say that we are out of step.
            self._note_outage(error)
            return None
        if self._away_since is not None:
            logger.warning("Redis at %s is back", self._server.address)
            self._away_since = None
        for worker in reply.get(b"reaped", ()):
            logger.warning("Worker %s fell silent; its requests are queued again", worker.decode())
        return reply

    def leave(self) -> None:
        """Blocks."""
        with suppress(Away):
            self._server.run(self._numbered({"moves": [("leave", "")]}))
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._thread.shutdown(wait=False)
        self._server.close()

    def _numbered(self, asked: dict[str, Any]) -> dict[str, Any]:
        self._calls += 1
        return {**self._identity, "call": self._calls, "moves": (), **asked}

    def _joining(self) -> dict[str, Any]:
        member = self._member
        return {
            "version": FORMAT_VERSION,
            "database": member.database_id,
            "first_pass": member.first_pass,
            "team": member.team or False,
        }

    def _check_owner(self, reply: ScriptResult) -> None:
        where = f"Redis at {self._server.address}"
        if reply[b"version"].decode() != FORMAT_VERSION:
            raise BadInput(f"{where} holds a frontier of a newer treadlight; upgrade this worker")
        if reply[b"database"].decode() != self._member.database_id:
            raise BadInput(
                f"{where} belongs to a crawl with another database. Give every worker the same "
                "database_url; to start afresh, delete the keys treadlight:* or use another Redis"
            )

    def _note_outage(self, error: Away) -> None:
        where, patience = self._server.address, self._member.max_wait
        if self._away_since is None:
            self._away_since = time.monotonic()
            logger.warning("Redis at %s is away (%s); waiting up to %g s", where, error, patience)
        if time.monotonic() - self._away_since > patience:
            raise ServiceUnavailable(
                f"gave up waiting for Redis at {where} ({error}): run this again when it is back, "
                "and the crawl resumes"
            )

    def _beat(self) -> None:
        every = min(self._member.lease_timeout / _HEARTBEATS_PER_TIMEOUT, _LONGEST_HEARTBEAT)
        while not self._closed.wait(every):
            try:
                self._server.run({**self._identity, "is_heartbeat": True})
            except (Away, ServiceUnavailable):
                pass  # The next call reports it.
            except Exception:
                if not self._closed.is_set():  # Else its connection was closed under it.
                    raise

    def _follow(self, primary: PrimaryPool) -> None:
        """A replaced primary takes writes until it is told, and so would keep a pace of its own."""
        while not self._closed.wait(_ASK_SENTINELS_EVERY):
            primary.follow()
        primary.close()  # The last question may have opened connections anew.
