"""How the crawls of a command ended. Scrapy's own commands exit 0 whatever became of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from crawler.command_base import one_line_errors
from crawler.errors import BadInput, ExitStatus
from crawler.urls import masked, why_unfetchable, with_scheme


class Crawls:
    def __init__(self, process: CrawlerProcessBase) -> None:
        self._process = process
        self._crawl = process.crawl
        self._crawlers: list[Crawler] = []
        self._failures: list[Failure] = []

    def add(self, spider: Any, /, *args: Any, **kwargs: Any) -> Any:
        crawler = self._process.create_crawler(spider)
        self._crawlers.append(crawler)
        crawling = self._crawl(crawler, *args, **kwargs)
        deferred_from_coro(crawling).addErrback(self._failures.append)
        return crawling

    def exit_status(self) -> ExitStatus:
        """Raises the error that ended a crawl."""
        from crawler.engine.run import Run

        if self._failures:
            self._failures[0].raiseException()
        for crawler in self._crawlers:
            run = Run.if_started(crawler)
            if run and (status := run.exit_status()):
                return status
        return ExitStatus.ERROR if self._process.bootstrap_failed else ExitStatus.DONE


@contextmanager
def reporting_failures(command: ScrapyCommand) -> Iterator[None]:
    """Give one of Scrapy's commands the exit statuses and one-line errors of `crawl`."""
    assert command.crawler_process is not None
    crawls = Crawls(command.crawler_process)
    command.crawler_process.crawl = crawls.add  # type: ignore[method-assign,assignment]
    with one_line_errors(command):
        yield
        status = crawls.exit_status()
        command.exitcode = command.exitcode or status


def check_url_argument(args: list[str]) -> None:
    """Scrapy meets a malformed URL with a traceback, which may quote its password."""
    if not args or _is_file_path(args[0]):
        return
    if reason := why_unfetchable(with_scheme(args[0])):
        raise BadInput(f"{masked(args[0])} cannot be fetched: {reason}")


def _is_file_path(argument: str) -> bool:
    return argument.startswith((".", "/", "~"))
