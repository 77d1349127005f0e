"""Takes permits from the frontier as fast as this worker can use them."""

import asyncio
from collections import deque
from contextlib import suppress

from scrapy import Request

from crawler.engine.commit import Committer
from crawler.engine.dispatch.admission import Admission
from crawler.engine.dispatch.robots_fetch import RobotsFetcher
from crawler.engine.dispatch.unscheduled import UnscheduledRequests
from crawler.engine.enqueue.intake import Intake
from crawler.engine.flight import Flight
from crawler.engine.run import Run
from crawler.engine.scrapy_private import internals
from crawler.fetching.pool_sync import read_notes
from crawler.frontier.interface import Lease, Permit, TakeResult

# Pages being parsed or committed hold leases, so a slow database slows the crawl.
_LEASES_PER_PERMIT = 4
_FEWEST_LEASES = 64
_PAGES_BEYOND_PERMITS = 32
_LONGEST_NAP = 0.5
_NAP_WHEN_FULL = 0.025
_SHORTEST_NAP = 0.001


class Dispatcher:
    def __init__(self, run: Run, intake: Intake) -> None:
        self.is_finished = False
        self.landing = Committer(run)
        self.errands = RobotsFetcher(run)
        self.bypass = UnscheduledRequests(run, self.errands, self.nudge)
        self._run = run
        self._frontier = run.frontier
        self._intake = intake
        self._admission = Admission(run, self.errands, self.landing, intake)
        self._ready: deque[Flight] = deque()
        self._errands_out: set[asyncio.Task[None]] = set()
        self._seeding: asyncio.Task[None] | None = None
        self._nudged = asyncio.Event()
        self._max_leases = max(_FEWEST_LEASES, run.config.max_concurrency * _LEASES_PER_PERMIT)
        run.frontier.on_move = self.nudge

    def nudge(self) -> None:
        self.is_finished = False
        self._run.presence.has_news = True
        self._nudged.set()

    def next_request(self) -> Request | None:
        if not self._ready:
            return None
        flight = self._ready.popleft()
        self.landing.flights[flight.request] = flight
        return flight.request

    async def pump(self) -> None:
        """It goes on during shutdown, so that other workers get this one's permits back."""
        engine = self._run.crawler.engine
        try:
            while True:
                self._nudged.clear()
                self._run.check()
                if is_closing := internals.is_closing(engine):
                    self.bypass.close()
                nap = await self._take_turn(
                    paused=is_closing or engine.paused or not engine.running
                )
                if engine.running and (self._ready or self.is_finished):
                    internals.wake(engine)
                await self._nap(nap)
        finally:
            self.bypass.close()

    async def drain(self) -> None:
        """Hand back what never started, and wait for robots.txt requests that did."""
        self._hand_back_ready()
        if self._errands_out:
            await asyncio.wait(self._errands_out)

    async def _take_turn(self, *, paused: bool) -> float:
        """Returns how long there is nothing to do."""
        run = self._run
        if paused:
            self._hand_back_ready()
        room = run.config.max_concurrency - run.gates.permits_held
        max_leases = 0 if paused else self._room_for_leases()
        turn = await self._frontier.take(room, self.bypass.urgent(room), max_leases)
        run.gates.permits_held += len(turn.grants)
        self.is_finished = not self._nudged.is_set() and self._is_last(turn)
        for permit, lease in turn.grants:
            self._receive(permit, lease)
        if turn.needs_seeder and not paused and (not self._seeding or self._seeding.done()):
            self._seeding = run.in_background(self._seed_again())
        now = self._frontier.now()
        self.bypass.fail_hopeless(turn.closed, now)
        waits = [max(gate.opens_at - now, gate.spacing / 4) for gate in turn.closed.values()]
        if len(turn.grants) < min(room, max_leases) and turn.wait is not None:
            waits.append(max(turn.wait, _SHORTEST_NAP))
        elif max_leases == 0:
            waits.append(_NAP_WHEN_FULL)
        return min([turn.look_again_in or _LONGEST_NAP, *(wait for wait in waits if wait > 0)])

    def _receive(self, permit: Permit, lease: Lease | None) -> None:
        run = self._run
        if permit.notes:
            run.robots.read(permit.domain, permit.notes)
            if self._frontier.is_shared and (pool := run.pools.of(permit.domain)):
                read_notes(pool, permit.notes, permit.granted_at)
        if run.steering.closes(permit.domain):
            run.gates.hand_back(permit)
            if lease:
                self._frontier.release(lease)
        elif lease is None:
            self.bypass.grant(permit)
        elif flight := self._admission.admit(permit, lease):
            if flight.ticket.robots_of:
                task = run.in_background(self._run_errand(flight, lease))
                self._errands_out.add(task)
                task.add_done_callback(self._errands_out.discard)
            else:
                self._ready.append(flight)

    def _room_for_leases(self) -> int:
        if self.bypass.awaiting_robots:
            return self._max_leases  # Callbacks that hold every lease may be waiting for an errand.
        run = self._run
        held = len(self._ready) + len(self.landing.flights)
        waiting = max(run.writer.backlog // 2, self.landing.uncommitted, run.caches.backlog)
        # A parsed page takes most of a megabyte, so far fewer are in hand than may await a commit.
        in_hand = run.config.max_concurrency + _PAGES_BEYOND_PERMITS
        return max(0, min(in_hand, self._max_leases - waiting) - held)

    def _is_last(self, turn: TakeResult) -> bool:
        nothing_soon = turn.wait is None or turn.wait > self._run.config.max_wait
        return nothing_soon and not (turn.leased or turn.is_unsettled or self._run.watching)

    async def _nap(self, seconds: float) -> None:
        if self._nudged.is_set():
            await asyncio.sleep(0)
            return
        alarm = asyncio.get_running_loop().call_later(max(seconds, _SHORTEST_NAP), self._nudged.set)
        await self._nudged.wait()
        alarm.cancel()

    async def _seed_again(self) -> None:
        engine = self._run.crawler.engine
        self._intake.start_seeding_again()
        async for seed in await internals.start_again(engine):
            if internals.is_closing(engine):
                return
            if isinstance(seed, Request):
                engine.crawl(seed)
            await asyncio.sleep(0)

    async def _run_errand(self, flight: Flight, lease: Lease) -> None:
        engine, response = self._run.crawler.engine, None
        if not internals.is_closing(engine):
            with suppress(Exception):  # The flight's decision says what went wrong.
                response = await engine.download_async(flight.request)
        self._run.gates.release(flight)
        if flight.decision:
            self.errands.conclude(flight, response)
        else:
            self._frontier.release(lease)

    def _hand_back_ready(self) -> None:
        while self._ready:
            flight = self._ready.popleft()
            assert flight.lease
            self._run.gates.release(flight)
            self._frontier.release(flight.lease)
