"""`doctor`'s search for shops that have a catalogue and no `catalogue` setting."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from crawler.cache.entry import CacheEntry, cache_key
from crawler.command_base import BaseCommand, cache_errors
from crawler.db.read.pages import sample_urls
from crawler.errors import ServiceUnavailable
from crawler.extraction.catalogues.platforms import Catalogue
from crawler.fetching.probe import Probe
from crawler.frontier.open import stored_note
from crawler.politeness.verdict import Judgement, Verdict
from crawler.recrawl.catalogue_hints import catalogue_among, catalogue_in, hint, wants_hint
from crawler.robots.rules import Rules, note_name
from proxies.proxy import Proxy


class CatalogueSearch:
    """Looks at cached pages, and asks for one only where there are none."""

    def __init__(self, command: BaseCommand) -> None:
        self._command = command
        self._fresh_rules: dict[str, Rules] = {}
        self._found: dict[str, Catalogue | None] = {}
        """Of the domains that have been looked at."""
        self._storage_at = cache(command.storage_at)

    def read_cache(self) -> None:
        command = self._command
        for domain in {*command.config.domains, *command.listed_urls}:
            if wants_hint(command.domains.options(domain)) and (pages := self._cached(domain)):
                self._found[domain] = catalogue_among(pages)

    def learn(self, origin: str, rules: Rules) -> None:
        self._fresh_rules[origin] = rules

    async def ask(
        self, domain: str, probe: Probe, url: str, proxy: Proxy | None
    ) -> Judgement | None:
        """At most once for a domain. `probe` has just read the robots.txt of the URL's origin."""
        if domain in self._found or not wants_hint(self._command.domains.options(domain)):
            return None
        self._found[domain] = None
        if not (conclusion := await probe.page(url, proxy)):
            return None
        if conclusion.judgement.verdict is Verdict.OK and (
            reply := conclusion.attempt.transfer.reply
        ):
            self._found[domain] = catalogue_in(url, reply.headers, reply.body)
        return conclusion.judgement

    def hints(self) -> Iterator[str]:
        for domain, catalogue in sorted(self._found.items()):
            if text := hint(catalogue, domain, self._command.domains, self._rules):
                yield f"{domain} {text}"

    def _cached(self, domain: str) -> list[CacheEntry]:
        options = self._command.domains.options(domain)
        urls = sample_urls(self._command.database, domain)
        keys = [cache_key(url, visitor=options.visitor) for url in urls]
        with cache_errors(options.cache_dir):
            return [page for key in keys if (page := self._storage_at(options.cache_dir).get(key))]

    def _rules(self, domain: str, origin: str) -> Rules | None:
        command, note = self._command, None
        assert command.settings is not None
        if origin in self._fresh_rules:
            return self._fresh_rules[origin]
        with suppress(ServiceUnavailable):  # The check of Redis has said so.
            note = stored_note(command.config, command.settings, domain, note_name(origin))
        return Rules.from_note(note) if note else None
