import asyncio
import logging
from dataclasses import replace
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.engine.display import Display, redraw_after
from crawler.engine.log_file import copy_to_log_file
from crawler.engine.run import Run
from crawler.frontier.team.frontier import TeamFrontier
from crawler.monitoring.team_summary import WorkerReport

logger = logging.getLogger(__name__)


class Progress:
    """An extension: shows progress while the crawl runs, and its summary at the end.

    A worker that has a host leaves both to that.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        frontier = run.frontier
        self._host = frontier if isinstance(frontier, TeamFrontier) else None
        self._display = Display(lambda: run.tallies.by_domain, frontier.census, frontier.now)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        progress = cls(Run.of(crawler))
        crawler.signals.connect(progress.start, signals.spider_opened)
        crawler.signals.connect(progress.summarise, signals.spider_closed)
        return progress

    def start(self) -> None:
        run, host = self._run, self._host
        copy_to_log_file(f"Worker {run.job.worker} starts on the crawl {run.job.crawl}")
        if run.config.sends_default_user_agent:
            logger.warning(
                "Site owners cannot tell who is crawling: add your contact details to "
                "fetcher.user_agent in treadlight.yaml (`treadlight init` writes one)"
            )
        run.in_background(self._keep_reporting(host) if host else self._display.keep_showing())

    async def summarise(self) -> None:
        run, is_site = self._run, self._run.job.hooks.crawls_config
        if run.outcome and self._host:
            outcome = replace(run.outcome, census={})
            await self._host.report(
                WorkerReport(outcome.tallies, outcome, run.spiders_summary, is_site=is_site)
            )
        elif run.outcome:
            self._display.summarise(run.outcome, run.spiders_summary, is_site=is_site)

    async def _keep_reporting(self, host: TeamFrontier) -> None:
        tallies = self._run.tallies.by_domain
        while True:
            await asyncio.sleep(redraw_after(len(tallies)))
            await host.report(WorkerReport(tallies))
