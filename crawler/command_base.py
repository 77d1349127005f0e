"""What treadlight's commands share.

Scrapy imports every command module at each start, so commands import slow packages on use.
"""

from __future__ import annotations

import argparse
import logging
import os
import sys
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from scrapy.commands import ScrapyCommand
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from crawler.controls import CleanStream, clean_record, for_terminal
from crawler.engine.keys import CRAWL_NAME, ONE_OFF
from crawler.engine.log_file import copy_to_log_file
from crawler.errors import BadInput, ExitStatus, ServiceUnavailable, TreadlightError
from crawler.urls import domain_name, masked, why_unfetchable, with_scheme

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from crawler.cache.storage import Storage
    from crawler.config.domains import Domains
    from crawler.config.schema import Config
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")
_FILE_PATH_STARTS = (".", "/", "~", "file:")
ONE_OFF_SETTINGS = {ONE_OFF: True, CRAWL_NAME: "one-off"}


@contextmanager
def one_line_errors(command: ScrapyCommand) -> Iterator[None]:
    """Turn a foreseen failure into one line on standard error, and its exit status."""
    try:
        yield
    except TreadlightError as error:
        print(for_terminal(f"treadlight: {error}"), file=sys.stderr)
        copy_to_log_file(str(error), logging.ERROR)
        command.exitcode = error.exit_status
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        command.exitcode = ExitStatus.ERROR


@contextmanager
def cache_errors(place: Path | str | None) -> Iterator[None]:
    """Turn a failure of the cache's files into a foreseen one."""
    try:
        yield
    except OSError as error:
        raise ServiceUnavailable(
            f"cannot use the cache in {place}: {error.strerror}; check cache_dir"
        ) from None


class DescribedCommand(ScrapyCommand):
    """A command whose help is made from its `summary`, `arguments` and `examples`."""

    summary: ClassVar[str]
    arguments: ClassVar[str] = "[options]"
    examples: ClassVar[tuple[str, ...]]

    def syntax(self) -> str:
        return self.arguments

    def short_desc(self) -> str:
        return self.summary

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.usage = (parser.usage or "").replace("scrapy", "treadlight", 1)
        parser.prog = " ".join(parser.usage.split()[:2])
        parser.epilog = "examples:\n" + "\n".join(f"  treadlight {e}" for e in self.examples)
        self.add_arguments(parser)
        super().add_options(parser)
        parser.add_argument(
            "-L", "--loglevel", type=str.upper, choices=_LEVELS, metavar="LEVEL", help="log level"
        )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Declare the command's own arguments, positional ones included."""


class BaseCommand(DescribedCommand):
    """A command that runs no crawl."""

    requires_crawler_process = False
    is_styled: ClassVar[bool] = False
    """It writes escape sequences of its own, and nothing of a real site's."""

    @abstractmethod
    def execute(self, opts: argparse.Namespace) -> ExitStatus | None:
        """Do the work. Raise TreadlightError for a failure that one line can explain."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        logging.basicConfig(level=opts.loglevel or "WARNING", format="%(levelname)s: %(message)s")
        for handler in logging.root.handlers:
            handler.addFilter(clean_record)
        out: Any = sys.stdout if self.is_styled else CleanStream(sys.stdout)
        with one_line_errors(self), redirect_stdout(out):
            if args:
                raise BadInput(f"unknown argument {masked(args[0])!r}; see --help")
            self.exitcode = self.execute(opts) or ExitStatus.DONE
            sys.stdout.flush()
            if "database" in vars(self) and self.exitcode != ExitStatus.BAD_INPUT:
                from crawler.db.pools.known import note_pools

                note_pools(self.config, self.database)

    @contextmanager
    def copy_if_read_only(self) -> Iterator[bool]:
        """Within it, a private copy stands for a database that cannot be written. Yields if so."""
        from crawler.db.connection import sqlite_file
        from crawler.db.read_only import is_read_only, private_copy

        if not ((file := sqlite_file(self.config.database)) and is_read_only(file)):
            yield False
            return
        with private_copy(file) as self.database:
            try:
                yield True
            finally:
                del self.database  # Or the copy's pools would be noted.

    def require_known_pools(self) -> None:
        """Call it before the database is used, if the command sends requests or stays up."""
        from crawler.db.pools.known import open_for_requests

        self.database = open_for_requests(self.config)

    @cached_property
    def config(self) -> Config:
        from crawler.config.load import load_for_scrapy

        assert self.settings is not None
        return load_for_scrapy(self.settings)

    @cached_property
    def database(self) -> Engine:
        from crawler.db.connection import open_database

        return open_database(self.config.database)

    @cached_property
    def domains(self) -> Domains:
        from crawler.config.domains import Domains
        from crawler.db.pools.store import domain_names

        return Domains(self.config, domain_names(self.database))

    @cached_property
    def listed_urls(self) -> dict[str, list[str]]:
        """The watchlist's, by domain. From the file, which no crawl may have stored yet."""
        from crawler.db.listings.sync import watchlist_of

        by_domain: dict[str, list[str]] = {}
        for url in dict.fromkeys(row.url for row in watchlist_of(self.config).rows):
            by_domain.setdefault(self.domains.of_url(url), []).append(url)
        return by_domain

    def storage_at(self, folder: Path | None) -> Storage:
        """Where the pages of a domain with this `cache_dir` are."""
        from crawler.cache.database import DatabaseStorage
        from crawler.cache.files import FileStorage

        if folder is None or self.config.caches_in_database:
            return DatabaseStorage(self.database, self.config.cache_max_size)
        return FileStorage(folder, self.config.cache_max_size)


class Crawls:
    """The crawls that a command has started. Scrapy's own commands exit 0 however those end."""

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
        """The status to exit with. Raises the error that ended a crawl, if one did."""
        from crawler.engine.run import Run

        if self._failures:
            self._failures[0].raiseException()
        for crawler in self._crawlers:
            run = Run.if_started(crawler)
            if run and (status := run.exit_status()):
                return status
        return ExitStatus.ERROR if self._process.bootstrap_failed else ExitStatus.DONE


class OneOffCommand(ScrapyCommand):
    """Gives one of Scrapy's debugging commands the exit statuses and one-line errors of `crawl`."""

    takes_url = True

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process is not None
        crawls = Crawls(self.crawler_process)
        self.crawler_process.crawl = crawls.add  # type: ignore[method-assign,assignment]
        with one_line_errors(self):
            if self.takes_url:
                check_url_argument(args)
            super().run(args, opts)  # type: ignore[safe-super]
            status = crawls.exit_status()
            self.exitcode = self.exitcode or status


def check_url_argument(args: list[str]) -> None:
    """Refuse a malformed URL. Scrapy meets one with a traceback, which may quote its password."""
    if not args or args[0].startswith(_FILE_PATH_STARTS):
        return
    if reason := why_unfetchable(with_scheme(args[0])):
        raise BadInput(f"{masked(args[0])} cannot be fetched: {reason}")


def since_option(text: str, now: datetime | None = None) -> datetime:
    from crawler.config.values import parse_since

    try:
        return parse_since(text, now or datetime.now(UTC))
    except ValueError as error:
        raise BadInput(f"--since: {text!r} {error}") from None


def domain_option(text: str | None) -> str | None:
    try:
        return None if text is None else domain_name(text)
    except ValueError as error:
        raise BadInput(f"--domain: {error}") from None
