import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Engine

from crawler.db.control.workers import report
from crawler.db.sql.columns import storable, utc, utc_now
from crawler.engine.background.worker_configs import WorkerConfigs
from crawler.engine.dispatch.gates import Gates
from crawler.engine.job import Job
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census, Frontier, Keeper
from crawler.monitoring.tally import Tallies
from crawler.politeness import pace
from crawler.politeness.gate import FOR_THIS_RUN
from crawler.politeness.reasons import Cause
from crawler.sleeper import Sleeper

_FIRST_PAUSE = 0.05
_REPORT_EVERY = 2.0
_REPORT_WHEN_IDLE_EVERY = 10.0
_DOMAINS_PER_EXTRA_SECOND = 500


@dataclass
class WorkerStatus:
    """Reports this worker, and each domain whose state has changed, to the database."""

    job: Job
    database: Engine
    frontier: Frontier
    gates: Gates
    tallies: Tallies
    configs: WorkerConfigs
    has_news: bool = True
    _config_problem: str | None = None
    _sleeper: Sleeper = field(default_factory=Sleeper)
    _started_at: datetime = field(default_factory=utc_now)
    _reported: dict[str, int] = field(default_factory=dict)
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    def note_config_problem(self, problem: str | None) -> None:
        self._config_problem, self.has_news = problem and storable(problem), True
        self._sleeper.wake()

    async def keep_reporting(self) -> None:
        """Often at first, so that `status` knows the queue of a crawl that is killed early."""
        silent_for, began = 0.0, self.frontier.now()
        while True:
            if self.has_news or silent_for >= _REPORT_WHEN_IDLE_EVERY:
                had_news, self.has_news, silent_for = self.has_news, False, 0
                with suppress(ServiceUnavailable):  # The frontier reports its own outages.
                    census = await self.frontier.census() if had_news else {}
                    await asyncio.shield(self.report(census))
            pause = min(_REPORT_EVERY, max(_FIRST_PAUSE, self.frontier.now() - began))
            pause += len(self._reported) / _DOMAINS_PER_EXTRA_SECOND
            await self._sleeper.sleep(min(pause, _REPORT_WHEN_IDLE_EVERY))
            silent_for += pause

    async def report(self, census: Mapping[str, Census], *, stopped: bool = False) -> None:
        async with self._one_at_a_time:
            try:
                await asyncio.to_thread(self._write, census, self.frontier.now(), stopped)
            except ServiceUnavailable:  # The writer reports the outage.
                self.has_news = True

    def _write(self, census: Mapping[str, Census], now: float, stopped: bool) -> None:
        states = {
            domain: self._state(domain, each, now)
            for domain, each in census.items()
            if each.keeper is Keeper.THIS and not self.configs.is_foreign(domain)
        }
        digests = {domain: hash(tuple(state.values())) for domain, state in states.items()}
        job, at = self.job, utc_now()
        changed = [
            state
            | {"domain": domain, "crawl": job.crawl, "updated_at": at}
            | {"content_at": at if state["content_at"] else None}
            | {"fed_at": at if state["fed_at"] else None}
            for domain, state in states.items()
            if digests[domain] != self._reported.get(domain)
        ]
        worker = {
            "name": job.worker,
            "crawl": job.crawl,
            "is_watching": job.watching,
            "started_at": self._started_at,
            "seen_at": at,
            "stopped_at": at if stopped else None,
            "config_problem": self._config_problem,
        }
        report(self.database, worker, changed)
        self._reported |= digests

    def _state(self, domain: str, census: Census, now: float) -> dict[str, Any]:
        gate, limits = census.gate, self.gates.limits(domain)
        until = max(gate.paused_until, gate.rests_until, gate.halted_until)
        reason = gate.reason if until > now else None
        # Kept once it has opened, so that its pages get time to catch up before they are overdue.
        has_hours = gate.cause is Cause.HOURS and gate.rests_until > 0
        has_end = (has_hours or now < until) and until < FOR_THIS_RUN
        is_fruitless = self.job.reports_health and self.tallies.is_fruitless(domain)
        due_at = census.seeded_at + self.gates.domains.least_interval(domain)
        has_next_pass = self.job.watches_by_passes and census.seeded_at
        skew = self.frontier.skew()
        return {
            "pass_due_at": utc(due_at - skew) if has_next_pass else None,
            "queued": census.unfinished,
            "given_up": census.given_up,
            "concurrency": gate.limit,
            "delay": max(pace.floor(gate, limits) + limits.jitter / 2, gate.learned_delay),
            "is_halted": gate.halted_until > now,
            "closed_until": utc(until - skew) if has_end else None,
            "cause": gate.cause if reason or has_hours else None,
            "reason": reason and storable(str(reason)),
            "last_request_at": utc(gate.last_ended_at - skew) if gate.last_ended_at else None,
            # Flags in place of times, or every state would differ from the last one.
            "content_at": self.job.reports_health and self.tallies.has_fetched(domain),
            "fruitless_since": self._started_at if is_fruitless else None,
            "fed_at": self.job.hooks.is_fed(domain),
            "is_left_out": self.job.hooks.has_left(domain),
        }
