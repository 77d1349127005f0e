"""A response's body, and what is read in it: once, and not at all if the cache remembers."""

from crawler.cache.entry import Entry
from crawler.config.fields import hash_of_rules
from crawler.config.schema import DomainOptions
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading
from crawler.urls import without_credentials


class Content:
    def __init__(
        self, body: bytes, content_type: str | None, options: DomainOptions, cached: Entry | None
    ) -> None:
        self.document = Document(body, content_type)
        self.packed_reading: bytes | None = None
        """For the cache, once it has been read."""
        self._rules = options.fields
        self._reading: Reading | None = None
        if cached and cached.body == body and cached.headers.get("content-type") == content_type:
            self._recall(cached.reading)

    def read(self, url: str) -> Reading:
        if self._reading is None:
            self._reading = Reading.of(self.document, without_credentials(url), self._rules)
            self.packed_reading = self._reading.packed(hash_of_rules(self._rules))
            self.document.drop_tree()
        return self._reading

    def _recall(self, packed: bytes | None) -> None:
        if packed and (reading := Reading.unpacked(packed, hash_of_rules(self._rules))):
            self._reading, self.packed_reading = reading, packed
            # These are all that challenge recognition needs of an ordinary page.
            self.document.title, self.document.text = reading.title, reading.text
