import argparse

from scrapy.commands import shell
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.threads import blockingCallFromThread

from crawler.command_base import ONE_OFF_SETTINGS, check_url_argument, one_line_errors


class Command(shell.Command):
    """Scrapy's `shell`, run as a one-off crawl."""

    default_settings = shell.Command.default_settings | ONE_OFF_SETTINGS

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.engine.run import Run
        from crawler.engine.scrapy_private.internals import create_spiders_early

        assert self.crawler_process is not None
        crawlers: list[Crawler] = []
        create_spiders_early(self.crawler_process, crawlers.append)
        with one_line_errors(self):
            check_url_argument(args)
            super().run(args, opts)
            _stop(crawlers[0])
            self.exitcode = Run.of(crawlers[0]).exit_status()


def _stop(crawler: Crawler) -> None:
    """Close the spider. Scrapy leaves it running in its thread, attempts and pauses unsaved."""
    from twisted.internet import reactor

    async def stop() -> None:
        if crawler.engine.spider is None:
            await crawler.engine.open_spider_async(close_if_idle=False)
        await crawler.engine.close_spider_async(reason="finished")

    blockingCallFromThread(reactor, lambda: deferred_from_coro(stop()))  # type: ignore[arg-type]
