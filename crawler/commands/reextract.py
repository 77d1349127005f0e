from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand, domain_option
from crawler.errors import BadInput
from crawler.monitoring.words import plural

if TYPE_CHECKING:
    from crawler.db.write.records import PageRecord
    from crawler.diagnosis.cached_pages import CachedPage


class Command(BaseCommand):
    summary = "Read stored pages again from the cache, by the current rules, with no traffic"
    examples = ("reextract", "reextract --domain shop.example")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--domain", metavar="NAME", help="only this domain's pages")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.write import listings
        from crawler.db.write.writer import Writer

        domain = domain_option(opts.domain)
        stored, read, unrendered = Counter[str](), Counter[str](), Counter[str]()
        writer = Writer(self.database, self.config.max_wait)
        try:
            for pages, records in self._batches(domain, unrendered):
                stored.update(page.domain for page in pages)
                read.update(record.domain for record in records)
                writer.submit_and_wait(records)
        finally:
            writer.close()
        listings.read_again(self.database, self.domains.stale_after, self.config.alerts.rules)
        if domain and not stored and domain not in self.config.domains:
            raise BadInput(f"--domain: {domain} is not in the config, and has no stored pages")
        for name in sorted(stored):
            print(
                f"{name}: {plural(read[name], 'page')} read again, {writer.broken[name]} broken, "
                f"{stored[name] - read[name] - unrendered[name]} not in the cache"
                + (f", {unrendered[name]} left for a crawl to render" if unrendered[name] else "")
            )
        if not stored:
            print("No pages are stored yet: run `treadlight crawl site` first.")

    def _batches(
        self, domain: str | None, unrendered: Counter[str]
    ) -> Iterator[tuple[list[PageRecord], list[PageRecord]]]:
        """Stored pages, and new readings of those whose very body is in the cache."""
        from crawler.config.domains import Domains
        from crawler.db.read.pages import stored_observations
        from crawler.diagnosis.cached_pages import CachedPage
        from crawler.fetching.content import read_entry, with_reading

        domains, storage = Domains(self.config), cache(self.storage_at)
        for pages in stored_observations(self.database, domain):
            records = []
            for page in pages:
                options = domains.options(page.domain)
                cached = CachedPage(storage(options.cache_dir), page.url, options)
                entries = filter(None, (cached.document, cached.rendered))
                entry = next((e for e in entries if e.content_hash == page.content_hash), None)
                if entry and not entry.is_rendered and self._awaits_rendering(cached):
                    unrendered[page.domain] += 1
                elif entry:
                    read = read_entry(page.url, entry, options)
                    records.append(with_reading(page, read, options))
            yield pages, records

    def _awaits_rendering(self, cached: CachedPage) -> bool:
        """Its HTML's lack of a price must not replace one that only its scripts show."""
        from crawler.db.read.rendering import is_priced_or_listed
        from crawler.extraction.shells import Appearance

        is_plain = cached.options.render == "auto" and cached.appearance is Appearance.OTHER
        return cached.needs_scripts or (is_plain and is_priced_or_listed(self.database, cached.url))
