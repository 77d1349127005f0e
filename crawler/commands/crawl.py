import argparse
import gc
import os
import sys
from typing import ClassVar

from scrapy import signals
from scrapy.commands import BaseRunSpiderCommand
from scrapy.crawler import Crawler

from crawler.command_base import Crawls, DescribedCommand, one_line_errors
from crawler.commands._workers import join_any_team, run_workers, workers_wanted
from crawler.engine.configuration import feed_files
from crawler.engine.crawl_name import crawl_name, is_yes
from crawler.engine.keys import CRAWL_NAME
from crawler.errors import BadInput, ExitStatus
from crawler.hangups import ignore_hangups

# Pages make many short-lived objects and few cycles, so collecting often only costs time.
_GC_THRESHOLDS = (20_000, 20, 50)
_SWITCH_INTERVAL = 0.001
"""A thread may wait this long for the GIL after each system call. Python's 5 ms starve a writer."""


class Command(DescribedCommand, BaseRunSpiderCommand):
    requires_project = True
    name = "crawl"
    """For its workers, since Scrapy takes it out of sys.argv."""
    summary = "Run a spider; `site` visits the configured domains"
    arguments = "[options] <spider>"
    examples: ClassVar[tuple[str, ...]] = (
        "crawl site",
        "crawl site -a watch=1",
        "crawl site -a url=https://shop.example/",
        "crawl site -a urls=list.txt -a refresh=1",
        "crawl site -a domain=shop.example -L INFO",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--workers", metavar="N", help="run N worker processes")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        with one_line_errors(self):
            self._check_feeds()
            crawler = self._crawler_for(args)
            name = crawl_name(crawler.spidercls.name, opts.spargs)
            crawler.settings.set(CRAWL_NAME, name, "command")
            if watching := _is_watch(crawler, opts.spargs):
                ignore_hangups()
            if (workers := workers_wanted(opts)) > 1:
                self.exitcode = run_workers(self.name, workers, crawler.settings, watching=watching)
            else:
                join_any_team(crawler, opts)
                self.exitcode = self._crawl(crawler, opts.spargs)

    def _check_feeds(self) -> None:
        assert self.settings is not None
        for name in feed_files(self.settings):
            path = name.absolute()
            nearest = next(each for each in (path, *path.parents) if each.exists())
            if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
                raise BadInput(f"cannot write {name}: {nearest} is in the way, or read-only")

    def _crawler_for(self, args: list[str]) -> Crawler:
        assert self.crawler_process is not None
        names = sorted(self.crawler_process.spider_loader.list())
        if len(args) != 1 or args[0] not in names:
            given = f"cannot crawl {' '.join(args)!r}: " if args else ""
            example = ", as in `crawl site -a url=URL`" if "site" in names else ""
            raise BadInput(f"{given}name one spider ({', '.join(names)}){example}")
        return self._create_crawler(args[0])

    def _crawl(self, crawler: Crawler, arguments: dict[str, str]) -> ExitStatus:
        assert self.crawler_process is not None
        crawls = Crawls(self.crawler_process)
        crawls.add(crawler, **arguments)
        _tune_process(crawler)
        self.crawler_process.start()
        return crawls.exit_status()


def _is_watch(crawler: Crawler, arguments: dict[str, str]) -> bool:
    return is_yes(arguments.get("watch", getattr(crawler.spidercls, "watch", "")))


def _tune_process(crawler: Crawler) -> None:
    """Change settings of the whole process, which only a command may do."""
    gc.freeze()
    gc.set_threshold(*_GC_THRESHOLDS)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    crawler.signals.connect(_freeze_again, signals.engine_started)


def _freeze_again() -> None:
    """Most modules, the config and the frontier are only loaded by now, and they stay."""
    gc.collect()
    gc.freeze()
