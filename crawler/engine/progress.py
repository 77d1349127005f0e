import asyncio
import logging
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from rich.console import Console
from rich.live import Live
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.log import get_scrapy_root_handler

from crawler.engine.log_file import copy_to_log_file
from crawler.engine.run import Run
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census
from crawler.monitoring import tables
from crawler.monitoring.tally import Count
from crawler.monitoring.words import plural

logger = logging.getLogger(__name__)

_REDRAW_EVERY = 0.5
_PLAIN_LINE_EVERY = 60
_MOST_SUMMARY_ROWS = 200


class Progress:
    """An extension: shows progress while the crawl runs, and its summary at the end."""

    def __init__(self, run: Run) -> None:
        self._run = run
        # Standard output stays free for `-o -`.
        self._console = Console(file=sys.stderr, highlight=False, markup=False, emoji=False)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        progress = cls(Run.of(crawler))
        crawler.signals.connect(progress.start, signals.spider_opened)
        crawler.signals.connect(progress.summarise, signals.spider_closed)
        return progress

    def start(self) -> None:
        job = self._run.job
        copy_to_log_file(f"Worker {job.worker} starts on the crawl {job.crawl}")
        if self._run.config.sends_default_user_agent:
            logger.warning(
                "Site owners cannot tell who is crawling: add your contact details to "
                "fetcher.user_agent in treadlight.yaml (`treadlight init` writes one)"
            )
        self._run.in_background(self._draw() if self._console.is_terminal else self._print())

    def summarise(self) -> None:
        outcome = self._run.outcome
        if outcome is None:
            return
        if self._console.is_terminal:
            summary = tables.table(outcome.tallies, outcome.census, outcome.now, _MOST_SUMMARY_ROWS)
            self._console.print(summary)
        else:
            for line in tables.plain_lines(outcome.tallies):
                self._say(line)
        if outcome.rejected:
            self._say(f"Set aside {plural(outcome.rejected, 'item')}: `treadlight export rejects`.")
        if self._run.job.hooks.crawls_config and (why := outcome.why_nothing_was_asked()):
            self._say(why)
        for advice in outcome.work_left():
            self._say(advice, "yellow")
        copy_to_log_file(f"The crawl has ended ({outcome.close_reason})")

    async def _draw(self) -> None:
        run, console = self._run, self._console
        census: dict[str, Census] = {}
        with (
            Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            ) as live,
            _log_through_stderr(),
        ):
            while True:
                with suppress(ServiceUnavailable):  # The frontier reports an outage itself.
                    census = await run.frontier.census()
                rows = max(3, console.height - 8)
                drawn = tables.table(run.tallies.by_domain, census, run.frontier.now(), rows)
                live.update(drawn, refresh=True)
                await asyncio.sleep(_REDRAW_EVERY * (1 + len(census) / 500))

    async def _print(self) -> None:
        last = Counter[Count]()
        while True:
            await asyncio.sleep(_PLAIN_LINE_EVERY)
            total = sum(self._run.tallies.by_domain.values(), Counter[Count]())
            if total != last:
                self._say(f"So far: {tables.figures(total)}")
            last = total

    def _say(self, text: str, style: str | None = None) -> None:
        self._console.print(text, style=style, soft_wrap=True)
        copy_to_log_file(text)


@contextmanager
def _log_through_stderr() -> Iterator[None]:
    """Live has replaced sys.stderr with a stream that prints above the table."""
    handler = get_scrapy_root_handler()
    if type(handler) is not logging.StreamHandler:
        yield
        return
    original = handler.setStream(sys.stderr)
    try:
        yield
    finally:
        handler.setStream(original)
