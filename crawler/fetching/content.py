"""A response's body, and what is read in it: once, and not at all if the cache remembers."""

from crawler.cache.entry import CacheEntry, hash_of
from crawler.config.fields import hash_of_rules
from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.politeness.challenge import is_marked_as_blocked
from crawler.urls import without_credentials


class Content:
    def __init__(
        self,
        body: bytes,
        content_type: str | None,
        options: DomainOptions,
        cached: CacheEntry | None,
    ) -> None:
        self.document = Document(body, content_type)
        self.packed_reading: bytes | None = None
        """For the cache, once it has been read."""
        self._rules = options.fields
        self._reading: Reading | None = None
        self._hash: str | None = None
        if cached and cached.body == body:
            self._hash = cached.content_hash
            if cached.reading:
                self._recall(cached.reading)

    @property
    def hash(self) -> str:
        if self._hash is None:
            self._hash = hash_of(self.document.body)
        return self._hash

    def read(self, url: str) -> Reading:
        if self._reading is None:
            self._reading = Reading.of(self.document, without_credentials(url), self._rules)
            self.packed_reading = self._reading.packed(self._source())
            self.document.drop_tree()
        return self._reading

    def _recall(self, packed: bytes) -> None:
        if reading := Reading.unpacked(packed, self._source()):
            self._reading, self.packed_reading = reading, packed
            # These are all that challenge recognition needs of an ordinary page.
            self.document.title, self.document.text = reading.title, reading.text

    def _source(self) -> str:
        """With the hash, since a middleware may change the body before the cache gets it."""
        return f"{self.hash} {hash_of_rules(self._rules)} {self.document.content_type!a}"


def is_block_page(entry: CacheEntry, options: DomainOptions) -> bool:
    if not options.blocked_if:
        return False
    content = Content(entry.body, entry.headers.get("content-type"), options, entry)
    return is_marked_as_blocked(content.document, options)
