from __future__ import annotations

import argparse
import logging
import signal
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand
from crawler.commands._actions import add_action
from crawler.errors import BadInput, ServiceUnavailable
from crawler.monitoring.words import aligned, one_line, plural

if TYPE_CHECKING:
    from crawler.db.copying.copy import Copied

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    summary = "Copy the database to another one, or back it up"
    arguments = "copy|backup|accept [options]"
    examples = (
        "db copy --to postgresql://crawler@db.internal/treadlight",
        "db backup monday.db",
        "db accept",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, prog=parser.prog)
        summaries = {
            "copy": "Copy everything to an empty database, and compare the counts",
            "backup": "Save a SQLite database as one file, even while it is in use",
            "accept": "Go on with this database, although it lacks pools that an earlier one had",
        }
        copy, backup, _ = (
            add_action(self, actions, name=name, summary=summary, examples=[example])
            for (name, summary), example in zip(summaries.items(), self.examples, strict=True)
        )
        copy.add_argument("--to", required=True, metavar="URL", help="written like database_url")
        copy.add_argument("--from", dest="source", metavar="URL", help="default: the config's")
        copy.add_argument(
            "--while-running",
            action="store_true",
            help="copy a snapshot although a crawl is writing, as for a trial",
        )
        backup.add_argument("file", type=Path, metavar="FILE")
        backup.add_argument("--force", action="store_true", help="replace FILE if it exists")

    def execute(self, opts: argparse.Namespace) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a draft is removed.
        {"copy": self._copy, "backup": self._back_up, "accept": self._accept}[opts.action](opts)

    def _copy(self, opts: argparse.Namespace) -> None:
        from crawler.db.connection import connect, require_file
        from crawler.db.copying.copy import copy_database
        from crawler.db.sql.failures import location_of

        url = self.config.database if opts.source is None else opts.source
        named = "database_url" if opts.source is None else "--from"
        require_file(url, named)
        with ExitStack() as stack:
            source = connect(url, named)
            stack.callback(source.dispose)
            target = connect(opts.to, "--to")
            stack.callback(target.dispose)
            origin, place = location_of(source.url), location_of(target.url)
            if source.url == target.url:
                raise BadInput(f"{named} is {place} too: name the old database with --from")
            copied = copy_database(source, target, while_running=opts.while_running)
        _report(copied, origin, place)

    def _back_up(self, opts: argparse.Namespace) -> None:
        from pydantic import ByteSize

        from crawler.db.connection import require_file
        from crawler.db.copying.backup import back_up

        if ":/" in str(opts.file):  # Not quoted: it may hold a password.
            raise BadInput("`db backup` takes a file's name; for a URL, use `db copy --to URL`")
        if (database := require_file(self.config.database)) is None:
            raise BadInput(
                "`db backup` is for SQLite. For Postgres, run `pg_dump --format=custom --file=FILE "
                "DATABASE`, or `treadlight db copy --to sqlite:///FILE --while-running`"
            )
        size = ByteSize(back_up(database, opts.file, replace=opts.force))
        print(f"Saved {database} as {opts.file} ({size.human_readable(separator=' ')})")

    def _accept(self, opts: argparse.Namespace) -> None:
        from crawler.db.pools.known import accept_database, pools_in_words
        from crawler.db.sql.failures import location_of

        try:
            forgotten = accept_database(self.config, self.database)
        except OSError as error:
            folder = self.config.state_dir
            raise ServiceUnavailable(f"cannot write to {folder}: {error.strerror}") from None
        place = location_of(self.database.url)
        if forgotten:
            print(f"Going on with {place}, without {pools_in_words(forgotten)}")
        else:
            print(f"{place} lacks no pool")


def _report(copied: Copied, origin: str, place: str) -> None:
    rows = [[name, f"{old:,}", f"{new:,}"] for name, (old, new) in sorted(copied.counts.items())]
    print("\n".join(aligned([["table", "source", "target"], *rows])))
    total = plural(sum(counts.target for counts in copied.counts.values()), "row")
    print(f"\nCopied {total} from {origin} to {place}, and all counts match.")
    print("To use the copy, set database_url to it.", flush=True)
    for name, count in copied.nul_replaced.items():
        texts = plural(count, "text")
        logger.warning("Postgres cannot store NUL, which became U+FFFD in %s of %s", texts, name)
    if copied.left_out:
        left_out = one_line(", ".join(copied.left_out))
        logger.warning("Not copied, because treadlight did not make them: %s", left_out)
    if copied.changed_since:
        changed = ", ".join(copied.changed_since)
        logger.warning("The copy lacks what was written meanwhile to %s", changed)
