import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from scrapy import Request

from crawler.cache.threaded import Caches
from crawler.config.domains import Domains
from crawler.engine.background.operator_orders import OperatorOrders
from crawler.engine.commit import Committer
from crawler.engine.dispatch.admission import Admission
from crawler.engine.dispatch.gates import Gates
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.dispatch.unscheduled import UnscheduledRequests
from crawler.engine.flight import QueuedFlight
from crawler.engine.job import Job
from crawler.engine.rendering.slots import BrowserSlots
from crawler.fetching.pool_registry import PoolRegistry
from crawler.fetching.pool_sync import read_notes
from crawler.frontier.interface import Frontier, Keeper, Lease, Notes, Permit, TakeResult
from crawler.transport.descriptors import DescriptorBudget

# Pages being parsed or committed hold leases, so a slow database slows the crawl.
_LEASES_PER_PERMIT = 4
_FEWEST_LEASES = 64
_PAGES_BEYOND_PERMITS = 32
_LONGEST_SLEEP = 0.5
_SLEEP_WHEN_FULL = 0.025
_SHORTEST_SLEEP = 0.001


@dataclass
class Dispatcher:
    """Takes permits as fast as this worker can use them, and knows when the crawl is over."""

    job: Job
    domains: Domains
    frontier: Frontier
    gates: Gates
    orders: OperatorOrders
    admission: Admission
    robots: RobotsFetcher
    pools: PoolRegistry
    unscheduled: UnscheduledRequests
    committer: Committer
    caches: Caches
    slots: BrowserSlots
    descriptors: DescriptorBudget
    on_new_round: Callable[[], Awaitable[None]]
    is_finished: bool = False
    why_work_is_left: str | None = None
    """Once it is finished: a close reason, if requests remain that cannot go in this run."""
    is_between_passes: bool = False
    needs_seeder: bool = False
    ready: deque[QueuedFlight] = field(default_factory=deque)
    _woken: asyncio.Event = field(default_factory=asyncio.Event)
    _round_at: float = 0
    _unread: dict[str, list[Notes]] = field(default_factory=dict)
    """By domain: notes that came before its pools were loaded."""

    def wake(self) -> None:
        self.is_finished = False
        self._woken.set()

    def end_pass(self) -> None:
        """Under `watch`: the spider stays open, with nothing to do until the next round."""
        self.is_between_passes, self.is_finished = True, False

    def next_request(self) -> Request | None:
        if not self.ready:
            return None
        flight = self.ready.popleft()
        self.committer.flights[flight.request] = flight
        return flight.request

    async def take(self, *, paused: bool = False) -> float:
        """One exchange with the frontier. Returns how long there is nothing to do."""
        self._woken.clear()
        if paused:
            self.hand_back_ready()
        most = self.descriptors.most_open(self.domains.config.max_concurrency, self.frontier.now())
        room = max(0, most - self.gates.permits_held)
        max_leases = 0 if paused else self._room_for_leases()
        # A robots.txt that a page in the browser waits for is in its domain's queue.
        busy = [each for each in self.slots.waiting if each not in self.unscheduled.awaiting_robots]
        loading = self.pools.loading()
        urgent = self.unscheduled.urgent(room)
        taken = await self.frontier.take(room, urgent, max_leases, [*busy, *loading])
        self.gates.permits_held += len(taken.grants)
        await self._follow_rounds(taken.round_at)
        if (is_last := not loading and self._is_last(taken)) and not self.is_finished:
            self.why_work_is_left = await self._why_work_is_left()
        self.is_finished = is_last and not self._woken.is_set()
        self.needs_seeder = taken.needs_seeder and not paused
        for domain in taken.halted:
            self.gates.shorten_halt(domain)
        for permit, lease in taken.grants:
            self._receive(permit, lease)
        now = self.frontier.now()
        self.unscheduled.fail_hopeless(taken.closed, now)
        waits = [max(gate.opens_at - now, gate.spacing / 4) for gate in taken.closed.values()]
        if len(taken.grants) < min(room, max_leases) and taken.wait is not None:
            waits.append(max(taken.wait, _SHORTEST_SLEEP))
        elif max_leases == 0:
            waits.append(_SLEEP_WHEN_FULL)
        return min([taken.look_again_in or _LONGEST_SLEEP, *(wait for wait in waits if wait > 0)])

    async def sleep(self, seconds: float) -> None:
        """Ends early at `wake`."""
        if self._woken.is_set():
            await asyncio.sleep(0)
            return
        loop = asyncio.get_running_loop()
        alarm = loop.call_later(max(seconds, _SHORTEST_SLEEP), self._woken.set)
        await self._woken.wait()
        alarm.cancel()

    async def drain(self) -> None:
        """Hand back what never started, and wait for those of our own requests that did."""
        self.hand_back_ready()
        if downloads := self.robots.downloads | self.admission.bans.downloads:
            await asyncio.wait(downloads)

    async def _follow_rounds(self, round_at: float) -> None:
        if round_at and self._round_at and round_at != self._round_at:
            self.is_between_passes = False
            await self.on_new_round()
        self._round_at = round_at or self._round_at

    async def _why_work_is_left(self) -> str | None:
        now, census = self.frontier.now(), await self.frontier.census()
        left = [each for each in census.values() if each.keeper is not Keeper.OTHER]
        if any(each.gate.halted_until > now and (each.queued or each.given_up) for each in left):
            return "halted"
        return "postponed" if any(each.queued for each in left) else None

    def _receive(self, permit: Permit, lease: Lease | None) -> None:
        if permit.notes:
            self.robots.known.read(permit.domain, permit.notes)
            self.job.hooks.read_notes(permit.domain, permit.notes)
            self._unread.setdefault(permit.domain, []).append(permit.notes)
        if is_loaded := self.pools.are_loaded(permit.domain):
            for notes in self._unread.pop(permit.domain, ()):
                for pool in self.pools.behind_gate(permit.domain):
                    read_notes(pool, notes, permit.granted_at)
        if self.orders.closes(permit.domain) or (lease and not is_loaded):
            self.gates.hand_back(permit)
            if lease:
                self.frontier.release(lease)
        elif lease is None:
            self.unscheduled.grant(permit)
        elif flight := self.admission.admit(permit, lease):
            self.ready.append(flight)

    def _room_for_leases(self) -> int:
        most = max(_FEWEST_LEASES, self.domains.config.max_concurrency * _LEASES_PER_PERMIT)
        if self.unscheduled.awaiting_robots:
            return most  # Callbacks that hold every lease may be waiting for a robots.txt.
        waiting = max(self.committer.backlog, self.caches.backlog)
        # A parsed page takes most of a megabyte, so far fewer are in hand than may await a commit.
        in_hand = self.domains.config.max_concurrency + _PAGES_BEYOND_PERMITS
        return max(0, min(in_hand, most - waiting) - len(self.ready) - len(self.committer.flights))

    def _is_last(self, taken: TakeResult) -> bool:
        nothing_soon = taken.wait is None or taken.wait > self.domains.config.max_wait
        stays_up = self.is_between_passes if self.job.watches_by_passes else self.job.watching
        return nothing_soon and not (taken.leased or taken.is_unsettled or stays_up)

    def hand_back_ready(self) -> None:
        while self.ready:
            flight = self.ready.popleft()
            self.gates.release(flight)
            self.frontier.release(flight.lease)
