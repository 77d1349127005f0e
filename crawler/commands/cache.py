from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand, cache_errors
from crawler.monitoring.words import plural

if TYPE_CHECKING:
    from crawler.cache.storage import CacheStats, Storage


class Command(BaseCommand):
    summary = "Show how much the HTTP cache holds, or empty it"
    arguments = "stats|clear [options]"
    examples = ("cache stats", "cache stats --json", "cache clear")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("action", choices=("stats", "clear"))
        parser.add_argument("--json", action="store_true", help="print a JSON line per location")

    def execute(self, opts: argparse.Namespace) -> None:
        act = self._clear if opts.action == "clear" else self._stats
        for place, storage in self._storages().items():
            with cache_errors(place):
                line = act(place, storage, opts.json)
            print(line)

    def _storages(self) -> dict[str, Storage]:
        from crawler.db.sql.failures import location_of

        if self.config.caches_in_database:
            return {location_of(self.database.url): self.storage_at(None)}
        return {str(folder): self.storage_at(folder) for folder in self.config.cache_dirs}

    def _stats(self, place: str, storage: Storage, as_json: bool) -> str:
        stats = storage.stats()
        if not as_json:
            return f"{place}: {self._in_words(stats)}"
        return json.dumps(
            {
                "location": place,
                "entries": stats.entries,
                "bytes": stats.bytes,
                "max_bytes": self.config.cache_max_size,
                "oldest": stats.oldest and stats.oldest.isoformat(),
            }
        )

    def _in_words(self, stats: CacheStats) -> str:
        from pydantic import ByteSize

        if stats.oldest is None:
            return "empty"
        used = ByteSize(stats.bytes).human_readable(separator=" ")
        cap = self.config.cache_max_size.human_readable(separator=" ")
        return (
            f"{self._counted(stats.entries)}, {used} of {cap}, "
            f"the oldest checked {stats.oldest:%Y-%m-%d %H:%M} UTC"
        )

    def _clear(self, place: str, storage: Storage, as_json: bool) -> str:
        removed = storage.clear()
        if as_json:
            return json.dumps({"location": place, "removed": removed})
        return f"{place}: removed {self._counted(removed)}"

    def _counted(self, entries: int) -> str:
        """A rendered page has two entries, and each of its scripts and styles has one."""
        return (
            plural(entries, "entry", "entries") if self.config.renders else plural(entries, "page")
        )
