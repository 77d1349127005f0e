"""Gathers a report: the watchlist as it is now, laid over what visits have found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Self

from sqlalchemy import Engine

from crawler.config.domains import Domains
from crawler.config.watchlist import Watchlist, WatchlistRow
from crawler.db.listings.moves import Move, moves_since
from crawler.db.listings.read import Listing, listings
from crawler.db.listings.sync import UNVISITED, values_of
from crawler.monitoring.comparison import Comparison, Offer, compare

_NOT_STORED = 0
"""The id of a listing that no crawl has taken up yet."""


@dataclass(frozen=True)
class Report:
    """What every format shows."""

    products: list[Comparison]
    columns: list[str]
    """The headings of the watchlist's other columns."""
    moves: dict[int, Move]
    since: datetime
    now: datetime

    @classmethod
    def read(
        cls,
        engine: Engine,
        domains: Domains,
        watchlist: Watchlist,
        *,
        since: datetime,
        now: datetime,
    ) -> Self:
        by_product: defaultdict[str, list[Listing]] = defaultdict(list)
        for listing in _laid_over(listings(engine), watchlist.rows, domains):
            by_product[listing.product].append(listing)
        return cls(
            products=[compare(group, now) for group in by_product.values()],
            columns=watchlist.columns,
            moves=moves_since(engine, since),
            since=since,
            now=now,
        )

    @cached_property
    def shops(self) -> list[str]:
        """Those that list the most products first."""
        counts = Counter(domain for each in self.products for domain in _domains_of(each))
        return [domain for domain, _ in counts.most_common()]

    def move_of(self, offer: Offer) -> Move | None:
        return self.moves.get(offer.listing.id)

    def columns_of(self, product: Comparison) -> dict[str, str]:
        """Where its rows differ, as in a column for the shop's name, each value comes once."""
        rows = [offer.listing.columns for offer in product.offers]
        if rows[0] and rows.count(rows[0]) == len(rows):
            return rows[0]
        return {
            name: "; ".join(dict.fromkeys(cell for row in rows if (cell := row.get(name))))
            for name in self.columns
        }

    def warnings(self) -> list[str]:
        taken = {p.currency or "" for p in self.products if p.is_currency_assumed and p.our_price}
        if len(taken) < 2:
            return []
        return [
            "the watchlist states no currency, so each product's price is taken to be in that of "
            f"its offers ({', '.join(sorted(taken))}); add a currency column"
        ]


def best_at_each_shop(product: Comparison) -> dict[str, Offer]:
    """The cheapest shops first. Of two URLs at one shop, the cheaper that counts stands for it."""
    best: dict[str, Offer] = {}
    for offer in sorted(product.offers, key=_rank):
        best.setdefault(offer.listing.domain, offer)
    return best


def _rank(offer: Offer) -> tuple[object, ...]:
    return offer.price is None, offer.left_out is not None, offer.price or 0


def _domains_of(product: Comparison) -> Iterable[str]:
    return dict.fromkeys(offer.listing.domain for offer in product.offers)


def _laid_over(
    stored: Iterable[Listing], rows: Sequence[WatchlistRow], domains: Domains
) -> list[Listing]:
    """A listing for each row, and then those that were added by the dashboard or the API."""
    places = {(row.product, row.url_key): place for place, row in enumerate(rows)}
    keys = {row.url_key for row in rows}
    found: dict[int, Listing] = {}
    renamed: defaultdict[str, list[Listing]] = defaultdict(list)
    added: dict[int, Listing] = {}
    for old in stored:
        place = places.get((old.product, old.url_key))
        if place is not None:
            is_same_variant = not old.has_variants or old.our_gtin == rows[place].gtin
            found[place] = _listing(rows[place], old if is_same_variant else None, domains)
            continue
        if old.url_key in keys:
            renamed[old.url_key].append(old)
        if old.line is None and old.is_watched:
            added[old.id] = old
    by_url = {each.url_key: each for each in found.values()} if len(found) < len(rows) else {}
    for place, row in enumerate(rows):
        if place not in found:
            others = renamed.get(row.url_key, [])
            if len(others) == 1:  # The next crawl will make it this row's.
                added.pop(others[0].id, None)
            state = _state_for(row, [by_url.get(row.url_key), *others])
            found[place] = _listing(row, state, domains)
    for old in added.values():  # Our prices come from the file alone, as it is now.
        old.our_price = old.our_currency = old.target_price = None
    return [*(found[place] for place in range(len(rows))), *added.values()]


def _state_for(row: WatchlistRow, same_url: Iterable[Listing | None]) -> Listing | None:
    """On a page of variants, what was found for another product may be another variant's."""
    watched_first = sorted(filter(None, same_url), key=lambda old: not old.is_watched)
    usable = (
        old
        for old in watched_first
        if not old.has_variants or (row.gtin and row.gtin == old.our_gtin)
    )
    return next(usable, None)


def _listing(row: WatchlistRow, state: Listing | None, domains: Domains) -> Listing:
    values = values_of(row, domains)
    return replace(state, **values) if state else Listing(id=_NOT_STORED, **values, **UNVISITED)
