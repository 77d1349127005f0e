"""What `extract` has found in a page, as one JSON object or as lines for a terminal."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.db.read.exports import EXPORTS
from crawler.db.sql.columns import utc, utc_now
from crawler.diagnosis.extract.candidates import Weighed, weigh
from crawler.diagnosis.extract.price_reply import PriceReply
from crawler.diagnosis.extract.sample import Origin, Sample
from crawler.diagnosis.extract.selectors import FieldMatch, field_matches
from crawler.extraction.document import Document
from crawler.extraction.shells import Appearance, appearance_of
from crawler.fetching.content import Content, read_reply
from crawler.monitoring.words import aligned, from_now, iso_time, one_line, plural
from crawler.politeness.verdict import GONE_STATUSES, Verdict
from crawler.product import BUILT_IN_FIELDS, Product
from crawler.transport.interface import Reply

_LONGEST_VALUE = 200
_LONGEST_MATCH = 40


@dataclass(frozen=True, slots=True)
class PageReport:
    """A sample, read as a crawl would read it."""

    sample: Sample
    domain: str | None
    problem: str | None = None
    """Why a crawl would not take it for content."""
    title: str | None = None
    products: list[Product] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    unreadable: str | None = None
    """Why the rules could not be applied."""
    fields: list[FieldMatch] = field(default_factory=list)
    candidates: list[Weighed] = field(default_factory=list)
    may_need_rendering: bool = False
    """It has no price, and looks as if its scripts, which were not run, would put one in."""
    price_reply: PriceReply | None = None

    @classmethod
    def of(cls, sample: Sample, domain: str | None, options: DomainOptions) -> Self:
        if (reply := sample.reply) is None:
            return cls(sample, domain, problem=sample.failure)
        url = sample.url or ""
        content = read_reply(url, reply, options, as_page=True)
        if (problem := _problem(reply, content)) or content.page is None:
            return cls(sample, domain, problem)
        reading = content.page.reading
        products = [Product.from_exported(each) for each in reading.products]
        document = Document(reply.body, reply.headers.get("content-type"))
        fields = field_matches(document, options.fields)
        is_list = _has_list(fields)
        return cls(
            sample=sample,
            domain=domain,
            title=reading.title,
            products=products,
            broken=reading.broken,
            unreadable=reading.problem,
            fields=fields,
            candidates=[] if is_list or reading.problem else weigh(document, url, products),
            may_need_rendering=not (sample.is_rendered or any(each.price for each in products))
            and appearance_of(document, url, reading) in (Appearance.PRODUCT, Appearance.SHELL),
        )

    def with_price_reply(self, domains: Domains) -> Self:
        if self.sample.loads is None:
            return self
        return replace(self, price_reply=PriceReply.find(self.products, self.sample.loads, domains))

    def as_json(self, stored: Sequence[Mapping[str, Any]] = ()) -> str:
        """`stored` has the export's fields that only the database can tell."""
        sample = self.sample
        at = sample.checked_at and _as_exported(sample.checked_at)
        page = {"url": sample.url, "domain": self.domain, "checked_at": at}
        by_sku = {each["sku"]: each for each in reversed(stored)}
        rows: Iterator[dict[str, Any]] = (
            {"is_watched": False, **by_sku.get(product.sku, {})}
            | {**page, **product.exported(), "position": position}
            for position, product in enumerate(self.products)
        )
        return json.dumps(
            page
            | {
                "from": sample.origin,
                "status": sample.reply and sample.reply.status,
                "problem": self.problem,
                "title": self.title,
                "products": [{k: row.get(k) for k in EXPORTS["products"].fields} for row in rows],
                "broken": self.broken,
                "unreadable": self.unreadable,
                "fields": [asdict(each) for each in self.fields],
                "candidates": [asdict(each) for each in self.candidates],
                "rendered": sample.is_rendered,
                "may_need_rendering": self.may_need_rendering,
                "price_reply": self.price_reply and asdict(self.price_reply),
                "missed": self._missed,
            }
        )

    def lines(self) -> Iterator[str]:
        return map(one_line, (*self._lines(), *self._of_rendering()))

    @property
    def _missed(self) -> list[str]:
        return self.sample.loads.misses_in_words() if self.sample.loads else []

    def _of_rendering(self) -> Iterator[str]:
        if self.may_need_rendering:
            yield from ("", "A script may put its price in: try --render")
        if self._missed:
            yield from ("", "The page did not get", *(f"  {miss}" for miss in self._missed))
        if self.price_reply:
            yield from ("", *self.price_reply.lines())
        elif (loads := self.sample.loads) and any(each.price for each in self.products):
            got = plural(len(loads.data), "reply", "replies") if loads.data else "no reply"
            yield from ("", f"No JSON reply carried the price; its scripts got {got} with data")

    def _lines(self) -> Iterator[str]:
        yield self._heading()
        if self.problem:
            yield f"Nothing is read from it: {self.problem}"
            return
        if self.unreadable:
            yield from ("", f"No product. In a crawl it is broken: {self.unreadable}")
        elif not self.products:
            hint = "--field price=SELECTOR, or price=json:PATH for JSON"
            yield from ("", f"No product. If the page sells one, try {hint}")
            yield from self._candidates(None)
        is_list = _has_list(self.fields)
        for place, product in enumerate(self.products):
            variant = f"Variant {place}" if place else "Product"
            yield from ("", f"Product {place + 1}" if is_list else variant)
            yield from _indented(self._values(product, is_main=not (place or is_list)))
            yield from self._candidates(place)
        if self.fields:
            yield from ("", "Fields")
            yield from _indented([(f.name, f.selector, _outcome(f)) for f in self.fields])
        if self.broken and self.products:
            yield f"In a crawl it is broken: no match for required {', '.join(self.broken)}"

    def _heading(self) -> str:
        sample = self.sample
        how = ", rendered" if sample.is_rendered else ""
        if sample.origin is Origin.FILE:
            return f"A file{how}, " + (f"read as {sample.url}" if sample.url else "with no --url")
        if sample.origin is Origin.CACHE and sample.checked_at:
            age = from_now(utc(sample.checked_at), utc_now())
            return f"{sample.url}{how}, from the cache, checked {age}; --refresh asks the site"
        return f"{sample.url}{how}, fetched just now" if sample.reply else f"{sample.url}"

    def _values(self, product: Product, *, is_main: bool) -> list[tuple[str, ...]]:
        values = product.exported()
        own = [(name, values[name]) for name in (*BUILT_IN_FIELDS, "regular_price")]
        # A value that its rule did not match is the page's own, as beside rules for JSON replies.
        applied = (each for each in self.fields if each.matches or not values.get(each.name))
        sources = {each.name: f"field: {each.selector}" for each in applied if is_main}
        if product.price_source:
            sources.setdefault("price", f"source: {product.price_source}")
        return [
            (name, _shown(value) + (f"  ({sources[name]})" if name in sources else ""))
            for name, value in (*own, *values["fields"].items())
            if value is not None or name == "price"
        ]

    def _candidates(self, place: int | None) -> Iterator[str]:
        rows = [
            (
                f"{each.amount} {each.currency or ''}",
                each.source,
                each.why,
                f'{each.element} "{each.text}"' if each.element else "",
            )
            for each in self.candidates
            if each.product == place
        ]
        if rows:
            yield from ("", "  Candidates for the price")
            yield from (f"  {line}" for line in _indented(rows))


def _problem(reply: Reply, content: Content) -> str | None:
    if content.challenge:
        return f"a challenge ({content.challenge})"
    if content.no_content:
        gone = "the page is gone: " if content.no_content.verdict is Verdict.GONE else ""
        return gone + content.no_content.reason
    if reply.status >= 300:
        return f"{'the page is gone: ' if reply.status in GONE_STATUSES else ''}HTTP {reply.status}"
    return None if content.is_text else "it is not text"


def _has_list(fields: Sequence[FieldMatch]) -> bool:
    return any(each.is_of_list and each.matches for each in fields)


def _as_exported(timestamp: float) -> str:
    """A page's time is stored to the millisecond."""
    return datetime.fromisoformat(iso_time(timestamp)).isoformat(timespec="microseconds")


def _outcome(found: FieldMatch) -> str:
    if not found.matches:
        return "; ".join(filter(None, ("matches nothing", found.advice)))
    texts = ", ".join(f'"{text[:_LONGEST_MATCH]}"' for text in found.texts)
    matches = f"{plural(found.matches, 'match', 'matches')}: {texts}"
    if found.value is None:
        return f"no usable value in {matches}"
    if found.is_of_list:
        return matches
    if found.matches == 1:
        return _shown(found.value)
    return f"{_shown(found.value)}, the first usable of {matches}"


def _shown(value: object) -> str:
    return "none" if value is None else str(value)[:_LONGEST_VALUE]


def _indented(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    return (f"  {line}" for line in aligned(rows))
