from __future__ import annotations

import argparse
import logging
from contextlib import closing
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand
from crawler.errors import BadInput, ExitStatus, TreadlightError

if TYPE_CHECKING:
    from crawler.config.schema import Config

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    summary = "Show each domain's state and its reason, open alerts and live workers"
    examples = ("status", "status --json", "status --check")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        parser.add_argument(
            "--check", action="store_true", help="exit 3 if a domain is stale or an alert is open"
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.db.sql.locks import LOCK_PATIENCE, lock_patience

        with lock_patience(LOCK_PATIENCE):
            super().run(args, opts)

    def execute(self, opts: argparse.Namespace) -> ExitStatus:
        from crawler.db.connection import connect
        from crawler.db.sql.failures import DatabaseLocked
        from crawler.db.sql.locks import locked_tables

        try:
            return self._show(opts)
        except DatabaseLocked as error:
            holders = locked_tables(connect(self.config.database)).items()
            which = ", ".join(f"{table} by pid {pid}" for table, pid in holders)
            raise DatabaseLocked(f"{error} (locked: {which})" if which else str(error)) from None

    def _show(self, opts: argparse.Namespace) -> ExitStatus:
        from crawler.db.sql.columns import utc_now
        from crawler.monitoring.alerts.watchdog import Watchdog
        from crawler.monitoring.status import Status

        config = self._loaded_config()
        with self.copy_if_read_only() as is_copy:
            watchdog = Watchdog(config, self.database)
            watchdog.evaluate()
            status = Status.read(self.database, config, utc_now())
            print(status.as_json() if opts.json else "\n".join(status.lines()), flush=True)
            if not is_copy:
                watchdog.deliver()
            elif status.alerts:  # A delivery could not be recorded, so each run would repeat it.
                logger.warning("The database is read-only, so this command delivers no alert")
        if self.config.uses_redis:
            self._warn_if_redis_is_away()
        return ExitStatus.WORK_LEFT if opts.check and not status.is_ok else ExitStatus.DONE

    def _loaded_config(self) -> Config:
        try:
            return self.config
        except BadInput as error:
            raise BadInput(
                f"{error} (the config says where the status is kept; a watch or `serve` that is "
                "up runs on with the last good one, and the dashboard shows it)"
            ) from None

    def _warn_if_redis_is_away(self) -> None:
        """No failure: the workers may reach a Redis that this machine does not."""
        from crawler.frontier.open import redis_server

        assert self.settings is not None
        try:
            with closing(redis_server(self.config, self.settings)) as server:
                server.inspect()
                server.require_writes()
        except TreadlightError as error:
            logger.warning("No worker can crawl without Redis: %s", error)
