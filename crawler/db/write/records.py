"""What a crawl hands to the writer. Times are seconds since the epoch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from crawler.db.listings.causes import NoPrice
from crawler.product import Product
from proxies.standing import AssignmentKey

if TYPE_CHECKING:  # It loads Scrapy, which the client does without.
    from crawler.db.tables.layout import Layout

IntervalBounds = tuple[float, float]
"""The least and the most seconds between two visits to a page."""
OF_CATALOGUE = "catalogue:"
_DOUBTED = f"{OF_CATALOGUE}doubted"


@dataclass(slots=True)
class AttemptRecord:
    """One request that went out."""

    url: str
    domain: str
    at: float
    worker: str
    proxy: str | None
    proxy_id: int | None
    try_number: int
    status: int | None
    verdict: str
    error: str | None
    ms: int
    bytes: int
    delay_ms: int | None = None


class ReadingRules(NamedTuple):
    """Hashes of all that a reading depends on besides the shop. As text, a `rules_hash`."""

    fields: str = ""
    reader: str = ""
    visitor: str = ""

    @classmethod
    def of(cls, rules_hash: str | None) -> Self:
        return cls(*(rules_hash or "").split("/"))

    @property
    def is_of_catalogue(self) -> bool:
        return self.reader.startswith(OF_CATALOGUE)

    @property
    def is_doubted(self) -> bool:
        return self.reader == _DOUBTED

    def of_catalogue(self) -> Self:
        return self._replace(reader=OF_CATALOGUE + self.reader)

    def doubted(self) -> Self:
        """The catalogue that it was read from has proved wrong, and may have been so then."""
        return self._replace(reader=_DOUBTED)

    def __str__(self) -> str:
        return "/".join(self)


class Approach(NamedTuple):
    """Which crawl came to a page, and by what."""

    crawl: str
    is_main: bool
    """It takes over a page that another crawl has stored."""
    is_revisit: bool = False
    start_key: int | None = None
    """The start URL's, if it came by one."""


class Validators(NamedTuple):
    """A reply's validators, and all that a 304 to them stands for, short of the body."""

    cache_key: str
    """Names the request: its exact URL, and the domain's `headers` and `cookies`."""
    content_hash: str
    terms: str
    """A hash of the settings and the code that it was judged and read by."""
    is_new_visitors: bool | None
    """Whether it was asked for without earlier pages' cookies. None if there were none."""
    headers: list[list[str]]
    """Names and values: the validators, and the others that the `site` spider reads."""
    reading: bytes
    """Packed."""


@dataclass(slots=True)
class PageRecord:
    """A page's content as of `checked_at`. It never replaces a later observation."""

    url: str
    domain: str
    status: int
    title: str | None
    text: str
    content_hash: str
    fetched_at: float
    checked_at: float
    depth: int = 0
    proxy_id: int | None = None
    entry_url: str | None = None
    """The first URL of the redirect chain, if there was one."""
    recrawl: IntervalBounds | None = None
    """None leaves the page's schedule as it is."""
    products: Sequence[Product] = ()
    broken: Sequence[str] = ()
    """The required fields that matched nothing."""
    rules_hash: str = ""
    """Its `ReadingRules`. Readings by different rules are not compared."""
    text_hash: str | None = None
    """Of the text without the page's furniture. None takes all of `text`."""
    earlier: "PageRecord | None" = None
    """The body before this one, read by today's rules, so that new rules hide no real change."""
    body: bytes = field(default=b"", repr=False)
    """To keep, should it show a change of price or stock."""
    proxy: str | None = None
    canonical: str | None = None
    """The URL on its site that it names as canonical."""
    is_listed: bool = True
    """The user asked for this very URL, so it is never folded into another."""
    is_crawled: bool = True
    """A crawl of its domain has reached it, and not just a listed URL or `reextract`."""
    approach: Approach | None = None
    run_started_at: float = 0
    is_unconfirmed: bool = False
    """If it has a new price, it is held back until another visit agrees."""
    if_held: str | None = None
    """Why the page then counts as broken. None while another visit is to come."""
    problem: str | None = None
    """Why the domain's `fields` could not be applied."""
    is_list: bool = False
    """Its products are those of a list, and not variants of one."""
    validators: Validators | None = field(default=None, repr=False)

    @property
    def at(self) -> float:
        return self.checked_at


@dataclass(slots=True)
class GoneRecord:
    """A URL is not found, or redirects elsewhere. Ignored unless it is a stored page."""

    url: str
    status: int
    at: float
    recrawl: IntervalBounds | None = None
    proxy_id: int | None = None
    rules_hash: str = ""
    is_read_from_page: bool = False
    """It was a 200 that says "not found", which an earlier reader may have taken for content."""


@dataclass(slots=True)
class UnreadRecord:
    """Something stood in the way of a URL. If it is a stored page, that is all that is noted."""

    url: str
    reason: str
    at: float


@dataclass(slots=True, kw_only=True)
class ListedRecord:
    """How a visit to a listed URL ended: at a page, whose record comes with it, or at no page."""

    url_key: str
    url: str
    """Where it ended."""
    at: float
    stale_after: float
    no_page: NoPrice | None = None
    advice: str | None = None
    """What to try, should its page give no price."""


@dataclass(slots=True, kw_only=True)
class PayoffRecord:
    """Whether a render under `auto` gave what the HTML did not."""

    domain: str
    pattern: str
    appearance: str
    rules_hash: str
    paid_off: bool
    at: float


@dataclass(slots=True, kw_only=True)
class RenderProblemRecord:
    """What went wrong with a rendered visit. With nothing in it, it clears an earlier one."""

    url: str
    domain: str
    at: float
    failure: str | None
    misses: list[str]


@dataclass(slots=True, kw_only=True)
class KnownCatalogue:
    """What one round leaves to the next: where the catalogue is, what it gave, and its checks."""

    domain: str
    platform: str | None = None
    root: str | None = None
    found_by: str = ""
    """The `catalogue` key and the start URL at that time."""
    found_at: float = 0
    least_pages: int = 0
    """How many of its pages the listed URLs take, as far as is known."""

    at: float = 0
    products: int = 0
    problem: str | None = None
    """In words that follow "the catalogue"."""

    rounds: int = 0
    """Those with checks. The rest are of the latest."""
    checked_at: float = 0
    rules_hash: str = ""
    disagreement: str | None = None
    currency: str | None = None
    agreed: list[str] = field(default_factory=list)
    suspects: list[str] = field(default_factory=list)


@dataclass(slots=True)
class CatalogueRecord:
    """The end of a round."""

    known: KnownCatalogue
    doubted: list[str]
    """The `url_key`s of pages whose next price is not to be compared with the catalogue's."""


@dataclass(slots=True)
class ItemsRecord:
    """All that one request of another spider yielded. It replaces an earlier delivery's items."""

    crawl: str
    domain: str
    pass_number: int
    request_key: str
    url: str | None
    at: float
    items: list[tuple[str, dict[str, Any]]]
    """Each item's class name and fields."""


@dataclass(slots=True)
class RowRecord:
    """An item that has a table of its own. It never replaces a later observation."""

    request: ItemsRecord = field(repr=False)
    """Where and when it was seen."""
    layout: "Layout"
    fields: dict[str, Any]

    @property
    def url(self) -> str | None:
        return self.request.url


@dataclass(slots=True)
class ProductsRecord:
    """The products among the items of one request."""

    request: ItemsRecord = field(repr=False)
    spider: str
    products: list[dict[str, Any]]
    is_whole: bool = True
    """Its callback ran to the end, so a product that is missing has left the page."""
    crawl_identity: str | None = None
    """The spider and its arguments, which the crawl's name may leave out."""
    visitor: str = ""
    """A hash of the headers, cookies and own proxy with which it asked."""
    body: bytes = field(default=b"", repr=False)
    """To keep, should it show a change of price or stock."""
    proxy: str | None = None
    proxy_id: int | None = None

    @property
    def url(self) -> str | None:
        return self.request.url


@dataclass(slots=True)
class RejectRecord:
    """Something that could not be stored or read, set aside with the reason."""

    kind: str
    url: str | None
    reason: str
    content: str
    at: float


@dataclass(slots=True)
class ProxyUseRecord:
    """One use of an assignment. It adds to the counters, so workers never overwrite each other."""

    assignment_id: AssignmentKey
    used_at: float | None = None
    success: bool | None = None
    """None when the use says nothing about the proxy."""
    response_ms: float | None = None
    bytes: int = 0
    requests: int = 0
    """1 in one of a request's records. Its success or failure may come later, in another."""


@dataclass(slots=True)
class ProxyBenchRecord:
    """The crawl benched an assignment, or brought it back (`reason` is None).

    It never overrules an operator who disabled it.
    """

    assignment_id: AssignmentKey
    reason: str | None
    trial_at: float | None = None
    failed_trials: int = 0


@dataclass(frozen=True, slots=True)
class BrokenPage:
    """A page whose values could not be read."""

    url: str
    domain: str
    reason: str


@dataclass(frozen=True, slots=True)
class HeldPage:
    """A page whose new price was not stored, as no other visit has confirmed it."""

    url: str


Problem = RejectRecord | BrokenPage | HeldPage
"""What storing a batch gives the writer to report."""

Record = (
    AttemptRecord
    | PageRecord
    | GoneRecord
    | UnreadRecord
    | ListedRecord
    | PayoffRecord
    | CatalogueRecord
    | RenderProblemRecord
    | ItemsRecord
    | RowRecord
    | ProductsRecord
    | RejectRecord
    | ProxyUseRecord
    | ProxyBenchRecord
)
