"""`crawl --workers N` without Redis: this process keeps the frontier, and gives one summary."""

import asyncio
import socket
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from crawler.commands._processes import WorkerProcesses, worst
from crawler.config.schema import Config
from crawler.engine.configuration import using_state_dir
from crawler.engine.display import Display
from crawler.errors import ExitStatus
from crawler.frontier.local.board import Joiner
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.team.host import Host
from crawler.frontier.team.seat import Seat
from crawler.monitoring.team_summary import WorkerReport, joint_outcome, joint_tallies
from crawler.monitoring.words import plural

_FAILURES = (ExitStatus.ERROR, ExitStatus.BAD_INPUT)


def host_crawl(processes: WorkerProcesses, config: Config, crawl: str) -> ExitStatus:
    with using_state_dir(config):
        frontier = LocalFrontier(config.state_dir, Joiner(crawl, identity=crawl))
    host = Host(frontier, config.max_wait, watching=processes.watching)
    host.team.on_stop = processes.stop
    with ExitStack() as on_failure:
        on_failure.callback(frontier.abandon)
        status = asyncio.run(_HostedCrawl(processes, host).run())
        on_failure.pop_all()
    return status


@dataclass
class _HostedCrawl:
    processes: WorkerProcesses
    host: Host
    _seats: list[Seat] = field(default_factory=list)
    _killed: int = 0

    @property
    def _reports(self) -> list[WorkerReport]:
        return [seat.last_report for seat in self._seats if seat.last_report]

    async def run(self) -> ExitStatus:
        host, processes = self.host, self.processes
        lines = [socket.socketpair() for _ in range(processes.count)]
        self._seats = [host.add_seat(ours) for ours, _ in lines]
        exits = processes.start([theirs for _, theirs in lines])
        display = Display(lambda: joint_tallies(self._reports), host.census, host.frontier.now)
        showing = asyncio.create_task(display.keep_showing())
        serving = (
            self._serve(seat, line, asyncio.wrap_future(exited))
            for seat, (line, _), exited in zip(self._seats, lines, exits, strict=False)
        )
        try:
            statuses = await asyncio.gather(*serving)
        finally:
            showing.cancel()
            await asyncio.wait([showing])
        failures = [status for status in statuses if status in _FAILURES]
        return worst([*failures, await self._end(display, has_failed=bool(failures))])

    async def _serve(
        self, seat: Seat, line: socket.socket, exited: asyncio.Future[int]
    ) -> ExitStatus:
        exited.add_done_callback(lambda _: _shut_down(line))
        await self.host.serve(seat, line)
        code = await exited
        status = self.processes.status_of(code)
        if code < 0:
            self._killed += status is ExitStatus.ERROR
        elif status in _FAILURES or (seat.last_report and seat.last_report.ends_crawl):
            self.host.team.stop()
        return status

    async def _end(self, display: Display, *, has_failed: bool) -> ExitStatus:
        host, reports, watching = self.host, self._reports, self.processes.watching
        census = await host.close()
        if not host.team.is_open:
            if not has_failed:
                display.say("Stopped before the crawl began.")
            return ExitStatus.DONE if watching else ExitStatus.WORK_LEFT
        outcome = joint_outcome(
            reports,
            census,
            host.frontier.now(),
            was_stopped=self.processes.is_stopping,
            is_seeded=host.frontier.is_seeded,
            watching=watching,
        )
        by_ending = sorted(reports, key=lambda r: bool(r.outcome and r.outcome.has_last_word))
        lines = [line for report in by_ending for line in report.spiders_lines]
        is_site = not has_failed and any(report.is_site for report in reports)
        display.summarise(outcome, lines, is_site=is_site)
        if self._killed:
            display.say(
                f"{plural(self._killed, 'worker')} died, so these counts may be short. Any other "
                "took over its domains; run again to be sure that no page was missed.",
                "yellow",
            )
        return outcome.exit_status


def _shut_down(line: socket.socket) -> None:
    """A process that a dead worker has left behind may still hold the other end."""
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
