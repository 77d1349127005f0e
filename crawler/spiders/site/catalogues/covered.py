"""Which requests a round has made needless. A note takes this to every worker."""

import base64
import json
import struct
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Self

from scrapy import Request

from crawler.engine.enqueue.fingerprints import key_of, key_of_url
from crawler.engine.keys import LISTED, REVISIT
from crawler.key_set import KeySet
from crawler.spiders.site.catalogues.page_urls import plain_form


def key_of_link(url: str) -> int:
    return key_of(plain_form(url))


def key_of_revisit(url: str) -> int:
    """A stored page is covered only under its own URL, or it would never be visited again."""
    return key_of_url(url)


def key_of_listing(url_key: str) -> int:
    return key_of(LISTED, url_key)


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundNote:
    """When a round was, and for which pass and config."""

    pass_number: int
    settings: int
    started_at: float
    ended_at: float
    """When all that it read had been committed."""
    fetched: list[str]
    """The pages that it asked for itself, which the cache now has."""


@dataclass(frozen=True, slots=True)
class CoveredPages:
    """The latest round of one domain, with the keys of all that it stands for."""

    round: RoundNote
    keys: KeySet

    @classmethod
    def from_note(cls, note: bytes) -> Self:
        fields = json.loads(note)
        packed = base64.b64decode(fields.pop("keys"))
        return cls(RoundNote(**fields), KeySet(key for (key,) in struct.iter_unpack("<q", packed)))

    def has(self, request: Request) -> bool:
        meta, is_hop = request.meta, "redirect_urls" in request.meta
        if LISTED in meta:
            return not is_hop and key_of_listing(meta[LISTED][0]) in self.keys
        if REVISIT in meta and not is_hop:
            return key_of_revisit(request.url) in self.keys
        return key_of_link(request.url) in self.keys


def note_of(latest: RoundNote, keys: Iterable[int]) -> bytes:
    packed = b"".join(struct.pack("<q", key) for key in keys)
    return json.dumps({**asdict(latest), "keys": base64.b64encode(packed).decode()}).encode()
