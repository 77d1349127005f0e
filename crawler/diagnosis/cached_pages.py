"""A page in the cache, where a rendered one has two entries."""

from dataclasses import dataclass
from functools import cached_property

from crawler.cache.entry import CacheEntry, cache_key, rendered_key
from crawler.cache.storage import Storage
from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document
from crawler.extraction.shells import Appearance, appearance_of
from crawler.fetching.content import read_entry
from crawler.fetching.page_loads import prices_of


@dataclass
class CachedPage:
    """Its document, and what the browser last made of it. Asking for either may raise OSError."""

    storage: Storage
    url: str
    options: DomainOptions

    @cached_property
    def document(self) -> CacheEntry | None:
        return self.storage.get(self._key)

    @cached_property
    def rendered(self) -> CacheEntry | None:
        """None for a domain that does not render, whatever `extract --render` has left."""
        if self.options.render == "never":
            return None
        entry = self.storage.get(rendered_key(self._key))
        # After a render in vain, `auto` keeps the document in both.
        is_document = entry and self.document and entry.content_hash == self.document.content_hash
        return None if is_document else entry

    @cached_property
    def appearance(self) -> Appearance | None:
        """Of the document. None if that is missing, or has a price."""
        if self.document is None:
            return None
        reading = read_entry(self.url, self.document, self.options).reading
        return None if prices_of(reading) else appearance_of(self._parsed, self.url, reading)

    @property
    def needs_scripts(self) -> bool:
        """Whether a crawl would take the document for only the makings of its page."""
        if self.document is None or self.options.render == "never":
            return False
        if self.options.render == "always":
            return self._parsed.is_html
        return self.appearance in (Appearance.PRODUCT, Appearance.SHELL)

    def as_crawled(self) -> CacheEntry | None:
        """The entry that a crawl has read. None if it would have to render the page first."""
        may_need_scripts = self.needs_scripts or self.document is None
        if self.rendered and (may_need_scripts or self.appearance is Appearance.OTHER):
            return self.rendered
        return None if may_need_scripts else self.document

    @property
    def _key(self) -> str:
        return cache_key(self.url, visitor=self.options.visitor)

    @cached_property
    def _parsed(self) -> Document:
        assert self.document
        return Document(self.document.body, self.document.headers.get("content-type"))
