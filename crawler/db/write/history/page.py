"""How each observation moves a page on: its changes, and the wait for its next visit."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from crawler.clocks import is_misdated
from crawler.db.sql.columns import as_json, storable, utc
from crawler.db.write.history import comparing, moves
from crawler.db.write.records import (
    Approach,
    GoneRecord,
    IntervalBounds,
    PageRecord,
    ReadingRules,
    UnreadRecord,
    Validators,
)
from crawler.product import Product
from crawler.urls import without_credentials

FIRST_GONE_STATUS = 300
_NO_TEXT = hashlib.sha256().hexdigest()
_PRODUCT_TEXTS = ("name", "sku", "gtin", "brand", "currency", "availability")


Observation = PageRecord | GoneRecord | UnreadRecord


class Change(NamedTuple):
    """A difference, and the visit that showed it."""

    at: datetime
    difference: comparing.Difference
    proxy_id: int | None
    visit: PageRecord | None
    """None when the page has gone."""


@dataclass(slots=True)
class StoredPage:
    """A page's stored state, with its products."""

    row: dict[str, Any]
    """Its columns in `pages`. `text` is among them only when it has to be written."""
    products: list[Product] = field(default_factory=list)
    last_known: list[Product] = field(default_factory=list)
    """The same products, with earlier values in place of those that could not be read."""
    products_checked_at: datetime | None = None
    changes: list[Change] = field(default_factory=list)
    """Not yet stored."""
    held: list[PageRecord] = field(default_factory=list)
    """Visits that were not taken, since their new price is unconfirmed."""
    validators: Validators | None = None
    """Those of the last good reading, if that is not yet stored."""

    @classmethod
    def first_seen(cls, key: str, record: PageRecord) -> Self:
        blank = dict.fromkeys(("visit_interval", "next_visit_at", "changed_at", "text_hash"))
        page = cls({"url_key": key, "content_hash": None, "rules_hash": None, **blank})
        page.row.update(is_only_listed=not record.is_crawled, is_watched=True)
        page.row.update(crawl=None, start_key=None, is_list=False)
        page._note_approach(record.approach, is_first=True)
        page._read(record)
        page._note_visit(record)
        page._note_check(record, [])
        return page

    @property
    def is_gone(self) -> bool:
        return bool(self.row["status"] >= FIRST_GONE_STATUS)

    def observe(self, record: Observation) -> None:
        at, checked_at = utc(record.at), self.row["checked_at"]
        if isinstance(record, PageRecord) and record.is_crawled:
            self._note_approach(record.approach, is_first=self.row["is_only_listed"])
            self.row.update(is_only_listed=False, is_watched=True)
        if at <= checked_at and not is_misdated(checked_at, at):
            if at == checked_at and isinstance(record, PageRecord) and not self.is_gone:
                self._repeat(record)
        elif isinstance(record, UnreadRecord):
            self.row["broken"] = storable(record.reason)
        elif isinstance(record, GoneRecord):
            self._note_check(record, self._note_gone(record))
        elif self._has_lost_its_content(record):
            self.row["broken"] = "the page is empty"
        else:
            self._visit(record)

    def _note_approach(self, approach: Approach | None, *, is_first: bool) -> None:
        row = self.row
        if approach and (is_first or approach.is_main or approach.crawl == row["crawl"]):
            row["crawl"] = approach.crawl
            if is_first or (row["start_key"] is not None and not approach.is_revisit):
                row["start_key"] = approach.start_key

    def _note_gone(self, record: GoneRecord) -> list[comparing.Difference]:
        if record.is_read_from_page:
            is_news = record.rules_hash == self.row["rules_hash"]
        else:
            is_news = self._is_same_visitor(record)
        found = self._status_change(record.status) if is_news and not self.is_gone else []
        self.row.update(status=record.status, broken=None)
        if record.proxy_id is not None:
            self.row["proxy_id"] = record.proxy_id
        return found

    def _visit(self, record: PageRecord) -> None:
        if record.earlier:
            self._read_again(record.earlier)
        if record.is_unconfirmed and self._has_new_price(record):
            self.held.append(record)
            self.row["broken"] = record.if_held or self.row["broken"]
            return
        found = self._status_change(record.status) if self._is_same_visitor(record) else []
        found += self._read(record)
        self._note_visit(record)
        self._note_check(record, found)

    def _read_again(self, earlier: PageRecord) -> None:
        row = self.row
        is_the_baseline = earlier.content_hash == row["content_hash"] and not row["broken"]
        if is_the_baseline and earlier.rules_hash != row["rules_hash"]:
            self._read(replace(earlier, checked_at=row["checked_at"].timestamp()))

    def _repeat(self, record: PageRecord) -> None:
        """A redelivery, a cache hit or `reextract`: only our reading can have changed."""
        self._read(record)
        if record.proxy_id is not None:
            self.row["proxy_id"] = record.proxy_id
        if self.row["next_visit_at"] is None:
            self._schedule(record.recrawl, changed=False)

    def _is_same_visitor(self, record: PageRecord | GoneRecord) -> bool:
        stored = self.row["rules_hash"]
        return (
            stored is None
            or ReadingRules.of(stored).visitor == ReadingRules.of(record.rules_hash).visitor
        )

    def _has_lost_its_content(self, record: PageRecord) -> bool:
        had_content = self.products or self.row["text_hash"] not in (None, _NO_TEXT)
        return bool(had_content) and not (record.text.strip() or record.products)

    def _has_lost_its_product(self, record: PageRecord) -> bool:
        """For all that its rules are new. Only the same body, or new `fields`, blame the rules."""
        row = self.row
        is_same_body = record.content_hash == row["content_hash"] and not row["broken"]
        fields = {ReadingRules.of(each).fields for each in (row["rules_hash"], record.rules_hash)}
        return not (record.products or is_same_body) and len(fields) == 1

    def _has_new_price(self, record: PageRecord) -> bool:
        if record.rules_hash != self.row["rules_hash"]:
            return self._is_move(record) and bool(self._across_move(record)[1])
        pairs = _pairs(self.last_known, record)
        return any(each.field in ("price", "currency") for each in comparing.differences(pairs))

    def _is_move(self, record: PageRecord) -> bool:
        return moves.is_move(self.row["rules_hash"], record.rules_hash)

    def _across_move(
        self, record: PageRecord
    ) -> tuple[list[comparing.Pair], list[comparing.Difference]]:
        pairs = moves.pair_up(self.last_known, list(map(_storable, record.products)))
        is_doubted = ReadingRules.of(self.row["rules_hash"]).is_doubted
        return pairs, [] if is_doubted else list(moves.price_changes(pairs))

    def _status_change(self, status: int) -> list[comparing.Difference]:
        old = self.row["status"]
        return [] if old == status else [comparing.Difference("status", str(old), str(status))]

    def _note_visit(self, record: PageRecord) -> None:
        # A retired product that redirects to the front page must not push it past max_depth.
        depth = record.depth
        if record.entry_url:
            depth = min(depth, self.row.get("depth", depth))
        self.row.update(
            url=storable(without_credentials(record.url)),
            entry_url=record.entry_url and storable(without_credentials(record.entry_url)),
            domain=record.domain,
            status=record.status,
            fetched_at=utc(record.fetched_at),
            depth=depth,
            proxy_id=record.proxy_id,
        )

    def _read(self, record: PageRecord) -> list[comparing.Difference]:
        """Take the record's content, unless it is broken and would displace a good reading."""
        row, text = self.row, storable(record.text)
        is_new_body = record.content_hash != row["content_hash"]
        has_baseline = row["rules_hash"] is not None
        same_rules = record.rules_hash == row["rules_hash"]
        # Most visits find what the last one did, and then there is nothing to pair up.
        same_products = same_rules and self.products == list(record.products)
        before = self.last_known if same_rules or self._has_lost_its_product(record) else []
        pairs, of_move = list[comparing.Pair](), list[comparing.Difference]()
        if not same_rules and self._is_move(record):
            pairs, of_move = self._across_move(record)
        elif not same_products:
            pairs = _pairs(before, record)
        broken = self._why_broken(record, pairs)
        # An entry has no text, so it leaves the page's as it is.
        has_text = not (has_baseline and ReadingRules.of(record.rules_hash).is_of_catalogue)
        row.update(content_hash=record.content_hash, broken=broken)
        if is_new_body and has_text:
            row["text"] = text
        if broken and has_baseline:
            return []
        found = list(comparing.differences(pairs))
        title = record.title and storable(record.title)
        of_text = self._read_text(title, text, record) if has_text else []
        if not any(each.field == "currency" for each in found):  # Titles quote prices too.
            found += of_text
        if not same_products:
            self.products = [comparing.completed(old, new) for old, new in pairs if new]
            self.last_known = [comparing.last_known(old, new) for old, new in pairs if new]
        self.products_checked_at = utc(record.checked_at)
        self.validators = None if broken else record.validators
        row.update(rules_hash=None if broken else record.rules_hash, is_list=record.is_list)
        return (found if same_rules else of_move) if is_new_body else []

    def _why_broken(self, record: PageRecord, pairs: list[comparing.Pair]) -> str | None:
        if record.problem:
            return storable(record.problem)
        # A listing or an article never had the fields that the domain's products must have.
        if not (self.products or record.products):
            return None
        if record.broken:
            return storable(f"no match for required {', '.join(record.broken)}")
        if self.row["is_list"] and not record.is_list and any(old for old, _ in pairs):
            return "its list of products is empty, or no longer found"
        return comparing.what_vanished(pairs, is_list=record.is_list)

    def _read_text(
        self, title: str | None, text: str, record: PageRecord
    ) -> list[comparing.Difference]:
        row, found = self.row, []
        text_hash = record.text_hash or hashlib.sha256(text.encode()).hexdigest()
        if title and row.get("title") not in (None, title):
            found.append(comparing.Difference("title", row.get("title"), title))
        if text_hash != row["text_hash"]:
            row["text"] = text
            # Around a product, reviews and recommendations change all day.
            if not (self.products or record.products):
                found.append(comparing.Difference("text", row["text_hash"], text_hash))
        row.update(title=title, text_hash=text_hash)
        return found

    def _note_check(
        self, record: PageRecord | GoneRecord, found: list[comparing.Difference]
    ) -> None:
        at, last, recrawl = utc(record.at), self.row.get("checked_at"), record.recrawl
        # Many redirects to one page make a burst of visits, which says nothing of how it changes.
        is_early = bool(last and recrawl and (at - last).total_seconds() < recrawl[0] / 2)
        self.row.update(checked_at=at, is_claimed=False)
        if found:
            self.row["changed_at"] = at
            visit = record if isinstance(record, PageRecord) else None
            self.changes += [Change(at, each, record.proxy_id, visit) for each in found]
        self._schedule(recrawl, changed=bool(found), may_grow=not is_early)
        is_listed = isinstance(record, PageRecord) and not record.is_crawled
        if is_listed and self.products and (interval := self.row["visit_interval"]):
            # While it is listed, that visit comes first, and serves the domain's crawl too.
            self.row["next_visit_at"] = at + timedelta(seconds=2 * interval)

    def _schedule(
        self, recrawl: IntervalBounds | None, *, changed: bool, may_grow: bool = True
    ) -> None:
        if recrawl and self.row["is_watched"] and not self.row["is_only_listed"]:
            last = self.row["visit_interval"]
            interval = next_interval(last, changed, *recrawl)
            if last and not may_grow:
                interval = max(min(interval, last), recrawl[0])
            due = self.row["checked_at"] + timedelta(seconds=interval)
            self.row.update(visit_interval=interval, next_visit_at=due)


def _pairs(before: list[Product], record: PageRecord) -> list[comparing.Pair]:
    return comparing.pair_up(before, list(map(_storable, record.products)), is_list=record.is_list)


def _storable(product: Product) -> Product:
    """As it will be read back, so that it equals its stored self."""
    texts = {name: storable(text) for name in _PRODUCT_TEXTS if (text := getattr(product, name))}
    cleaned: dict[str, Any] = {**texts, "fields": as_json(product.fields)}
    return replace(product, **cleaned)


_AFTER_A_CHANGE = 0.5
_AFTER_NO_CHANGE = 1.25


def next_interval(previous: float | None, changed: bool, least: float, most: float) -> float:
    if previous is None:
        return least
    wanted = previous * (_AFTER_A_CHANGE if changed else _AFTER_NO_CHANGE)
    return max(least, min(most, wanted))
