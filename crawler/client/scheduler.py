import asyncio
import random
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from crawler.config.load import config_from
from crawler.config.schema import Config
from crawler.urls import host_and_parents

DEFAULT_LIMIT = 4
TROUBLES_TO_LOWER = 5
CLEAN_RELEASES_PER_STEP = 25
QUIET_SECONDS_PER_STEP = 60
_SEARCH_ENGINES = {"www.google.com": 1, "www.bing.com": 1}


@dataclass(slots=True)
class _Domain:
    most: int
    limit: int
    stepped_at: float
    in_flight: int = 0
    troubles: int = 0
    clean_releases: int = 0
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)

    def note_trouble(self, now: float) -> None:
        self.troubles += 1
        # -1, since the request that had the trouble has yet to be released.
        self.clean_releases, self.stepped_at = -1, now
        if self.troubles >= TROUBLES_TO_LOWER:
            self.limit = 1

    def recover(self, now: float) -> None:
        """A slot comes back with each step. Reaching the full limit forgives the troubles."""
        quiet_steps = int((now - self.stepped_at) // QUIET_SECONDS_PER_STEP)
        steps = max(quiet_steps, self.clean_releases // CLEAN_RELEASES_PER_STEP)
        if steps > 0 and self.limit < self.most:
            self.limit = min(self.most, self.limit + steps)
            self.clean_releases, self.stepped_at = 0, now
            if self.limit == self.most:
                self.troubles = 0

    def admit_waiting(self) -> None:
        while self.waiting and self.in_flight < self.limit:
            if not (waiter := self.waiting.popleft()).done():
                self.in_flight += 1
                waiter.set_result(None)

    def leave(self) -> None:
        self.in_flight -= 1
        self.admit_waiting()

    async def enter(self) -> None:
        admitted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.waiting.append(admitted)
        self.admit_waiting()
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.leave()  # It was admitted at the same moment.
            raise


class DomainScheduler:
    """Limits asyncio tasks, in all and per domain."""

    def __init__(
        self,
        global_limit: int,
        per_domain_limits: Mapping[str, int] | None = None,
        jitter_range: tuple[float, float] | None = None,
    ) -> None:
        """A domain that has a limit of its own shares it with its subdomains."""
        self.global_limit = global_limit
        self.per_domain_limits = {d.lower(): n for d, n in (per_domain_limits or {}).items()}
        self.jitter_range = jitter_range
        if min([global_limit, *self.per_domain_limits.values()]) < 1:
            raise ValueError("every limit must be 1 or more")
        if jitter_range is not None and not 0 <= jitter_range[0] <= jitter_range[1]:
            raise ValueError("jitter_range must be (least, most), in seconds, and not negative")
        self._slots = asyncio.Semaphore(global_limit)
        self._domains: dict[str, _Domain] = {}

    @classmethod
    def from_config(cls, config: Config | Mapping[str, Any]) -> Self:
        """From `max_concurrency`, and each `concurrency` and `request_jitter` that is set."""
        config = config if isinstance(config, Config) else config_from(config)
        own = {
            name: options.concurrency
            for name, options in config.domains.items()
            if "concurrency" in options.model_fields_set
        }
        unconfigured = {
            name: limit
            for name, limit in _SEARCH_ENGINES.items()
            if own.keys().isdisjoint(host_and_parents(name))
        }
        has_jitter = "request_jitter" in config.fetcher.model_fields_set
        jitter = (0, config.fetcher.request_jitter) if has_jitter else None
        return cls(config.max_concurrency, unconfigured | own, jitter)

    async def acquire(self, domain: str) -> None:
        """The domain comes first, so that waiting for a busy one holds no global slot."""
        state = self._state(domain)
        while True:
            await state.enter()
            try:
                if self.jitter_range:
                    await asyncio.sleep(random.uniform(*self.jitter_range))
                await self._slots.acquire()
            except asyncio.CancelledError:
                state.leave()
                raise
            if state.in_flight <= state.limit:
                return
            self._slots.release()  # The limit fell during the wait.
            state.leave()

    def release(self, domain: str) -> None:
        state = self._state(domain)
        if not state.in_flight:
            raise RuntimeError(f"{domain} was released more often than acquired")
        state.clean_releases += 1
        self._slots.release()
        state.leave()

    @asynccontextmanager
    async def slot(self, domain: str) -> AsyncIterator[None]:
        await self.acquire(domain)
        try:
            yield
        finally:
            self.release(domain)

    __call__ = slot

    def record_error(self, domain: str) -> None:
        self._state(domain).note_trouble(time.monotonic())

    def record_captcha(self, domain: str) -> None:
        self.record_error(domain)

    def current_limit(self, domain: str) -> int:
        return self._state(domain).limit

    def _state(self, domain: str) -> _Domain:
        host, now = domain.lower(), time.monotonic()
        name = next(
            (each for each in host_and_parents(host) if each in self.per_domain_limits), host
        )
        if name not in self._domains:
            limit = self.per_domain_limits.get(name, DEFAULT_LIMIT)
            self._domains[name] = _Domain(limit, limit, now)
        self._domains[name].recover(now)
        return self._domains[name]
